"""Between protobuf messages and plain Python values, by field name. This is where protobuf stops."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hippo_proto.clock import format_time

M = TypeVar("M", bound=Message)
Field = Any  # a field's descriptor, whose class depends on the protobuf backend

PART_BYTES = 1024**2


def fill(message: M, value: object) -> M:
    """Copy the value's attributes into the fields of the same names. None leaves a field unset."""
    for field in message.DESCRIPTOR.fields:
        given = None if field.name == "progress" else getattr(value, field.name)
        if given is None:
            continue
        slot = getattr(message, field.name)
        if _is_map(field):
            slot.update(given)
        elif field.is_repeated and field.message_type:
            for item in given:
                fill(slot.add(), item)
        elif field.is_repeated:
            slot.extend(given)
        elif isinstance(slot, Timestamp):
            slot.FromDatetime(given)
        elif field.message_type:
            slot.SetInParent()
            fill(slot, given)
        else:
            setattr(message, field.name, given)
    return message


def plain(message: Message) -> dict[str, Any]:
    """Every field as a Python value: None if unset, a tuple if repeated, a datetime for a time."""
    return {field.name: _plain(message, field) for field in message.DESCRIPTOR.fields if field.name != "progress"}


def json_default(value: object) -> Any:
    """The `default` with which `json.dumps` writes messages and times."""
    if isinstance(value, Timestamp):
        value = value.ToDatetime(UTC)
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, Message):
        return plain(value)
    raise TypeError(type(value))


def parts(message: M) -> Iterator[M]:
    """Messages that each fit on the wire and that merge into this one, which is used up."""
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
