"""The dashboard's web server. Any page in the browser, and any user of the machine, can reach loopback, so it asks
for a token, and for its own name as host and origin.

The token is in the path and not in a cookie, which a browser would send to every other port of the host too.
"""

import hmac
import secrets
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from hippo_cli.dashboard.calls import Calls
from hippo_cli.output import json_text
from hippo_proto.errors import HippoError
from hippo_proto.limits import MAX_MESSAGE_BYTES

PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"  # so the browser itself refuses to turn text into markup
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Dashboard(ThreadingHTTPServer):
    def __init__(self, port: int, calls: Calls) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.calls = calls
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/{self.token}/"

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that leaves in the middle of a reply is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 30

    def do_GET(self) -> None:
        if (path := self._admitted_path()) is None:
            return
        if path == "projects":
            self._answer(self.server.calls.menu)
        elif file := {file.name: file for file in PAGE.iterdir()}.get(path or "index.html"):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (path := self._admitted_path()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdecimal() and len(length) < 10 and int(length) <= MAX_MESSAGE_BYTES):
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "A request states its length, which is at most 4 MiB.")
            return
        project, _, name = path.removeprefix("call/").rpartition("/")
        body = self.rfile.read(int(length))
        self._answer(lambda: self.server.calls.make(project, name, body))

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing. Every line would hold the token."""

    def _admitted_path(self) -> str | None:
        """What follows the token, or None once the request has been refused."""
        host = self.headers.get("Host")
        token, slash, path = urlsplit(self.path).path.removeprefix("/").partition("/")
        if host not in self.server.hosts or self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            self._refuse(HTTPStatus.FORBIDDEN, "The dashboard answers only its own page.")
        elif not (slash and hmac.compare_digest(token.encode(), self.server.token.encode())):
            self._refuse(HTTPStatus.UNAUTHORIZED, "Open the whole address that `hippo dashboard` printed.")
        else:
            return path
        return None

    def _answer(self, work: Callable[[], object]) -> None:
        try:
            answer = work()
        except (HippoError, OSError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send(HTTPStatus.OK, "application/json", json_text(answer).encode())

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "text/plain", message.encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body), **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
