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
from hippo_engine.local.clock import current_time, parse_time
from hippo_engine.local.project import Project
from hippo_engine.local.text import printable
from hippo_engine.relocation import relocate
from hippo_node.caller import Caller, ask_for_report, log_failure
from hippo_node.server import sandbox
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import ROUTES, Route
from hippo_node.store.store import FILE_NAME
from hippo_node.store.stores import count_day_of_use
from hippo_proto.errors import HippoError, StoreError, UnavailableError
from hippo_proto.limits import MAX_LABEL_BYTES, check_size
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import AGENT_KEY, CALL_KEY, CHECKOUT_KEY, FOLDER_KEY, NOW_KEY, SESSION_KEY, parts

log = logging.getLogger(__name__)


class Service:
    def __init__(self, project: Project, home: Path, model: Model | None = None) -> None:
        relocate(project, home)
        self.node = Node(project, home, model or shared_model())
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        if sandbox.is_sandboxed(project) and self.node.store.adopted:
            self._copy = tempfile.TemporaryDirectory(prefix="hippo-")
            with closing(self.node) as real:
                real.store.db.copy_to(Path(self._copy.name, FILE_NAME))
            self.node = Node(project, home, real.model, Path(self._copy.name))
            self._catch_up_the_copy()

    def answer(
        self, path: str, request: Message, metadata: Mapping[str, str | bytes], notices: list[str]
    ) -> Iterator[Message]:
        """The reply: one message, or for a streaming method its progress and its parts. Raises only HippoError."""
        route, caller = ROUTES[path], self._caller(metadata, notices)
        if self._copy and route.effect != "reads":
            return self._answer_and_queue(path, request, caller, metadata)
        self.take_queued(caller.checkout)
        if route.streams:
            return _streamed(lambda send: self._run(route, request, caller, send))
        return iter(self._replies(route, request, caller))

    def take_queued(self, checkout: Path) -> None:
        """Make the calls that a sandbox has queued in a checkout. One that is made twice counts once."""
        project = self.node.store.project._replace(checkout=checkout)
        folder = sandbox.queue_folder(project)
        if self._copy or not folder.exists() or not self.node.store.adopted:
            return
        with suppress(OSError), FileLock(project.store / "queue.lock"):
            for queued in sandbox.queued_calls(project):
                self._replay(queued)
                queued.file.unlink()
            folder.rmdir()

    def finish(self) -> None:
        """Do the quick part of the background work, and close the stores. The next process goes on with a backlog."""
        try:
            if not self.node.is_replaced:  # or the folder of a project that has moved would be created again
                self.node.changes.write_files(current_time())
                self.node.changes.tidy()
        except (HippoError, OSError):
            log.info("Background work is left for a process that may write", exc_info=True)
        finally:
            self.node.close()
            if self._copy:
                self._copy.cleanup()

    def _replies(self, route: Route, request: Message, caller: Caller) -> list[Message]:
        replies: list[Message] = []
        self._run(route, request, caller, replies.append)
        return replies

    def _run(self, route: Route, request: Message, caller: Caller, send: Callable[[Message], None]) -> None:
        node = self.node
        if route.streams:
            reply: Any = route.reply
            caller.progress = lambda stage, done, total: send(
                reply(progress=pb.Progress(stage=stage, done=done, total=total))
            )
        try:
            try:
                if route.reply is not pb.StatusReport:  # which lists them
                    node.lesson_files.tell_problems(caller)
                result = route.handler(node, caller, request)
            finally:  # a call that fails halfway may have erased something
                node.changes.follow_urgent(caller)
            if route.effect == "adds":
                count_day_of_use(node.stores, node.shared, caller.now)
            for message in [result] if isinstance(result, Message) else result:
                for part in parts(message) if route.streams else [message]:
                    send(part)
        except HippoError:
            raise
        except OSError as error:
            name = printable(os.fsdecode(error.filename or "A file"))
            raise StoreError(
                f"{name} could not be used: {error.strerror}. Check its permissions and the disk."
            ) from error
        except Exception as error:
            log_failure(route.name, error)
            raise HippoError(
                f"Hippo Mesh hit a bug ({type(error).__name__}). {ask_for_report(node.store.log_file)}"
            ) from error

    def _answer_and_queue(
        self, path: str, request: Any, caller: Caller, metadata: Mapping[str, Any]
    ) -> Iterator[Message]:
        route, project = ROUTES[path], self.node.store.project
        if route.effect == "changes":
            raise StoreError(f"{project.store} is read-only here. Nothing was written. Run this outside the sandbox.")
        replies: list[Any] = self._replies(route, request, caller)
        if route.name == "Outcome":  # by then, another retrieval may be the last
            request.ids[:] = replies[0].ids
        if not getattr(request, "user_wide", False) and (route.name != "Outcome" or request.ids):
            sandbox.enqueue(project, path, request, metadata)
            if route.effect == "adds":
                caller.notice(sandbox.QUEUED)
        return iter(replies)

    def _catch_up_the_copy(self) -> None:
        """Make the queued calls on the copy. Of the retrievals, only the last counts, which an outcome may be about."""
        queued = list(sandbox.queued_calls(self.node.store.project))
        retrievals = [each for each in queued if ROUTES[each.path].effect == "retrieves"]
        for each in queued:
            if each not in retrievals[:-1]:
                self._replay(each)

    def _replay(self, queued: sandbox.QueuedCall) -> None:
        """Make a queued call. Trouble with the store keeps it for later; trouble with the call blocks no other."""
        try:
            self._replies(ROUTES[queued.path], queued.request, self._caller(queued.metadata, []))
        except (StoreError, UnavailableError):
            raise
        except HippoError as error:
            log_failure(f"The queued call {queued.file.name}", error)

    def _caller(self, metadata: Mapping[str, Any], notices: list[str]) -> Caller:
        now = parse_time(metadata[NOW_KEY], "The clock") if NOW_KEY in metadata else current_time({})
        checkout = Path(os.fsdecode(metadata.get(CHECKOUT_KEY) or self.node.store.project.root))
        session = metadata.get(SESSION_KEY, b"").decode(errors="replace")
        check_size("session id", session, MAX_LABEL_BYTES)
        if not self.node.store.adopted:
            notices.append(NOT_ADOPTED)
        caller = Caller(now, checkout, session, by_agent=bool(metadata.get(AGENT_KEY)), notices=notices)
        caller.folder = os.fsdecode(metadata.get(FOLDER_KEY, b""))
        caller.call_id = metadata.get(CALL_KEY, caller.call_id)
        return caller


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
