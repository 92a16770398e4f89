"""What the user typed, from the transcript of any host. A line's own shape tells which host wrote it."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from hippo_engine.local.text import printable
from hippo_node.learning.prompts.prose import without_markup
from hippo_node.text_files import numbered_lines, text_of
from hippo_proto.errors import InvalidInputError

MAX_LINE_CHARACTERS = 16 * 1024**2  # a turn may carry a screenshot
_MAY_BE_THE_USERS = ('"user', "UserMessage", "queued_command")  # other lines, which are most, are not parsed
_NOT_THE_USERS = ("isMeta", "isSidechain", "isCompactSummary", "teamName")
_HOST_OPENINGS = (
    "[Request interrupted",
    "This session is being continued from",
    "# AGENTS.md instructions",
    "Full transcript available at: ",  # these two follow a background task's notification
    "Read the output file to retrieve the result: ",
)

Entry = dict[str, Any]


class Turn(NamedTuple):
    text: str
    at: datetime | None


def user_turns(path: bytes) -> Iterator[str]:
    """Yield the user's turns, oldest first, without what hosts and hooks put into them."""
    return (turn.text for turn in timed_turns(path, lambda notice: None))


def timed_turns(path: bytes, notice: Callable[[str], None]) -> Iterator[Turn]:
    turns = 0
    for entry in _entries(Path(os.fsdecode(path)), notice):
        if turn := turn_of(entry):
            turns += 1
            yield turn
    if not turns:
        notice("The file has no turn of yours. A transcript is an agent's session file, with a JSON object a line.")


def turn_of(entry: Entry) -> Turn | None:
    """What the user typed in one line of a transcript, if anything."""
    blocks = (without_markup(text).strip() for text in _texts(_typed(entry)))
    text = "\n\n".join(block for block in blocks if block and not block.startswith(_HOST_OPENINGS))
    return Turn(text.encode(errors="replace").decode(), time_of(entry)) if text else None


def _entries(path: Path, notice: Callable[[str], None]) -> Iterator[Entry]:
    name, broken = printable(str(path)), 0
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise InvalidInputError(f"{name} is not a file. Give the path of a session's transcript.")
        # Hosts write Unicode, so one damaged byte must not make all the rest read as Windows-1252.
        with path.open("rb") as file, text_of(file, name, notice, json.detect_encoding(file.peek(4))) as text:
            for number, line in numbered_lines(text, MAX_LINE_CHARACTERS):
                try:
                    if any(mark in line for mark in _MAY_BE_THE_USERS):
                        yield as_object(json.loads(line.encode(), strict=False))
                except (ValueError, RecursionError):
                    broken = broken or number
    except OSError as error:
        raise InvalidInputError(f"{name} cannot be read ({error.strerror}). Check its permissions.") from error
    if broken:
        notice(f"Lines that are too long, not JSON or not UTF-8 were passed over. The first is line {broken}.")


def _typed(entry: Entry) -> object:
    """The content of an entry, if a person typed it."""
    if any(map(entry.get, _NOT_THE_USERS)) or not _from_a_person(entry):
        return None
    match entry:
        case {"type": "user", "message": {"content": content}}:  # Claude Code
            return content
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": content} as queued}:
            return content if _from_a_person(queued) else None
        case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage"} as item}}:
            return item.get("content")  # Codex, whose response items also give the user's role to AGENTS.md
        case {"type": "event_msg", "payload": {"type": "user_message", "message": content}}:
            return content
        case {"type": "message", "message": {"role": "user", "content": content}}:  # Pi and OpenClaw
            return content
        case {"role": "user", "message": {"content": content}}:  # Cursor
            return content
        case {"type": "user", "content": content} | {"role": "user", "content": content}:  # Gemini CLI; chat APIs
            return entry.get("displayContent") or content
    return None


def _from_a_person(entry: Entry) -> bool:
    return bool(as_object(entry.get("origin")).get("kind", "human") == "human")


def _texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    blocks = list(map(as_object, content)) if isinstance(content, list) else []
    if any(block.get("type") == "tool_result" or "functionResponse" in block for block in blocks):
        return []
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def as_object(value: object) -> Entry:
    return value if isinstance(value, dict) else {}


def time_of(entry: Entry) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(str(entry.get("timestamp"))).astimezone(UTC)
    return None
