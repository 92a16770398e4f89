"""A host's settings as a plain dictionary, with only what differs written back."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyjson5

from hippo_cli.hosts import json_source, toml_source
from hippo_cli.hosts.draft import Draft
from hippo_proto.errors import InvalidInputError
from hippo_proto.text import excerpt

Document = dict[str, Any]
C = TypeVar("C", dict[str, Any], list[Any])


class Dialect(NamedTuple):
    """Each host gets the one that it reads itself, so a file that is broken for the host is broken for us."""

    name: str
    loads: Callable[[str], Any]


JSON = Dialect("JSON", json.loads)
JSONC = Dialect("JSON", json_source.loads_with_comments)
JSON5 = Dialect("JSON5", pyjson5.loads)
TOML = Dialect("TOML", tomllib.loads)


class _MisshapenError(Exception):
    """A key holds another type than the host's format gives it."""


def section(parent: Document, key: str, kind: type[C]) -> C:
    """The object or array under a key, made if it is missing."""
    if parent.get(key) is None:
        parent[key] = kind()
    found = parent[key]
    if not isinstance(found, kind):
        raise _MisshapenError(f'"{key}" should be {"a list" if kind is list else "an object"}')
    return found


def peek(parent: Any, key: str, kind: type[C]) -> C:
    """The same for taking things out, when anything else cannot hold something of ours."""
    found = parent.get(key) if isinstance(parent, dict) else None
    return found if isinstance(found, kind) else kind()


@contextmanager
def editing(draft: Draft, path: Path, dialect: Dialect, what: str) -> Iterator[Document]:
    found = draft.read(path)
    text = found if found and found.strip() else "" if dialect is TOML else "{}\n"
    old, new = _parsed(text, dialect, path), _parsed(text, dialect, path)
    try:
        yield new
    except _MisshapenError as error:
        raise InvalidInputError(f"In {path}, {error}. It was left as it is: correct it, and try again.") from None
    if _same(old, new):
        return
    was_empty = draft.ledger.was_empty
    _prune(old, new, f"{path}#", was_empty)
    if found is not None and not old:
        was_empty[str(path)] = found
    changed = (
        toml_source.patched(text, old, new) if dialect is TOML else json_source.patched(text, old, new, dialect.loads)
    )
    if not _same(_parsed(changed, dialect, path), new):
        raise InvalidInputError(f"{path} is laid out in a way that hippo cannot edit safely. It was left as it is.")
    is_blank = "".join(changed.split()) in ("", "{}")
    blank = changed if path.is_symlink() else None  # no link is left dangling
    draft.write(path, was_empty.pop(str(path), blank) if is_blank else changed, what)


def _parsed(text: str, dialect: Dialect, path: Path) -> Document:
    try:
        document = dialect.loads(text)
    except (ValueError, RecursionError) as error:
        problem = str(error)
    except pyjson5.Json5DecoderException as error:
        problem = _json5_problem(error.message or "", text)  # the error as a whole quotes the settings, keys included
    else:
        if isinstance(document, dict):
            return document
        problem = "it should hold one object"
    raise InvalidInputError(
        f"{path} is not valid {dialect.name} ({excerpt(problem)}). It was left as it is: correct it, and try again."
    )


def _json5_problem(message: str, text: str) -> str:
    def line(offset: re.Match[str]) -> str:
        return "on line " + str(text.count("\n", 0, int(offset[1])) + 1)

    return re.sub(r"near (\d+)", line, re.sub(r"\bb'", "'", message))


def _same(first: Any, second: Any) -> bool:
    return json.dumps(first, sort_keys=True, default=str) == json.dumps(second, sort_keys=True, default=str)


def _prune(old: Document, new: Document, where: str, was_empty: dict[str, str]) -> None:
    """Drop the sections that an edit emptied, unless the user had them empty, and note those that it filled."""
    for key in old.keys() & new.keys():
        place = f"{where}/{key}"
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            _prune(old[key], new[key], place, was_empty)
        if old[key] in ({}, []) and new[key]:
            was_empty[place] = ""
        elif old[key] and new[key] in ({}, []) and was_empty.pop(place, None) is None:
            del new[key]
