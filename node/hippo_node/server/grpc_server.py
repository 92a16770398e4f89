"""The node's gRPC server: on a private socket, until it is idle, stopped, outdated or its store is replaced."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from hippo_engine.local.address import Address
from hippo_engine.local.places import IS_POSIX, build, proper_store
from hippo_engine.local.project import Project
from hippo_engine.local.settings import Settings
from hippo_engine.local.text import printable
from hippo_node.server.hook_socket import HookSocket
from hippo_node.server.idleness import SHORT_WAIT_SECONDS, Activity, release_word_lists
from hippo_node.server.jobs import Background
from hippo_node.server.rpc.routes import METHODS, path_of
from hippo_node.server.service import Service
from hippo_proto import __version__
from hippo_proto.errors import HippoError
from hippo_proto.limits import MAX_MESSAGE_BYTES
from hippo_proto.v1 import node_pb2, node_pb2_grpc
from hippo_proto.wire import BUILD_KEY, ERROR_KEY, NOTICE_KEY, code_of

THREADS = 16
GRACE_SECONDS = 3
MAX_NOTICES = 6  # gRPC limits metadata to 8 KiB
MAX_MESSAGE_CHARACTERS = 600


class NodeServer(node_pb2_grpc.ProcessServicer):
    def __init__(self, project: Project, address: Address) -> None:
        self._address = address
        self._build = build()
        self._root, self._place = str(project.root), proper_store(str(project.root))
        self._service = Service(project, address.home)
        self._info = node_pb2.ProcessInfo(pid=os.getpid(), version=__version__, project=printable(str(project.root)))
        self._background = Background(self._service.node, self._in_use)
        self._stopping = threading.Event()
        self._activity = Activity(address)

    def run(self) -> None:
        """Serve until it is time to stop.

        The caller holds the node's lock, since gRPC would silently take over a live socket.
        """
        options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
        server = grpc.server(ThreadPoolExecutor(THREADS), options=options)
        checks = health.HealthServicer()
        for service in {method.containing_service for method in METHODS.values()}:
            handlers = {method.name: self._handler(method) for method in service.methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
            checks.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        node_pb2_grpc.add_ProcessServicer_to_server(self, server)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stopping.set())
        hooks = HookSocket(self._address.hook_socket, self._service, self._background, self._in_use, self._gives_way)
        self._address.starting.unlink(missing_ok=True)
        if IS_POSIX:  # on Windows the node serves hooks alone, and each command opens the store itself
            server.add_insecure_port(f"unix:{self._address.socket}")
        server.start()
        with suppress(HippoError), self._in_use():  # a call will meet the same trouble, and report it
            self._service.take_queued(self._service.node.store.project.checkout)
        while (seconds := self._seconds_to_wait()) > 0 and not self._stopping.wait(seconds):
            if self._activity.idle_seconds >= SHORT_WAIT_SECONDS:
                release_word_lists()
        self._stopping.set()
        checks.enter_graceful_shutdown()
        hooks.stop()
        server.stop(GRACE_SECONDS).wait()
        self._background.stop()
        if not self._service.node.is_replaced:
            self._service.finish()

    def Describe(self, request: node_pb2.Empty, context: object) -> node_pb2.ProcessInfo:
        return self._info

    def Stop(self, request: node_pb2.Empty, context: object) -> node_pb2.ProcessInfo:
        self._stopping.set()
        return self._info

    def _seconds_to_wait(self) -> float:
        minutes = Settings().idle_minutes
        with suppress(HippoError, OSError):  # a bad setting is reported by the calls
            minutes = self._service.node.store.settings.idle_minutes
        return self._activity.seconds_to_wait(minutes, has_work=self._background.is_busy)

    def _handler(self, method: Any) -> "grpc.RpcMethodHandler[Any, Any]":
        path, parse = path_of(method), GetMessageClass(method.input_type).FromString
        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(partial(self._answer, path), parse, _serialize)
        return grpc.unary_unary_rpc_method_handler(partial(self._answer_once, path), parse, _serialize)

    def _answer_once(self, path: str, request: Message, context: grpc.ServicerContext) -> Message:
        (reply,) = self._answer(path, request, context)
        return reply

    def _answer(self, path: str, request: Message, context: grpc.ServicerContext) -> Iterator[Message]:
        metadata: dict[str, Any] = dict(context.invocation_metadata())
        theirs = tuple(int(part) for part in metadata.get(BUILD_KEY, "").split(".") if part.isdecimal())
        if self._gives_way(theirs):  # unmarked, so the client starts another node and asks again
            context.abort(grpc.StatusCode.UNAVAILABLE, "The node is stopping.")
        notices: list[str] = []
        try:
            with self._in_use():
                yield from self._service.answer(path, request, metadata, notices)
        except HippoError as error:
            context.set_trailing_metadata((*_trailers(notices), (ERROR_KEY, "1")))
            context.abort(code_of(error), printable(str(error))[:MAX_MESSAGE_CHARACTERS])
        context.set_trailing_metadata(_trailers(notices))

    def _gives_way(self, callers_build: tuple[int, ...]) -> bool:
        must_move = proper_store(self._root) != self._place  # as after `git init`. The next node moves the store
        if callers_build > self._build or self._service.node.is_replaced or must_move:
            self._stopping.set()
        return self._stopping.is_set()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        try:
            with self._activity.call():
                yield
        finally:
            self._background.after_call()


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()


def _trailers(notices: list[str]) -> tuple[tuple[str, bytes], ...]:
    return tuple((NOTICE_KEY, printable(notice).encode()[:MAX_MESSAGE_CHARACTERS]) for notice in notices[:MAX_NOTICES])
