"""What goes over gRPC beside the messages: metadata keys and error codes; and messages to and from plain values."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hippo_proto import errors

M = TypeVar("M", bound=Message)
Field = Any  # a field's descriptor, whose class depends on the protobuf backend
Converter = Callable[[Any], Any]

PART_BYTES = 1024**2
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# Keys of gRPC metadata. node.proto describes them.
NOW_KEY = "hippo-now"
BUILD_KEY = "hippo-build"
CALL_KEY = "hippo-call"
CHECKOUT_KEY = "hippo-checkout-bin"
FOLDER_KEY = "hippo-folder-bin"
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
    unset, maps, converters = _layout(message.DESCRIPTOR)
    values = unset.copy()
    for name in maps:
        values[name] = {}
    for field, value in message.ListFields():
        if found := converters.get(field):
            name, convert = found
            values[name] = convert(value) if convert else value
    return values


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


@cache
def _layout(descriptor: Any) -> tuple[dict[str, Any], list[str], dict[Field, tuple[str, Converter | None]]]:
    """For one type of message: the values of unset fields, the names of its maps, and how to read each field."""
    fields = [field for field in descriptor.fields if field.name != "progress"]
    return (
        {each.name: () if each.is_repeated else None if each.has_presence else each.default_value for each in fields},
        [field.name for field in fields if _is_map(field)],
        {field: (field.name, _converter(field)) for field in fields},
    )


def _converter(field: Field) -> Converter | None:
    if _is_map(field):
        return lambda entries: dict(sorted(entries.items()))
    if field.is_repeated:
        return (lambda items: tuple(map(plain, items))) if field.message_type else tuple
    if field.message_type is Timestamp.DESCRIPTOR:
        return lambda stamp: EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)  # ToDatetime takes thrice as long
    return plain if field.message_type else None


def _is_map(field: Field) -> bool:
    # Told by shape, because asking for the `map_entry` option imports descriptor_pb2 into every command.
    entry = field.message_type
    return bool(entry and field.is_repeated and list(entry.fields_by_name) == ["key", "value"])


def code_of(error: errors.HippoError) -> grpc.StatusCode:
    return next(code for kind, code in _CODES.items() if isinstance(error, kind))


def error_of(failure: grpc.RpcError) -> errors.HippoError:
    return _ERRORS.get(failure.code(), errors.HippoError)(failure.details() or failure.code().name)
