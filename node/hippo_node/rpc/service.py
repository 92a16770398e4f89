"""The Node service without a transport: messages in, messages out. The gRPC server and the client both host it."""

import logging
import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from google.protobuf.message import Message

from hippo_engine.adoption import NOT_ADOPTED
from hippo_engine.embedding import Model, shared_model
from hippo_engine.relocation import relocate
from hippo_node.agents import opening
from hippo_node.logs import log_failure
from hippo_node.rpc import sandbox
from hippo_node.rpc.routes import ROUTES, Route
from hippo_node.store import mirror
from hippo_node.store.store import FILE_NAME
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
        relocate(project, home)
        model, credential = model or shared_model(), os.environ.get("HIPPO_CREDENTIAL")
        self.workspace = Workspace(project, home, model, credential)
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        if sandbox.is_sandboxed(project) and self.workspace.store.adopted:
            self._copy = tempfile.TemporaryDirectory(prefix="hippo-")
            with closing(self.workspace) as real:
                real.store.db.copy_to(Path(self._copy.name, FILE_NAME))
            self.workspace = Workspace(project, home, model, credential, Path(self._copy.name))
            self._catch_up_the_copy()

    def answer(
        self, path: str, request: Message, metadata: Mapping[str, str | bytes], notices: list[str]
    ) -> Iterator[Message]:
        """The reply: one message, or for a streaming method its progress and its parts. Raises only HippoError."""
        route, call = ROUTES[path], self._call(metadata, notices)
        if self._copy and route.name not in sandbox.READS:
            return self._answer_and_queue(path, request, call, metadata)
        self.take_queued(call.checkout)
        if route.streams:
            return _streamed(lambda send: _run(route, request, call, send))
        return iter(_replies(route, request, call))

    def take_queued(self, checkout: Path) -> None:
        """Make the calls that a sandbox has queued in a checkout. One that is made twice counts once."""
        project = self.workspace.store.project._replace(checkout=checkout)
        folder = sandbox.queue_folder(project)
        if self._copy or not folder.exists() or not self.workspace.store.adopted:
            return
        with suppress(OSError), FileLock(project.store / "queue.lock"):
            for queued in sandbox.queued_calls(project):
                self._replay(queued)
                queued.file.unlink()
            folder.rmdir()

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
            if self._copy:
                self._copy.cleanup()

    def _answer_and_queue(self, path: str, request: Any, call: Call, metadata: Mapping[str, Any]) -> Iterator[Message]:
        route, project = ROUTES[path], self.workspace.store.project
        if route.name not in sandbox.RETRIEVALS + sandbox.ADDITIONS:
            raise StoreError(f"{project.store} is read-only here. Nothing was written. Run this outside the sandbox.")
        replies: list[Any] = _replies(route, request, call)
        if route.name == "Outcome":  # by then, another retrieval may be the last
            request.ids[:] = replies[0].ids
        if not getattr(request, "user_wide", False) and (route.name != "Outcome" or request.ids):
            sandbox.enqueue(project, path, request, metadata)
            if route.name in sandbox.ADDITIONS:
                call.notice(sandbox.QUEUED)
        return iter(replies)

    def _catch_up_the_copy(self) -> None:
        """Of the retrievals only the last is made again, which an outcome may be about."""
        queued = list(sandbox.queued_calls(self.workspace.store.project))
        retrievals = [each for each in queued if ROUTES[each.path].name in sandbox.RETRIEVALS]
        for each in queued:
            if each not in retrievals[:-1]:
                self._replay(each)

    def _replay(self, queued: sandbox.QueuedCall) -> None:
        """Trouble with the store keeps the call for later. Trouble with the call must not block those behind it."""
        try:
            _replies(ROUTES[queued.path], queued.request, self._call(queued.metadata, []))
        except (StoreError, UnavailableError):
            raise
        except HippoError as error:
            log_failure(f"The queued call {queued.file.name}", error)

    def _call(self, metadata: Mapping[str, Any], notices: list[str]) -> Call:
        now = parse_time(metadata[address.NOW_KEY], "The clock") if address.NOW_KEY in metadata else current_time({})
        checkout = Path(os.fsdecode(metadata.get(address.CHECKOUT_KEY) or self.workspace.store.project.root))
        session = metadata.get(address.SESSION_KEY, b"").decode(errors="replace")
        check_size("session id", session, MAX_LABEL_BYTES)
        if not self.workspace.store.adopted:
            notices.append(NOT_ADOPTED)
        call = Call(self.workspace, now, checkout, session, notices=notices)
        call.id, call.by_agent = metadata.get(address.CALL_KEY, call.id), bool(metadata.get(address.AGENT_KEY))
        return call


def _replies(route: Route, request: Message, call: Call) -> list[Message]:
    replies: list[Message] = []
    _run(route, request, call, replies.append)
    return replies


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
