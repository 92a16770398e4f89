"""The elements of a JSON array one at a time, in bounded memory, whatever the file's size."""

import re
from collections.abc import Iterator
from typing import Any

import ijson

from hippo_node.importers.files import File
from hippo_node.importers.items import Fail, Source
from hippo_proto.errors import InvalidInputError, LimitError

CHUNK_CHARACTERS = 256 * 1024
MAX_STRING_BYTES = 16 * 1024**2
MAX_ELEMENT_BYTES = 64 * 1024**2  # as Python holds it, roughly
MAX_DEPTH = 200
_OBJECT_BYTES = 80
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

Object = dict[str, Any]


def elements(file: File, source: Source) -> Iterator[Any]:
    """A value at the top that is no array counts as one element. One past a limit becomes a `Fail`."""
    try:
        yield from _built(_events(file, source), file)
    except (ijson.JSONError, ArithmeticError):
        # The parser's own words quote the file.
        raise InvalidInputError(f"{file} is cut off or is not valid JSON. Download or save it again.") from None


def as_object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _built(events: Iterator[tuple[str, Any]], file: File) -> Iterator[Any]:
    """`ijson.items` would bound neither an element's size nor its depth, whose square it takes in memory."""
    number = 0
    for event, value in events:
        if event not in ("start_array", "end_array"):
            number += 1
            element = _object(events) if event == "start_map" else value
            limits = f"{MAX_ELEMENT_BYTES // 1024**2} MiB or {MAX_DEPTH} levels"
            too_large = element is None and event == "start_map"
            yield Fail(f"{file}, item {number}", f"It is over the limit of {limits}.") if too_large else element


def _object(events: Iterator[tuple[str, Any]]) -> Object | None:
    """The object that has just begun, with its keys in lower case at the top. None if it is too large."""
    whole: Object = {}
    open_values: list[Any] = [whole]
    key, size = "", 0
    for event, given in events:
        if event == "map_key":
            key = given if len(open_values) > 1 else given.strip().lower()
            size += len(given)
            continue
        if event in ("end_map", "end_array"):
            open_values.pop()
            if not open_values:
                break
            continue
        value = {} if event == "start_map" else [] if event == "start_array" else given
        if type(parent := open_values[-1]) is dict:
            parent[key] = value
        else:
            parent.append(value)
        if value is not given:
            open_values.append(value)
        size += _OBJECT_BYTES + (len(given) if event == "string" else 0)
        if size > MAX_ELEMENT_BYTES or len(open_values) > MAX_DEPTH:
            _pass_over(events, len(open_values))
            return None
    return whole


def _pass_over(events: Iterator[tuple[str, Any]], depth: int) -> None:
    for event, _ in events:
        depth += event.startswith("start_") - event.startswith("end_")
        if not depth:
            return


def _events(file: File, source: Source) -> Iterator[tuple[str, Any]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    pending = 0
    try:
        for chunk in _chunks(file, source):
            parser.send(chunk)
            pending = 0 if events else pending + len(chunk)
            if pending > MAX_STRING_BYTES:
                raise LimitError(f"{file} has a text over the limit of {MAX_STRING_BYTES // 1024**2} MiB. Remove it.")
            yield from events
            events.clear()
        parser.close()
    except ijson.JSONError:
        yield from events  # what came before the damage
        raise
    yield from events


def _chunks(file: File, source: Source) -> Iterator[bytes]:
    with file.text(source) as text:
        rest = text.read(1).lstrip("\ufeff")
        while more := text.read(CHUNK_CHARACTERS):
            source.done += len(more)
            cut = max(more.rfind(" "), more.rfind('"')) + 1 or len(more)  # never within an escape
            yield _encoded(rest + more[:cut])
            rest = more[cut:]
        yield _encoded(rest.rstrip("\x1a") + " ")


def _encoded(text: str) -> bytes:
    """Chat services cut text in the middle of an emoji, and the parser would stop at the half that is left."""
    if _SURROGATE.search(text):
        text = _ESCAPES.sub(lambda escape: escape[1] or "\ufffd", text)
    return text.encode(errors="replace")
