"""Other tools' JSON: streamed an element at a time, where any value may be missing or of another type."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TextIO

import ijson

from hippo_engine.local.clock import parse_time
from hippo_node.importers.batch import Fail
from hippo_node.importers.files import File
from hippo_node.importers.source import Source
from hippo_proto.errors import InvalidInputError, LimitError

CHUNK_CHARACTERS = 256 * 1024
MAX_STRING_CHARACTERS = 16 * 1024**2
MAX_ELEMENT_BYTES = 64 * 1024**2  # as Python holds it, roughly
MAX_DEPTH = 200
_EVENT_BYTES = 50
_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_WHOLE_OR_HALF = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

Events = Iterator[tuple[str, Any]]

Object = dict[str, Any]


def elements(file: File, source: Source) -> Iterator[tuple[str, Any]]:
    """Yield each element's place, and its value or a `Fail`.

    A value at the top that is no array counts as one element.
    """
    number = depth = 0
    try:
        with source.text(file) as text:
            events = _events(text, source)
            for event, value in events:
                if event in ("start_array", "end_array"):
                    if (depth := depth + _DEEPER[event]) > MAX_DEPTH:
                        raise LimitError(f"Its lists are nested too deeply, past {MAX_DEPTH} levels. Flatten them.")
                else:
                    number += 1
                    where = f"{file}, item {number}"
                    yield where, _object(events, where) if event == "start_map" else value
    except (ijson.JSONError, ArithmeticError) as error:
        where = f"{file}, near item {number}" if number else str(file)
        yield where, Fail(where, f"It is cut off or is not valid JSON ({_cause(error)}). Download or save it again.")
    except (InvalidInputError, LimitError) as error:
        yield str(file), Fail(str(file), str(error))


def _object(events: Events, where: str) -> dict[str, Any] | Fail:
    """The one that has just begun, with its own keys in lower case. `ijson.items` would take its depth squared."""
    builder, depth, room = ijson.ObjectBuilder(), 1, MAX_ELEMENT_BYTES
    builder.event("start_map", None)
    for event, value in events:
        if not (depth := depth + _DEEPER.get(event, 0)):
            break
        room = -1 if depth > MAX_DEPTH else room - _EVENT_BYTES - (len(value) if type(value) is str else 0)
        if room >= 0:
            builder.event(event, value)
    if room < 0:
        return Fail(where, f"It is over the limit of {MAX_ELEMENT_BYTES // 1024**2} MiB or {MAX_DEPTH} levels.")
    return {key.strip().lower(): value for key, value in builder.value.items()}


def _events(text: TextIO, source: Source) -> Events:
    unparsed = 0  # the parser holds an unfinished string, and reads all of it again with every chunk

    def metered() -> Iterator[bytes]:
        nonlocal unparsed
        for chunk in _chunks(text):
            source.done += len(chunk)
            if (unparsed := unparsed + len(chunk)) > MAX_STRING_CHARACTERS:
                raise LimitError(f"It has a text over the limit of {MAX_STRING_CHARACTERS // 1024**2} MiB. Remove it.")
            yield _without_half_characters(chunk).encode()

    for event in ijson.basic_parse(ijson.from_iter(metered()), multiple_values=True, allow_comments=True):
        unparsed = 0
        yield event


def _chunks(text: TextIO) -> Iterator[str]:
    """Yield a text in pieces.

    Each ends after a space or a quotation mark if it has one, and so not within an escape.
    """
    rest = text.read(1).lstrip("\ufeff")
    while more := text.read(CHUNK_CHARACTERS):
        cut = max(more.rfind(" "), more.rfind('"')) + 1 or len(more)
        yield rest + more[:cut]
        rest = more[cut:]
    yield rest.rstrip("\x1a")


def _without_half_characters(chunk: str) -> str:
    """Chat services cut text in the middle of an emoji, and the parser would stop at the half that is left."""
    return _WHOLE_OR_HALF.sub(lambda escape: escape[1] or "\ufffd", chunk) if _SURROGATE.search(chunk) else chunk


def _cause(error: Exception) -> str:
    """The parser's first line alone, since the others quote the file."""
    found = re.search(r"error: ([\w ,:'{}\[\]()-]+)", str(error))
    return found[1].strip() if found else "an odd value"


def as_object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: object) -> datetime | None:
    """Read a time from Unix seconds, milliseconds or ISO 8601.

    A time that cannot be read is no reason to lose its text.
    """
    spelled = str(value)
    if unix := re.fullmatch(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?", spelled):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    with suppress(InvalidInputError):
        return parse_time(spelled, "The time")
    return None
