"""Reading a host's transcript from a given byte on, for the user's prompts and the commands that failed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from hippo_engine.local import hooks
from hippo_engine.local.opening import ASK
from hippo_engine.local.text import excerpt
from hippo_engine.secrets import redact
from hippo_node.learning.failures.symptom import read_symptom
from hippo_node.learning.transcripts import MAX_LINE_CHARACTERS, Entry, as_object, time_of, turn_of
from hippo_node.model import digest

CLOSED = -1  # as a position: from here on the session's agent was asked for lessons
HEAD_LINES = 50
WHOLE_CHARACTERS = 1500  # a longer prompt is mostly a paste
HEAD_CHARACTERS, TAIL_CHARACTERS = 500, 200
COMMAND_CHARACTERS = 160
RETRY_WITHIN = 4  # commands

_OUR_TAG = hooks.wrap("x").partition("\n")[0].encode()
_REQUEST = ASK.partition("\n")[0].encode()
# Other lines, which are most of the bytes, are not parsed.
_OF_INTEREST = re.compile(
    rb'"user|UserMessage|queued_command|"Bash"|CommandExecution|exec_command_end|CronCreate|ScheduleWakeup'
)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code \d+\s*")

# Who sent a prompt. Scripts use a host's SDK, but so do front ends in which people type.
Origin = Literal["user", "unknown", "script"]
# By Claude Code's `entrypoint` and Codex's `source`. Any other is unknown.
_ORIGINS: dict[str, Origin] = {
    **dict.fromkeys(("cli", "vscode", "claude-vscode", "claude-desktop"), "user"),
    **dict.fromkeys(("sdk-cli", "exec"), "script"),
}


@dataclass(frozen=True)
class Prompt:
    key: str  # the digest of the whole of it
    text: str
    at: str
    origin: Origin


@dataclass(frozen=True)
class Failure:
    key: str
    error: str
    at: str
    command: str
    then_worked: str = ""


@dataclass
class Reading:
    end: int  # the byte after the last whole line, or CLOSED
    prompts: list[Prompt] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


class Header(NamedTuple):
    folder: str  # where the session began
    origin: Origin


class _Result(NamedTuple):
    command: str
    output: str
    failed: bool


def read_header(path: Path) -> Header | None:
    """Say where and how a session began. None for a subagent's, whose prompts a model wrote, or for no session."""
    with path.open("rb") as file:
        for line in islice(_lines(file), HEAD_LINES):
            match _parsed(line):
                case {"type": "session_meta", "payload": {"source": {"subagent": _}}} | {"isSidechain": True}:
                    return None
                case {"type": "session_meta", "payload": {"cwd": str(folder)} as codex}:
                    return Header(folder, _origin(codex.get("source"), "user"))
                case {"cwd": str(folder)} as entry:
                    return Header(folder, _origin(entry.get("entrypoint"), "user"))
    return None


def read_from(path: Path, start: int, header: Header) -> Reading:
    """Read up to the end, or to where the agent was first asked for lessons."""
    reading, calls, scheduled, since_failure = Reading(start), dict[str, str](), set[str](), RETRY_WITHIN
    with path.open("rb") as file:
        file.seek(start)
        for line in _lines(file):
            if not line.endswith(b"\n") and not _parsed(line):  # the host is still writing it
                break
            if _OUR_TAG in line and _REQUEST in line and _is_from_a_hook(_parsed(line)):
                return replace(reading, end=CLOSED)
            reading.end = file.tell()
            entry = _parsed(line) if _OF_INTEREST.search(line) else {}
            at = str(time_of(entry) or "")
            if (turn := turn_of(entry)) and digest(turn.text) not in scheduled:
                origin = _origin(entry.get("entrypoint"), header.origin)  # a session may be resumed another way
                reading.prompts.append(Prompt(digest(turn.text), _shortened(turn.text), at, origin))
            _note_calls(entry, calls, scheduled)
            for result in _results(entry, calls):
                since_failure += 1
                if result.failed and (failure := _failure(result, at)):
                    reading.failures.append(failure)
                    since_failure = 0
                elif not result.failed and since_failure <= RETRY_WITHIN:
                    reading.failures[-1] = _with_retry(reading.failures[-1], result.command)
    return reading


def _origin(entrance: object, default: Origin) -> Origin:
    return _ORIGINS.get(str(entrance), "unknown") if entrance else default


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield each line, and a blank one for one that is too long to hold."""
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            while line and not line.endswith(b"\n"):
                line = file.readline(MAX_LINE_CHARACTERS)
            line = line[-1:]
        yield line


def _parsed(line: bytes) -> Entry:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(line.decode("utf-8-sig", errors="replace"), strict=False))
    return {}


def _is_from_a_hook(entry: Entry) -> bool:
    """Tell a hook's text from a file or a paste that quotes it."""
    match entry:
        case {"type": "attachment", "attachment": {"type": str(kind)}}:
            return kind.startswith("hook_")
        case {"type": "system" | "custom_message"} | {"isMeta": True} | {"payload": {"role": "developer"}}:
            return True
        case {"message": {"role": "system"}}:
            return True
    return False


def _shortened(text: str) -> str:
    """Redact a prompt, and leave out code blocks and the middle of a long one: what was typed is around a paste."""
    text = redact(text).text
    if len(text) > HEAD_CHARACTERS:
        text = _FENCED.sub(" […] ", text)
    text = " ".join(text.split())
    if len(text) <= WHOLE_CHARACTERS:
        return text
    return f"{text[:HEAD_CHARACTERS].rsplit(' ', 1)[0]} […] {text[-TAIL_CHARACTERS:].split(' ', 1)[-1]}"


def _blocks(entry: Entry) -> list[object]:
    content = as_object(entry.get("message")).get("content")
    return content if isinstance(content, list) else []


def _note_calls(entry: Entry, calls: dict[str, str], scheduled: set[str]) -> None:
    for block in _blocks(entry):
        match block:
            case {"name": "Bash", "id": str(id), "input": {"command": str(command)}}:
                calls[id] = command
            case {"name": "CronCreate" | "ScheduleWakeup", "input": {"prompt": str(prompt)}}:
                scheduled.add(digest(_encodable(prompt)))


def _results(entry: Entry, calls: dict[str, str]) -> Iterator[_Result]:
    payload = as_object(entry.get("payload"))
    match payload.get("item") or payload:  # Codex
        case {"type": "CommandExecution" | "exec_command_end", "command": command, "exit_code": int(code)} as ran:
            line = command[-1] if isinstance(command, list) and command else command  # after `bash -lc`
            yield _Result(str(line), str(ran.get("aggregated_output") or ""), code != 0)
    for block in map(as_object, _blocks(entry)):  # Claude Code
        if command := calls.pop(str(block.get("tool_use_id")), ""):
            content = block.get("content")
            parts = [as_object(part).get("text", "") for part in content] if isinstance(content, list) else [content]
            output = "\n".join(map(str, parts))
            if not block.get("is_error"):
                yield _Result(command, "", failed=False)
            elif exited := _EXIT_CODE.match(output):  # or else the user or a hook stopped it
                yield _Result(command, output[exited.end() :], failed=True)


def _failure(result: _Result, at: str) -> Failure | None:
    symptom = read_symptom(_encodable(result.output))
    if not symptom or not symptom.declared or symptom.transient:
        return None
    error = excerpt(symptom.signature, 2 * COMMAND_CHARACTERS)
    return Failure(digest(f"failure {error}"), error, at, _brief(result.command))


def _with_retry(failure: Failure, command: str) -> Failure:
    """Note a command that worked, if it is another way to write the one that failed."""
    if failure.then_worked:
        return failure
    old, new = set(failure.command.split()), set((command := _brief(command)).split())
    return replace(failure, then_worked=command) if old != new and 2 * len(old & new) > len(old) else failure


def _brief(command: str) -> str:
    return excerpt(redact(_encodable(command)).text, COMMAND_CHARACTERS)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
