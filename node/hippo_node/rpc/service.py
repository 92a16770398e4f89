"""The Node service without a transport: messages in, messages out. The gRPC server and the client both host it."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from hippo_engine.adoption import NOT_ADOPTED
from hippo_engine.embedding import Model, shared_model
from hippo_node.agents import opening
from hippo_node.logs import log_failure
from hippo_node.rpc.routes import ROUTES, Route
from hippo_node.store import mirror
from hippo_node.workspace import Call, Workspace
from hippo_proto import address
from hippo_proto.clock import current_time, parse_time
from hippo_proto.errors import HippoError, StoreError, UnavailableError
from hippo_proto.limits import MAX_LABEL_BYTES, check_size
from hippo_proto.mapping import fill, parts, plain
from hippo_proto.project import Project
from hippo_proto.text import printable

log = logging.getLogger(__name__)


class Service:
    def __init__(self, project: Project, home: Path, model: Model | None = None) -> None:
        self.workspace = Workspace(project, home, model or shared_model(), os.environ.get("HIPPO_CREDENTIAL"))

    def answer(
        self, path: str, request: Message, metadata: Mapping[str, str | bytes], notices: list[str]
    ) -> Iterator[Message]:
        """The reply: one message, or for a streaming method its progress and its parts. Raises only HippoError."""
        route, call = ROUTES[path], self._call(metadata, notices)
        if route.streams:
            return _streamed(lambda send: _run(route, request, call, send))
        replies: list[Message] = []
        _run(route, request, call, replies.append)
        return iter(replies)

    def finish(self) -> None:
        """Where there is no background thread, the quick part of its work is done on leaving."""
        try:
            for store in self.workspace.stores():
                opening.follow(store, current_time())
                mirror.follow(store, current_time(), seconds=1)  # the next process goes on with a long backlog
            self.workspace.tidy()
        except (HippoError, OSError):
            log.info("Upkeep is left for a process that may write", exc_info=True)
        finally:
            self.workspace.close()

    def _call(self, metadata: Mapping[str, Any], notices: list[str]) -> Call:
        now = parse_time(metadata[address.NOW_KEY], "The clock") if address.NOW_KEY in metadata else current_time({})
        checkout = Path(os.fsdecode(metadata.get(address.CHECKOUT_KEY) or self.workspace.store.project.root))
        session = metadata.get(address.SESSION_KEY, b"").decode(errors="replace")
        check_size("session id", session, MAX_LABEL_BYTES)
        if not self.workspace.store.adopted:
            notices.append(NOT_ADOPTED)
        call = Call(self.workspace, now, checkout, session, notices=notices)
        call.id = metadata.get(address.CALL_KEY, call.id)
        return call


def _run(route: Route, request: Message, call: Call, send: Callable[[Message], None]) -> None:
    reply: Any = route.reply
    if route.streams:
        call.progress = lambda stage, done, total: send(reply(progress={"stage": stage, "done": done, "total": total}))
    try:
        result = route.use_case(call, **{name: value for name, value in plain(request).items() if value is not None})
        for value in result if isinstance(result, Iterator) else [result]:
            for part in parts(fill(reply(), value)) if route.streams else [fill(reply(), value)]:
                send(part)
    except HippoError:
        raise
    except OSError as error:
        where = printable(os.fsdecode(error.filename or "A file"))
        raise StoreError(f"{where} could not be used: {error.strerror}. Check its permissions and the disk.") from error
    except Exception as error:
        log_failure(route.name, error)
        path = address.address_of(call.store.project, call.workspace.home).log
        raise HippoError(f"Hippo Mesh hit a bug ({type(error).__name__}). Please report it, with {path}.") from error


def _streamed(work: Callable[[Callable[[Message], None]], None]) -> Iterator[Message]:
    """Run work that sends messages as an iterator of them. If the reader leaves, the work stops at its next send."""
    outbox: queue.Queue[Message | HippoError | None] = queue.Queue(maxsize=2)
    abandoned = threading.Event()

    def send(item: Message | HippoError | None) -> None:
        if abandoned.is_set():
            raise UnavailableError("The caller has gone.")
        outbox.put(item)

    def run() -> None:
        try:
            work(send)
            outbox.put(None)
        except HippoError as error:
            outbox.put(error)

    threading.Thread(target=run, name="call", daemon=True).start()
    try:
        while (item := outbox.get()) is not None:
            if isinstance(item, HippoError):
                raise item
            yield item
    finally:
        abandoned.set()
        while not outbox.empty():  # makes room for the send that may be blocked, and for the error after it
            outbox.get()
