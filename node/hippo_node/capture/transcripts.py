"""What the user typed, from the transcript of any host. A line's own shape tells which host wrote it."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from hippo_node.capture.prose import without_markup
from hippo_proto.errors import InvalidInputError

MAX_LINE_BYTES = 16 * 1024**2  # a turn may carry a screenshot
_NOT_THE_USERS = ("isMeta", "isSidechain", "isCompactSummary", "teamName")
_HOST_OPENINGS = ("[Request interrupted", "This session is being continued from", "# AGENTS.md instructions")

Entry = dict[str, Any]


class Turn(NamedTuple):
    text: str
    at: datetime | None


def user_turns(path: bytes) -> Iterator[str]:
    """Oldest first, without what hosts and hooks put into them."""
    return (turn.text for turn in timed_turns(path))


def timed_turns(path: bytes) -> Iterator[Turn]:
    for entry in _entries(Path(os.fsdecode(path))):
        blocks = (without_markup(text).strip() for text in _texts(_typed(entry)))
        if text := "\n\n".join(block for block in blocks if block and not block.startswith(_HOST_OPENINGS)):
            yield Turn(text.encode(errors="replace").decode(), _time(entry.get("timestamp")))


def _entries(path: Path) -> Iterator[Entry]:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise InvalidInputError(f"{path} is not a file. Give the path of a session's transcript.")
        with path.open("rb") as file:
            for line in _lines(file):
                if b'"user' in line or b"UserMessage" in line or b"queued_command" in line:
                    with suppress(ValueError, RecursionError):
                        yield _object(json.loads(line.decode("utf-8-sig", "replace")))
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Those that are within the limit. The others are never held whole."""
    at_start = True
    while piece := file.readline(MAX_LINE_BYTES):
        ends = piece.endswith(b"\n") or len(piece) < MAX_LINE_BYTES
        if at_start and ends:
            yield piece
        at_start = ends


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
    return bool(_object(entry.get("origin")).get("kind", "human") == "human")


def _texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    blocks = list(map(_object, content)) if isinstance(content, list) else []
    if any(block.get("type") == "tool_result" or "functionResponse" in block for block in blocks):
        return []
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def _object(value: object) -> Entry:
    return value if isinstance(value, dict) else {}


def _time(value: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(str(value)).astimezone(UTC)
    return None
