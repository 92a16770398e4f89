"""The named things that a commit replaces or removes."""

import re
from dataclasses import dataclass

from hippo_node.history.commits import Commit
from hippo_node.history.message import parse_message

PHRASE = re.compile(r"(?:(?:migrate|switch|move) from|replace|rename) (\S+) (?:to|with) (\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class Migration:
    old: str
    new: str  # "" when the old thing was only removed

    @property
    def search_terms(self) -> tuple[str, ...]:
        return (self.old,)


def migrations_of(commit: Commit) -> list[Migration]:
    stated = PHRASE.findall(parse_message(commit.message).subject)
    removed = [(name, "") for name in commit.removed_dependencies]
    return [Migration(old, new) for old, new in dict([*removed, *commit.moved_paths, *stated]).items()]
