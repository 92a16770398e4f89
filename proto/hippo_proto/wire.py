"""What goes over gRPC beside the messages: metadata keys and error codes; and messages to and from plain values."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hippo_proto import errors

M = TypeVar("M", bound=Message)
Field = Any  # a field's descriptor, whose class depends on the protobuf backend

PART_BYTES = 1024**2

# Keys of gRPC metadata. node.proto describes them.
NOW_KEY = "hippo-now"
BUILD_KEY = "hippo-build"
CALL_KEY = "hippo-call"
CHECKOUT_KEY = "hippo-checkout-bin"
SESSION_KEY = "hippo-session-bin"
AGENT_KEY = "hippo-agent"  # not empty if a coding agent makes the call
NOTICE_KEY = "hippo-notice-bin"
ERROR_KEY = "hippo-error"

_CODES: dict[type[errors.HippoError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.RefusedError: grpc.StatusCode.PERMISSION_DENIED,
    errors.VersionError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.StoreError: grpc.StatusCode.DATA_LOSS,
    errors.HippoError: grpc.StatusCode.INTERNAL,
}
_ERRORS = {code: kind for kind, code in _CODES.items()} | {grpc.StatusCode.DEADLINE_EXCEEDED: errors.UnavailableError}


def plain(message: Message) -> dict[str, Any]:
    """Return every field as a Python value: None if unset, a tuple if repeated, a datetime for a time."""
    return {field.name: _plain(message, field) for field in message.DESCRIPTOR.fields if field.name != "progress"}


def parts(message: M) -> Iterator[M]:
    """Split a message into messages that each fit on the wire and that merge into this one, which is used up."""
    if message.ByteSize() > PART_BYTES:
        for field, items in message.ListFields():
            if field.is_repeated and not _is_map(field):
                yield from _runs(type(message), field.name, items)
                message.ClearField(field.name)
    yield message


def _runs(kind: type[M], name: str, items: Any) -> Iterator[M]:
    part, size = kind(), 0
    for item in items:
        getattr(part, name).append(item)
        size += item.ByteSize() if isinstance(item, Message) else len(item.encode())
        if size > PART_BYTES:
            yield part
            part, size = kind(), 0
    yield part


def _plain(message: Message, field: Field) -> Any:
    value = getattr(message, field.name)
    if _is_map(field):
        return dict(sorted(value.items()))
    if field.is_repeated:
        return tuple(map(plain, value)) if field.message_type else tuple(value)
    if field.has_presence and not message.HasField(field.name):
        return None
    if isinstance(value, Timestamp):
        return value.ToDatetime(UTC)
    return plain(value) if field.message_type else value


def _is_map(field: Field) -> bool:
    # Told by shape, because asking for the `map_entry` option imports descriptor_pb2 into every command.
    entry = field.message_type
    return bool(entry and field.is_repeated and list(entry.fields_by_name) == ["key", "value"])


def code_of(error: errors.HippoError) -> grpc.StatusCode:
    return next(code for kind, code in _CODES.items() if isinstance(error, kind))


def error_of(failure: grpc.RpcError) -> errors.HippoError:
    return _ERRORS.get(failure.code(), errors.HippoError)(failure.details() or failure.code().name)
