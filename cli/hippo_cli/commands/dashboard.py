"""The memory in a browser."""

import errno
import signal
from contextlib import closing, suppress
from pathlib import Path

import click

from hippo_cli.dashboard.calls import Calls
from hippo_cli.dashboard.server import Dashboard
from hippo_cli.output import example, is_interactive, say
from hippo_cli.session import project_here
from hippo_engine.local.project import find_home, find_project, known_projects
from hippo_proto.errors import UnavailableError

USUAL_PORT = 3333


@click.command(epilog=example("hippo dashboard"))
@click.option("--port", type=click.IntRange(0, 65535), help=f"Default: {USUAL_PORT}, or a free one if that is taken.")
def dashboard(port: int | None) -> None:
    """Serve a page for browsing, reviewing and seeing the mesh.

    It listens on loopback until you press Ctrl-C. The address that it prints holds a token, so keep it to yourself.
    """
    # The page has a menu of all projects, so any will do to start with. With none, the last says how to make one.
    first = project_here() or next(known_projects(find_home()), None) or find_project(Path.cwd())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(Calls(first, find_home())) as calls, _listening(port, calls) as server, suppress(KeyboardInterrupt):
        say(server.url)
        if is_interactive():
            say("Open that in a browser. Ctrl-C stops it.", dim=True, err=True)
        server.serve_forever()


def _listening(port: int | None, calls: Calls) -> Dashboard:
    try:
        return Dashboard(USUAL_PORT if port is None else port, calls)
    except OSError as error:
        if port is None:
            return _listening(0, calls)
        why = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise UnavailableError(f"Port {port} {why}. Give another with --port.") from None
