"""The names of public tools, from `tools.toml`, and the table of what runs on what, from `technologies.toml`."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("tools.toml").read_text("utf-8"))
TOOLS = frozenset(f"{_LISTS['plain']} {_LISTS['general']}".split())  # no secret, wherever they stand
SURE_TOOLS = frozenset(f"{_LISTS['plain']} {_LISTS['also_names']}".split())  # never an ordinary word
WORDLIKE_TOOLS = frozenset(_LISTS["also_words"].split())


@dataclass(frozen=True)
class Technology:
    name: str
    group: str  # "languages", "platforms" or "tools"
    base: str | None
    words: tuple[str, ...]
    files: tuple[str, ...]
    packages: tuple[str, ...]


@cache
def technologies() -> dict[str, Technology]:
    groups = tomllib.loads(files(__package__).joinpath("technologies.toml").read_text("utf-8"))
    return {name: _read(name, group, row) for group, rows in groups.items() for name, row in rows.items()}


def bases(names: Iterable[str]) -> set[str]:
    """Return all that these run on: for `nextjs`, `react` and `javascript`."""
    table = technologies()
    direct = {base for name in names if name in table and (base := table[name].base)}
    return direct | bases(direct) if direct else direct


def _read(name: str, group: str, row: dict[str, str]) -> Technology:
    words, file_names, packages = (row.get(column, "").split() for column in ("says", "files", "uses"))
    if name.capitalize() not in words:
        words.append(name)
    if group == "tools":
        packages.append(name)
    return Technology(name, group, row.get("on"), tuple(words), tuple(file_names), tuple(packages))
