"""The hook's way to the node on Windows, where Python has no Unix sockets: TCP on loopback, with two passwords.

Any user can reach a port, and can take it once the node has gone. So the node writes its port and the passwords to a
private file in the socket's place, and each side shows its own before an event is sent.
"""

import _socket
import json
import os

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    import socket
    from pathlib import Path

HOST = "127.0.0.1"
PASSWORD_CHARACTERS = 32


class Door:
    """The node's side."""

    def __init__(self, listener: "socket.socket", path: "Path") -> None:
        """Bind the listener, start it and publish where it is."""
        from hippo_engine.local.files import atomic_file

        listener.bind((HOST, 0))
        listener.listen()
        self._passwords = {side: os.urandom(PASSWORD_CHARACTERS // 2).hex() for side in ("hook", "node")}
        with atomic_file(path) as file:
            file.write(json.dumps({"port": listener.getsockname()[1], "pid": os.getpid(), **self._passwords}).encode())

    def admit(self, connection: "socket.socket") -> None:
        """Raise OSError unless the caller has read the file."""
        _expect(connection, self._passwords["hook"])
        connection.sendall(self._passwords["node"].encode())


def connect(path: str, seconds: float) -> _socket.socket:
    """Connect to the node that wrote a file. Raises OSError if it does not answer, or something else does."""
    with open(path, "rb") as file:  # noqa: PTH123
        door = json.load(file)
    connection = _socket.socket(_socket.AF_INET)
    try:
        connection.settimeout(seconds)
        connection.connect((HOST, door["port"]))
        connection.sendall(door["hook"].encode())
        _expect(connection, door["node"])
    except OSError:
        connection.close()
        raise
    return connection


def _expect(connection: _socket.socket, password: str) -> None:
    from _operator import _compare_digest  # `hmac`'s, without loading OpenSSL

    given = b""
    while len(given) < PASSWORD_CHARACTERS and (chunk := connection.recv(PASSWORD_CHARACTERS - len(given))):
        given += chunk
    if not _compare_digest(given, password.encode()):
        raise ConnectionRefusedError("wrong password")
