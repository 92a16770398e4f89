"""What the score needs to know of the project that a text comes from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Surroundings:
    """Build it once with `of` and keep it. The empty value suits notes that belong to no project."""

    name: str = ""
    files: frozenset[str] = frozenset()
    dependencies: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: str, paths: Iterable[str], dependencies: Iterable[str]) -> Self:
        files = frozenset(path.rpartition("/")[2].lower() for path in paths)
        return cls(name.lower(), files, frozenset(dependency.lower() for dependency in dependencies))
