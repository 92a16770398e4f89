"""A host's settings as a plain dictionary, with only what differs written back."""

import json
import re
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hippo_engine.local.text import excerpt
from hippo_hosts.editing import json_source, toml_source
from hippo_hosts.payloads import Json
from hippo_proto.errors import InvalidInputError

if sys.version_info < (3, 15):
    from pyjson5 import Json5DecoderException
    from pyjson5 import loads as json5_loads
else:
    from json5 import loads as json5_loads

    Json5DecoderException = ValueError

# Each host gets the dialect that it reads itself, so a file that is broken for the host is broken for us.
_READERS: dict[str, Callable[[str], Any]] = {
    "JSON": json.loads,
    "JSONC": json_source.loads_with_comments,
    "JSON5": json5_loads,
    "TOML": tomllib.loads,
}


class SettingsFile:
    """Change `settings`, then ask for the new text. Raises InvalidInputError for a file that the host cannot read."""

    def __init__(self, path: Path, found: str | None, dialect: str) -> None:
        self._path, self._found, self._dialect = path, found, dialect
        self._text = found if found and found.strip() else "" if dialect == "TOML" else "{}\n"
        self._old = _parsed(self._text, dialect, path)
        self.settings = _parsed(self._text, dialect, path)

    def new_text(self, was_empty: dict[str, str]) -> str | None:
        """The file's text with the changes, or None if there is to be no file. `was_empty` is the ledger's."""
        path, old, new = self._path, self._old, self.settings
        if _same(old, new):
            return self._found
        _prune(old, new, f"{path}#", was_empty)
        if self._found is not None and not old:
            was_empty[str(path)] = self._found
        if self._dialect == "TOML":
            changed = toml_source.patched(self._text, old, new)
        else:
            changed = json_source.patched(self._text, old, new, _READERS[self._dialect])
        if not _same(_parsed(changed, self._dialect, path), new):
            raise InvalidInputError(f"{path} is laid out in a way that hippo cannot edit safely. It was left as it is.")
        if "".join(changed.split()) not in ("", "{}"):
            return changed
        return was_empty.pop(str(path), changed if path.is_symlink() else None)  # no link is left dangling


def _parsed(text: str, dialect: str, path: Path) -> Json:
    try:
        document = _READERS[dialect](text)
    except (ValueError, RecursionError) as error:
        problem = str(error)
    except Json5DecoderException as error:
        problem = _json5_problem(error.message or "", text)  # the error as a whole quotes the settings, keys included
    else:
        if isinstance(document, dict):
            return document
        problem = "it should hold one object"
    raise InvalidInputError(
        f"{path} is not valid {dialect.removesuffix('C')} ({excerpt(problem)}). It was left as it is: correct it, "
        "and try again."
    )


def _json5_problem(message: str, text: str) -> str:
    def line(offset: re.Match[str]) -> str:
        return "on line " + str(text.count("\n", 0, int(offset[1])) + 1)

    return re.sub(r"near (\d+)", line, re.sub(r"\bb'", "'", message))


def _same(first: Any, second: Any) -> bool:
    return json.dumps(first, sort_keys=True, default=str) == json.dumps(second, sort_keys=True, default=str)


def _prune(old: Json, new: Json, where: str, was_empty: dict[str, str]) -> None:
    """Drop the sections that an edit emptied, unless the user had them empty, and note those that it filled."""
    for key in old.keys() & new.keys():
        place = f"{where}/{key}"
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            _prune(old[key], new[key], place, was_empty)
        if old[key] in ({}, []) and new[key]:
            was_empty[place] = ""
        elif old[key] and new[key] in ({}, []) and was_empty.pop(place, None) is None:
            del new[key]
