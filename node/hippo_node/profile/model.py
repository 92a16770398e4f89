"""What is known about a project at one moment, and the file that keeps it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hippo_node.profile.names import NameIndex
from hippo_node.profile.spelling import key, pieces
from hippo_node.profile.vocabulary import vocabulary
from hippo_proto.files import atomic_file

FORMAT = 2  # raise it when the same files would give other names, so that saved profiles are built again
_CHECK_BYTES = 16


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    paths: Sequence[str] = field(repr=False)
    ecosystems: Mapping[str, str]  # each dependency, and the technology whose manifest lists it
    stack: frozenset[str]
    warnings: tuple[str, ...]
    complete: bool  # if false, some private names are unknown, so nothing may leave
    names: NameIndex = field(repr=False)
    scanned: NDArray[np.uint64] = field(repr=False)  # the stamps of the files whose names are in `names`

    @cached_property
    def dependencies(self) -> frozenset[str]:
        return frozenset(self.ecosystems)

    @cached_property
    def borrowed(self) -> frozenset[str]:
        """The keys of other people's names that the project repeats in its own: its dependencies and their parts.

        Container images lend nothing, since a team's own are listed just like public ones.
        """
        packages = (name for name, ecosystem in self.ecosystems.items() if ecosystem != "docker")
        parts = (part for name in packages for part in (name, *name.split("/"), *pieces(name)))
        return frozenset(map(key, parts))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the gate's verdicts could, and not with every edit."""
        facts = [FORMAT, vocabulary().edition, self.complete, sorted(self.ecosystems.items()), sorted(self.stack)]
        fingerprint = blake2b(json.dumps(facts).encode(), digest_size=16)
        fingerprint.update(self.names.entries.data)
        return fingerprint.hexdigest()

    def save(self, path: Path) -> None:
        """One line of JSON, the two arrays, and a checksum: a damaged index would let names through."""
        facts = {
            "edition": [FORMAT, vocabulary().edition],
            "name": self.name,
            "paths": self.paths,
            "ecosystems": self.ecosystems,
            "stack": sorted(self.stack),
            "warnings": self.warnings,
            "complete": self.complete,
            "scanned": len(self.scanned),
        }
        check = blake2b(digest_size=_CHECK_BYTES)
        with atomic_file(path, durable=False) as file:
            for part in (json.dumps(facts).encode(), b"\n", self.scanned.data, self.names.entries.data):
                check.update(part)
                file.write(part)
            file.write(check.digest())

    @classmethod
    def load(cls, path: Path) -> tuple[Self, bool] | None:
        """The saved profile and whether this edition made it, or None if it is missing or damaged."""
        try:
            with path.open("rb") as file:
                header = file.readline()
                body = memoryview(file.read(os.fstat(file.fileno()).st_size - len(header)))
        except OSError:
            return None
        check = blake2b(header, digest_size=_CHECK_BYTES)
        check.update(body[:-_CHECK_BYTES])
        if check.digest() != body[-_CHECK_BYTES:]:
            return None
        facts, numbers = json.loads(header), np.frombuffer(body[:-_CHECK_BYTES], np.uint64)
        profile = cls(
            name=facts["name"],
            paths=tuple(facts["paths"]),
            ecosystems=facts["ecosystems"],
            stack=frozenset(facts["stack"]),
            warnings=tuple(facts["warnings"]),
            complete=facts["complete"],
            names=NameIndex(numbers[facts["scanned"] :]),
            scanned=numbers[: facts["scanned"]],
        )
        return profile, facts["edition"] == [FORMAT, vocabulary().edition]
