"""Reading the JSON that hosts send and keep, and building our events from it.

Hosts add fields often and a payload may be broken, so a field of the wrong type counts as absent.
"""

import json
import re

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from typing import Any, TypeVar

    C = TypeVar("C", dict[str, Any], list[Any])

Json = dict[str, "Any"]

MAX_TEXT_CHARACTERS = 64_000
MAX_LABEL_CHARACTERS = 200
MAX_PATH_CHARACTERS = 1024
MAX_PATHS = 20


class MisshapenError(Exception):
    """A key in a host's settings holds another type than the host's format gives it."""


def start_event(payload: Json, *, replays: bool) -> Json:
    """A session's start. A host that `replays` gives a resumed session what we injected before."""
    source = payload.get("source")
    return {"kind": "start", "source": source if source == "compact" or (replays and source == "resume") else "new"}


def prompt_event(prompt: str, origin: str = "user") -> Json:
    """A prompt. Its `origin` is "user", "unknown" where a script may have sent it, or "model"."""
    event = {"kind": "prompt", "prompt": _head(prompt, MAX_TEXT_CHARACTERS).strip(), "origin": origin}
    return event if prompt.strip() else {}


def before_command_event(tool_input: Json) -> Json:
    command = text(tool_input.get("command"))[:MAX_TEXT_CHARACTERS]
    folder = path(tool_input.get("dir_path") or tool_input.get("workdir")) or "."  # Gemini's name, and OpenCode's
    return {"kind": "before command", "command": command, "folder": folder} if command else {}


def command_event(tool_input: Json, output: str, exit_code: object) -> Json:
    command = _head(text(tool_input.get("command")), MAX_TEXT_CHARACTERS // 8)
    code = exit_code if type(exit_code) is int else None
    return {"kind": "command", "command": command, "output": clip(output), "exit_code": code} if command else {}


def files_event(kind: str, candidates: list[object]) -> Json:
    """An event of the kind "read", "before edit" or "edit"."""
    paths = [found for found in map(path, candidates) if found][:MAX_PATHS]
    return {"kind": kind, "paths": paths} if paths else {}


def patched_files(patch: object) -> list[object]:
    """The files that an `apply_patch` call changes."""
    return re.findall(r"(?m)^\*\*\* (?:Add|Update|Delete) File: ([^\r\n]+)", text(patch))


def clip(output: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """Keep the start and the end of a command's output, where its error is. The cuts fall between words."""
    if len(output) <= limit:
        return output
    return _head(output, limit // 4) + "\n…\n" + "".join(output[limit // 4 - limit :].split(maxsplit=1)[1:])


def folder(payload: Json) -> str:
    """The folder in which the agent works."""
    return path(payload.get("cwd")) or path(next(iter(peek(payload, "workspace_roots", list)), "")) or "."


def text(value: object) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def label(value: object) -> str:
    return text(value)[:MAX_LABEL_CHARACTERS]


def path(value: object) -> str:
    found = text(value)
    return found if len(found) <= MAX_PATH_CHARACTERS and "\0" not in found else ""


def parsed(value: object) -> object:
    """The object that a text spells, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return value


def peek(parent: object, key: str, kind: "type[C]") -> "C":
    """The object or array under a key, or an empty one if anything else is there."""
    found = parent.get(key) if isinstance(parent, dict) else None
    return found if isinstance(found, kind) else kind()


def section(parent: Json, key: str, kind: "type[C]") -> "C":
    """The object or array under a key, which is made if it is missing. Raises MisshapenError for another type."""
    if parent.get(key) is None:
        parent[key] = kind()
    found = parent[key]
    if not isinstance(found, kind):
        raise MisshapenError(f'"{key}" should be {"a list" if kind is list else "an object"}')
    return found


def _head(text: str, limit: int) -> str:
    """Cut between words if possible, since half of a secret would no longer be recognised."""
    return text if len(text) <= limit else "".join(text[:limit].rsplit(maxsplit=1)[:1])
