"""The node's second socket, on which `hippo-hook` sends one JSON line and gets one back."""

import json
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from hippo_node.agents import spool
from hippo_node.agents.background import Background, InUse
from hippo_node.agents.events import Event
from hippo_node.agents.handling import handle
from hippo_node.logs import log_failure
from hippo_node.workspace import Workspace
from hippo_proto import hooks
from hippo_proto.errors import HippoError
from hippo_proto.text import printable

READ_SECONDS = 5
FINISH_SECONDS = 3
RETRY_SECONDS = 0.1


class Listener:
    def __init__(
        self,
        path: Path,
        workspace: Workspace,
        in_use: InUse,
        gives_way: Callable[[tuple[int, ...]], bool],
        take_queued: Callable[[Path], None],
    ) -> None:
        """The caller holds the node's lock. `gives_way` says whether the node is leaving, given a hook's build."""
        self._path = path
        self._workspace = workspace
        self._in_use = in_use
        self._gives_way = gives_way
        self._take_queued = take_queued
        self._threads: list[threading.Thread] = []
        self._warned: set[tuple[str, str]] = set()
        self._background = Background(workspace, in_use)
        path.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(str(path))
        self._socket.listen()
        threading.Thread(target=self._accept, name="hooks", daemon=True).start()
        if spool.waiting(workspace.store):
            self._background.wake()

    def stop(self) -> None:
        """An event that has been answered is in no spool, so it is given time to be stored."""
        self._path.unlink(missing_ok=True)
        for thread in self._threads:
            thread.join(FINISH_SECONDS)

    def _accept(self) -> None:
        while True:
            try:
                connection, _ = self._socket.accept()
            except OSError:  # out of descriptors, or the hook has gone
                time.sleep(RETRY_SECONDS)
                continue
            thread = threading.Thread(target=self._serve, args=[connection], name="hook", daemon=True)
            thread.start()
            self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(READ_SECONDS)
        with suppress(OSError, HippoError), connection, connection.makefile("rb") as lines:
            event = Event.parse(lines.readline(hooks.MAX_EVENT_BYTES))
            send = partial(_send, connection)
            if self._gives_way(tuple(event.build)):
                send({"later": True, "leaving": True})
                return
            try:
                with self._in_use():
                    self._answer(event, send)
            except Exception as error:
                log_failure(f"A hook's {event.kind} event", error)
                send({"later": True, "notice": self._warning(event, error)})

    def _answer(self, event: Event, send: Callable[[Mapping[str, object]], bool]) -> None:
        if not self._workspace.store.adopted:  # the hook says all that may be said, by itself
            send({"later": True})
            return
        self._take_queued(Path(event.checkout))
        if event.kind == "end":  # it is in the spool, and the host will not wait
            send({})
        else:
            spool.take_in(self._workspace, event.session)
            handle(event.call(self._workspace), event, send)
        if event.kind in ("start", "end") or spool.waiting(self._workspace.store):
            self._background.wake(sync=event.kind == "start")

    def _warning(self, event: Event, error: Exception) -> str:
        """Once a session, so that a broken store neither nags nor passes for an empty one."""
        reason = str(error) if isinstance(error, HippoError) else f"It hit a bug ({type(error).__name__})."
        if not event.carries_notice or (event.session, reason) in self._warned:
            return ""
        self._warned.add((event.session, reason))
        return printable(f"Hippo's memory is not working. {reason}")


def _send(connection: socket.socket, answer: Mapping[str, object]) -> bool:
    try:
        connection.sendall(json.dumps(answer).encode() + b"\n")
    except OSError:
        return False
    return True
