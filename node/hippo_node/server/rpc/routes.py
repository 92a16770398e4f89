"""Which function serves each RPC, and the conversions that several of them share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.timestamp_pb2 import Timestamp

from hippo_node.caller import Caller
from hippo_node.model import Memory, fields_of
from hippo_node.server.node import Node
from hippo_proto.v1 import capture_pb2, failures_pb2, imports_pb2, overview_pb2
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import EPOCH

Request = TypeVar("Request", bound=Message)
Reply = TypeVar("Reply", bound=Message | Iterator[Message])
Handler = Callable[[Node, Caller, Request], Reply]
# What a call does to the store. A sandbox may make all but the last kind, and one that adds counts as a day of use.
Effect = Literal["reads", "retrieves", "adds", "changes"]

METHODS = {
    method.name: method
    for file in (pb, capture_pb2, failures_pb2, imports_pb2, overview_pb2)
    for service in file.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if service.name != "Process"
}
_SUBJECTS = ("recall", "memories", "status", *sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py")))
_TIMES = [each.name for each in fields_of() if each.type is datetime]


@dataclass(frozen=True)
class Route:
    name: str
    request: type[Message]
    reply: type[Message]
    streams: bool
    effect: Effect
    handler: Handler[Any, Message | Iterator[Message]]


class _Routes(Mapping[str, Route]):
    """By the path that gRPC gives a method. Handlers are imported on first need, since a cold node needs few."""

    def __getitem__(self, path: str) -> Route:
        for subject in _SUBJECTS:
            if path in _registered:
                break
            import_module(f"{__package__}.{subject}")
        return _registered[path]

    def __iter__(self) -> Iterator[str]:
        return map(path_of, METHODS.values())

    def __len__(self) -> int:
        return len(METHODS)


_registered: dict[str, Route] = {}
ROUTES = _Routes()


def path_of(method: Any) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


def rpc(name: str, effect: Effect) -> Callable[[Handler[Request, Reply]], Handler[Request, Reply]]:
    """Register an RPC's handler. mypy checks its body, and this checks its signature against the .proto."""
    method = METHODS[name]
    request, reply = GetMessageClass(method.input_type), GetMessageClass(method.output_type)

    def register(handler: Handler[Request, Reply]) -> Handler[Request, Reply]:
        hints = handler.__annotations__
        if hints["request"] is not request or reply not in (hints["return"], *get_args(hints["return"])):
            raise TypeError(f"{handler.__name__} does not have the signature of the RPC {name}.")
        _registered[path_of(method)] = Route(name, request, reply, method.server_streaming, effect, handler)
        return handler

    return register


def timestamp(moment: datetime | None) -> Timestamp | None:
    if moment is None:
        return None
    stamp = Timestamp()
    stamp.FromDatetime(moment)
    return stamp


def memory_message(memory: Memory) -> pb.Memory:
    return pb.Memory(**message_fields(memory))


def memory_list(memories: Iterable[Memory]) -> pb.MemoryList:
    return pb.MemoryList(memories=map(message_fields, memories))  # type: ignore[arg-type]


def message_fields(memory: Memory) -> dict[str, Any]:
    """Every declared field that is set, and the two that follow from them, as a message's constructor takes them.

    A field that memories.proto lacks is an error there.
    """
    values = {name: value for name, value in vars(memory).items() if value is not None}
    del values["doc"]
    for name in _TIMES:
        if name in values:  # protobuf would take a datetime too, at several times the cost
            since = values[name] - EPOCH
            values[name] = {"seconds": since.days * 86_400 + since.seconds, "nanos": since.microseconds * 1000}
    values["strength"], values["confidence"] = memory.strength, memory.confidence
    return values
