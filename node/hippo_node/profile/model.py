"""What is known about a project at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hippo_node.profile.names import NameIndex
from hippo_node.profile.spelling import key, pieces
from hippo_peer.transfer import Surroundings


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    paths: Sequence[str] = field(repr=False)
    ecosystems: Mapping[str, str]  # each dependency, and the technology whose manifest lists it
    stack: frozenset[str]
    warnings: tuple[str, ...]
    complete: bool  # if false, some private names are unknown, so nothing may leave
    names: NameIndex = field(repr=False)

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings.of(self.name, self.paths, self.ecosystems)

    @cached_property
    def borrowed(self) -> frozenset[str]:
        """The keys of other people's names that the project repeats in its own: its dependencies and their parts.

        Container images lend nothing, since a team's own are listed just like public ones.
        """
        packages = (name for name, ecosystem in self.ecosystems.items() if ecosystem != "docker")
        parts = (part for name in packages for part in (name, *name.split("/"), *pieces(name)))
        return frozenset(map(key, parts))
