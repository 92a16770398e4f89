"""A way to a project's node that starts it, outlives its restarts, and does without it where it must."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import grpc
from google.protobuf.message import Message

from hippo_client import launcher
from hippo_engine.local import address
from hippo_engine.local.agent_shell import agent_variable
from hippo_engine.local.clock import current_time
from hippo_engine.local.places import build, folder_in
from hippo_engine.local.project import Project
from hippo_proto.errors import HippoError, UnavailableError
from hippo_proto.limits import check_message_size
from hippo_proto.v1.node_pb2_grpc import NodeStub
from hippo_proto.wire import (
    AGENT_KEY,
    BUILD_KEY,
    CALL_KEY,
    CHECKOUT_KEY,
    ERROR_KEY,
    FOLDER_KEY,
    NOTICE_KEY,
    NOW_KEY,
    SESSION_KEY,
    error_of,
)

if TYPE_CHECKING:
    from hippo_client.in_process import Service

M = TypeVar("M", bound=Message)

CALL_SECONDS = 120
ATTEMPTS = 5
RETRY_SECONDS = 0.1
HUNG_SECONDS = 4  # a node that is dead or leaving refuses at once


class Connection:
    """A way to one project's node.

    `channel` suits any generated stub, whose calls then raise HippoError. Safe across threads.
    """

    def __init__(
        self,
        project: Project,
        home: Path,
        on_notice: Callable[[str], None],
        *,
        for_agent: bool = False,
        cwd: Path | None = None,
    ) -> None:
        self._for_agent = for_agent
        self._project = project
        self._folder = folder_in(str(project.checkout), str(cwd.resolve())) if cwd else ""
        self._address = address.address_of(project, home)
        self._on_notice = on_notice
        self._lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._service: Service | None = None
        self._is_hung = False
        self.channel = cast(grpc.Channel, self)
        self.node = NodeStub(self.channel)

    def close(self) -> None:
        with self._lock:
            if self._channel:
                self._channel.close()
            if self._service:
                self._service.finish()
            self._channel = self._service = None

    # The two methods that a stub needs of a channel.

    def unary_unary(self, path: str, *, response_deserializer: Any, **_: Any) -> Callable[[Message], Message]:
        def call(request: Message) -> Message:
            (reply,) = self._call(path, response_deserializer, CALL_SECONDS, request)
            return reply

        return call

    def unary_stream(
        self, path: str, *, response_deserializer: Any, **_: Any
    ) -> Callable[[Message], Iterator[Message]]:
        return partial(self._call, path, response_deserializer, None)

    def _call(self, path: str, parse: Any, timeout: float | None, request: Message) -> Iterator[Message]:
        check_message_size(request.ByteSize())
        metadata = self._metadata()
        for attempt in range(ATTEMPTS):
            way = self.open()
            if not isinstance(way, grpc.Channel):
                yield from self._serve_here(way, path, request, metadata)
                return
            # On the wire, a unary reply is a stream of one message.
            replies = way.unary_stream(path, type(request).SerializeToString, parse)(request, timeout, metadata)
            answered, started = False, time.monotonic()
            try:
                for reply in replies:
                    answered = answered or not _is_progress(reply)
                    yield reply
            except grpc.RpcError as failure:
                is_ours = ERROR_KEY in self._read_trailers(failure)
                if is_ours:
                    raise error_of(failure) from None
                if answered or failure.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                    raise self._lost(failure.code().name) from None
                self._drop(way, is_hung=time.monotonic() - started > HUNG_SECONDS and self._address.answers())
                time.sleep(RETRY_SECONDS * attempt)
            else:
                self._read_trailers(replies)
                return
            finally:
                replies.cancel()
        raise self._lost("it keeps stopping")

    def open(self) -> "grpc.Channel | Service":
        """Start the node if need be. Each call does so by itself."""
        with self._lock:
            if way := self._channel or self._service:
                return way
            if not self._is_hung and launcher.ensure_running(self._project, self._address):
                self._channel = launcher.open_channel(self._address)
                return self._channel
            from hippo_client.in_process import Service

            self._service = Service(self._project, self._address.home)
            return self._service

    def _drop(self, channel: grpc.Channel, *, is_hung: bool) -> None:
        """Give up a channel.

        Not closed, since other threads may be calling on it. It closes when the last of them lets go.
        """
        with self._lock:
            if self._channel is channel:
                self._channel, self._is_hung = None, is_hung
                if is_hung:
                    self._on_notice("The node does not answer, so this ran without it. Run `hippo node stop`.")

    def _serve_here(
        self, service: "Service", path: str, request: Message, metadata: Iterable[tuple[str, str | bytes]]
    ) -> Iterator[Message]:
        notices: list[str] = []
        try:
            yield from service.answer(path, request, dict(metadata), notices)
        finally:
            for notice in notices:
                self._on_notice(notice)

    def _metadata(self) -> tuple[tuple[str, str | bytes], ...]:
        return (
            (NOW_KEY, current_time().isoformat()),
            (BUILD_KEY, ".".join(map(str, build()))),
            (CALL_KEY, os.urandom(8).hex()),
            (AGENT_KEY, "1" if self._for_agent or agent_variable() else ""),
            (CHECKOUT_KEY, bytes(self._project.checkout)),
            (FOLDER_KEY, os.fsencode(self._folder)),
            (SESSION_KEY, os.fsencode(os.environ.get("HIPPO_SESSION_ID", "")[:256])),
        )

    def _read_trailers(self, call: Any) -> set[str]:
        trailers = call.trailing_metadata() or ()
        for key, value in trailers:
            if key == NOTICE_KEY:
                self._on_notice(value.decode(errors="ignore"))
        return {key for key, _ in trailers}

    def _lost(self, why: str) -> HippoError:
        return UnavailableError(
            f"The node did not answer ({why}). Run `hippo node stop` and try again. Its log is {self._address.log}."
        )


def whole(replies: Iterable[M], kind: type[M], progress: Callable[[str, int, int], None] | None = None) -> M:
    """Merge the parts of a streamed reply, and report its progress on the way."""
    merged = kind()
    for reply in replies:
        if not _is_progress(reply):
            merged.MergeFrom(reply)
        elif progress:
            step = cast(Any, reply).progress
            progress(step.stage, step.done, step.total)
    return merged


def _is_progress(reply: Message) -> bool:
    return "progress" in reply.DESCRIPTOR.fields_by_name and reply.HasField("progress")
