"""The table of public technologies, read from `technologies.toml`."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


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
    """All that these run on: for `nextjs`, `react` and `javascript`."""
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
