"""A memory a row, in JSON Lines or a JSON array, as `export` writes them. Only `content` is required."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from hippo_engine import decay
from hippo_engine.local.clock import parse_time
from hippo_node.importers.batch import Batch, Fail, Item, Keep, Write
from hippo_node.importers.files import File, wrong_kind
from hippo_node.importers.json_stream import as_object, elements
from hippo_node.importers.source import Source
from hippo_node.model import CHECKOUT, Memory, MemoryField, fields_of, likely_writer, new_memory
from hippo_node.text_files import numbered_lines
from hippo_proto.errors import InvalidInputError, LimitError

MAX_LINE_CHARACTERS = 1024**2
_NO_ROW = ("```", "#", "//")  # the fence around an assistant's answer, or a comment


def read(source: Source) -> Iterator[Item]:
    file = File.at(source.path)
    if kind := file.signature():
        raise wrong_kind(file, kind, "JSON Lines")
    source.total, calendar = file.size, _calendar(source)
    with source.text(file) as text:
        for number, line in numbered_lines(text, MAX_LINE_CHARACTERS):
            if number == 1 and line.startswith("["):
                raise InvalidInputError(f"{file} looks like a JSON array, not JSON Lines. Import it without --jsonl.")
            source.done += len(line)
            if not line.startswith(_NO_ROW):
                yield _item(f"Line {number}", line, source.caller.now, calendar)


def read_array(source: Source) -> Iterator[Item]:
    """What `export` and `list --json` print, or a list of texts."""
    file = File.at(source.path)
    source.total, calendar = file.size, _calendar(source)
    for where, element in elements(file, source):
        listed = as_object(element).get("memories")
        for row in listed if isinstance(listed, list) else [element]:
            if isinstance(row, str):
                yield Keep(where, source.memory(row, "file"))
            else:
                yield row if isinstance(row, Fail) else _item(where, as_object(row), source.caller.now, calendar)


def _calendar(source: Source) -> decay.Calendar:
    with source.store.read(source.caller.now) as tx:
        return tx.calendar()


def _item(where: str, row: str | dict[str, Any], now: datetime, calendar: decay.Calendar) -> Item:
    try:
        memory, own_id = memory_of_row(_row(row) if isinstance(row, str) else row, now, calendar)
    except (InvalidInputError, LimitError) as error:
        return Fail(where, str(error))
    if memory.source == "decision":
        return Write(where, partial(_keep_decision, memory, own_id))
    if memory.for_repo:
        return Write(where, partial(_keep_unless_filed, memory, own_id))
    return Keep(where, memory, own_id)


def _keep_unless_filed(memory: Memory, own_id: bool, batch: Batch) -> None:
    """Leave a repository's lesson to its file, if this clone has had one. A copy would outlive the file."""
    if any(other.lesson_key for other in batch.tx.memories.with_text(memory.content)):
        batch.skip("already stored")
    else:
        batch.keep(memory, own_id=own_id)


def _keep_decision(memory: Memory, own_id: bool, batch: Batch) -> None:
    admission = batch.keep(memory, own_id=own_id)
    if admission.outcome == "added":
        batch.tx.memories.number_decision(admission.memory.doc)


def memory_of_row(row: dict[str, Any], now: datetime, days: decay.Calendar) -> tuple[Memory, bool]:
    """The memory, and whether the row gave its id."""
    given = {name: read(row[name], name) for name, read in _FIELDS.items() if row.get(name) not in (None, "")}
    if "content" not in row:
        raise InvalidInputError('The row has no "content". Put the text of the memory under that key.')
    confidence, strength = given.pop("confidence", None), given.pop("strength", None)
    if given.get("invalidated_by", CHECKOUT) == CHECKOUT and given.get("cites"):  # this checkout will speak for itself
        given |= {"invalidated_by": None, "stale_reason": None}
    if confidence == "stale" and "recorded_confidence" not in given:  # from a tool that does not say why
        given |= {"recorded_confidence": "observed", "invalidated_by": "import", "stale_reason": "imported as stale"}
    writer = likely_writer(given.get("source", ""), given.get("tags", ()), pinned=given.get("pinned", False))
    given.setdefault("written_by", writer)
    memory = new_memory(
        given.pop("content", ""), now, **{"source": "import", "recorded_confidence": confidence} | given
    )
    if "idle_days" not in given:
        idle = days.days_since(memory.last_retrieved)
        if strength is not None and 0 < strength <= 1 and min(memory.outcome_positive, memory.outcome_negative) >= 0:
            idle = decay.days_to_reach(strength, memory.half_life_days * memory.reward)
        memory = replace(memory, idle_days=abs(idle))
    return memory, "id" in given


def _row(line: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_CHARACTERS:
        raise LimitError("The line is over the limit of 1 MiB. Put one memory on each line.")
    try:
        row = json.loads(line.removesuffix(","), strict=False)
    except RecursionError:
        raise LimitError('The line is nested too deeply. Write it as {"content": "..."}.') from None
    except ValueError as error:
        where = f" ({error.msg.lower()}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidInputError(f"The line is not valid JSON{where}. Put one whole object on each line.") from None
    if not isinstance(row, dict):
        raise InvalidInputError('The line is not a JSON object. Write it as {"content": "..."}.')
    return {key.strip().lower(): value for key, value in row.items()}


def _wrong(name: str, expected: str) -> InvalidInputError:
    return InvalidInputError(f'"{name}" must be {expected}. Correct or drop it.')


def _text(value: object, name: str) -> str:
    if isinstance(value, str):
        return value
    raise _wrong(name, "text")


def _label(value: object, name: str) -> str:
    return str(value) if type(value) is int else _text(value, name).strip()


def _word(value: object, name: str) -> str:
    return _label(value, name).lower()


def _labels(value: object, name: str) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    if isinstance(items, list):
        return tuple(_label(item, name) for item in items)
    raise _wrong(name, "a list of texts")


def _flag(value: object, name: str) -> bool:
    spelled = str(value).strip().lower()
    if spelled in ("true", "false", "1", "0", "yes", "no"):
        return spelled in ("true", "1", "yes")
    raise _wrong(name, "true or false")


def _number(value: object, name: str) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise _wrong(name, "a number") from None


def _count(value: object, name: str) -> int:
    if (number := _number(value, name)).is_integer():
        return int(number)
    raise _wrong(name, "a whole number")


def _time(value: object, name: str) -> datetime:
    return parse_time(str(value), f'"{name}"')


def _reader(field: MemoryField) -> Callable[[object, str], Any]:
    if field.spec.choices or field.spec.form == "lesson_id":
        return _word
    if field.spec.searched and field.type is str:
        return _text
    return {str: _label, tuple: _labels, bool: _flag, float: _number, int: _count, datetime: _time}[field.type]


_OF_ONE_CHECKOUT = ("lesson_file", "lesson_key", "code_is_gone")
_FIELDS = {each.name: _reader(each) for each in fields_of() if each.name not in _OF_ONE_CHECKOUT}
_FIELDS.update(confidence=_word, strength=_number)
