"""What the score needs to know of the project that a text comes from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from hippo_peer.transfer.tokens import parts, squashed


@dataclass(frozen=True)
class Surroundings:
    """Build it once with `of` and keep it. The empty value suits notes that belong to no project."""

    name: str = ""
    name_words: frozenset[str] = frozenset()
    files: frozenset[str] = field(default=frozenset(), repr=False)  # folders too
    stems: frozenset[str] = field(default=frozenset(), repr=False)
    path_words: frozenset[str] = field(default=frozenset(), repr=False)
    dependencies: frozenset[str] = field(default=frozenset(), repr=False)
    dependency_words: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(cls, name: str, paths: Iterable[str], dependencies: Iterable[str]) -> Self:
        """Paths are relative to the project, with forward slashes."""
        files = {segment for path in paths for segment in path.split("/")}
        packages = {spelling for package in dependencies for spelling in (package, package.rpartition("/")[2])}
        return cls(
            name=squashed(name),
            name_words=frozenset(parts(name)),
            files=frozenset(map(str.lower, files)),
            stems=frozenset(squashed(file.partition(".")[0]) for file in files) - {""},
            path_words=frozenset(parts(" ".join(files))),
            dependencies=frozenset(map(squashed, packages)) - {""},
            dependency_words=frozenset(parts(" ".join(packages))),
        )
