"""The node's second socket, on which `hippo-hook` sends one JSON line and gets one back."""

import json
import math
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from hippo_engine.local import hooks
from hippo_engine.local.loopback import Door
from hippo_engine.local.places import IS_POSIX
from hippo_engine.local.text import printable
from hippo_node.caller import log_failure
from hippo_node.server.jobs import Background, InUse
from hippo_node.server.service import Service
from hippo_node.sessions.events import Ended, Event, Outdated, Started, build_of, parse_event
from hippo_proto.errors import HippoError

READ_SECONDS = 5
FINISH_SECONDS = 3
RETRY_SECONDS = 0.1
MAY_BE_COLD_SECONDS = 30  # without an event, after which the model may have to be loaded
WARMING_SECONDS = 10


class HookSocket:
    def __init__(
        self,
        path: Path,
        service: Service,
        background: Background,
        in_use: InUse,
        gives_way: Callable[[tuple[int, ...]], bool],
    ) -> None:
        """Start listening.

        The caller holds the node's lock. `gives_way` says, given a hook's build, if the node leaves.
        """
        self._path = path
        self._service = service
        self._node = service.node
        self._background = background
        self._in_use = in_use
        self._gives_way = gives_way
        self._threads: list[threading.Thread] = []
        self._last_event = self._warming_since = -math.inf
        self._warned: set[tuple[str, str]] = set()
        path.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX if IS_POSIX else socket.AF_INET)
        self._door = None if IS_POSIX else Door(self._socket, path)
        if IS_POSIX:
            self._socket.bind(str(path))
            self._socket.listen()
        threading.Thread(target=self._accept, name="hooks", daemon=True).start()
        if self._node.spool.waiting():
            background.after_hook()

    def stop(self) -> None:
        """Stop listening, and give the events that were answered time to be stored, since they are in no spool."""
        with suppress(OSError):  # Windows refuses while a hook reads it
            self._path.unlink()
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
            if self._door:
                self._door.admit(connection)
            line = lines.readline(hooks.MAX_EVENT_BYTES)
            send = partial(_send, connection)
            if self._gives_way(build_of(line)):
                send({"later": True, "leaving": True})
                return
            event = parse_event(line)
            last, self._last_event = self._last_event, time.monotonic()
            if self._last_event - last > MAY_BE_COLD_SECONDS:
                self._warming_since = self._last_event
            if self._last_event - self._warming_since < WARMING_SECONDS or isinstance(event, Outdated):
                connection.sendall(b"\n")  # which asks the hook for patience
            try:
                with self._in_use():
                    self._answer(event, send)
            except Exception as error:
                log_failure(f"A hook's {type(event).__name__} event", error)
                send({"later": True, "notice": self._warning(event, error)})

    def _answer(self, event: Event, send: Callable[[Mapping[str, object]], bool]) -> None:
        if not self._node.store.adopted:  # the hook says all that may be said, by itself
            send({"later": True})
            return
        self._service.take_queued(Path(event.checkout))
        if isinstance(event, Ended):  # it is in the spool, and the host will not wait
            send({})
        else:
            self._node.spool.take_in(event.session)
            self._node.handle(event, send)
        if (isinstance(event, Started | Ended) and not event.agent) or self._node.spool.waiting():
            self._background.after_hook(sync=isinstance(event, Started))

    def _warning(self, event: Event, error: Exception) -> str:
        """Say why memory is not working, once a session, so that a broken store neither nags nor passes for an empty
        one.
        """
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
