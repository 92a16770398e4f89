"""Changing a TOML text in place, where what changes is tables such as `[mcp_servers.name]`."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

Document = dict[str, Any]


def patched(text: str, old: Document, new: Document) -> str:
    """Change a text to spell another document.

    Whole tables are appended or cut as text, since tomlkit counts the comment above the next table as theirs.
    """
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(changed := _by_tables(text, old, new)) == new:
            return changed
    document = tomlkit.parse(text)  # an inline table, or a change within a table
    _assign(document, old, new)
    return tomlkit.dumps(document).rstrip("\n") + _ending(text)


def _by_tables(text: str, old: Document, new: Document) -> str:
    before, after = _tables(old), _tables(new)
    for key, name in before.keys() - after.keys():
        header = rf"\[{re.escape(key)}\.\"?{re.escape(name)}\"?[].].*"
        entries = r"(?:(?:\n[ \t]*(?:#.*)?(?=\n))*+\n[ \t]*[^\s\[#].*)*+"  # without the comments after the last
        table = re.compile(rf"(\A|\n\n?){header}{entries}")
        while found := table.search(text):
            rest = text[found.end() :]
            text = text[: found.start()] + rest if found.start() else rest.lstrip("\n")
    for (key, name), value in after.items():
        if (key, name) not in before:
            added = tomlkit.dumps({key: {name: value}}).rstrip("\n")
            text = (text.rstrip("\n") + "\n\n" if text else "") + added + _ending(text)
    return text


def _tables(document: Document) -> dict[tuple[str, str], Any]:
    parents = {key: value for key, value in document.items() if isinstance(value, dict)}
    return {(key, name): value for key, parent in parents.items() for name, value in parent.items()}


def _assign(table: Any, old: Document, new: Document) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(old.get(key), dict) and isinstance(value, dict):
            _assign(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = value


def _ending(text: str) -> str:
    return text[len(text.rstrip("\n")) :] if text else "\n"
