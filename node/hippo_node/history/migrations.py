"""The named things that a commit replaces or removes."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from hippo_node.history.commits import Commit
from hippo_node.history.message import parse_message
from hippo_node.history.replacements import replacements_in

SOURCE_FOLDERS = ("src", "lib")


@dataclass(frozen=True)
class Migration:
    old: str
    new: str  # "" when the old thing was only removed

    @property
    def search_terms(self) -> tuple[str, ...]:
        """A memory that this migration outdates holds at least one of these, as a phrase."""
        kept = spellings(self.new)
        return tuple(name for name in spellings(self.old) if name == self.old or name not in kept)


def migrations_of(commit: Commit) -> list[Migration]:
    """One for each old name: what the message says, and then what the changed files show."""
    removed = [(name, "") for name in commit.removed_dependencies]
    found: dict[str, Migration] = {}
    for old, new in (*replacements_in(parse_message(commit.message)), *commit.moved_paths, *removed):
        found.setdefault(old.lower().rstrip("/"), Migration(old, new))
    return list(found.values())


def spellings(name: str) -> tuple[str, ...]:
    """The name, and the other ways in which notes refer to a package or a module."""
    path = PurePosixPath(name)
    others = []
    if re.fullmatch(r"\w+(-\w+)+", name):
        others.append(name.replace("-", "_"))  # as Python and Rust import it
    elif len(path.parts) > 1 and not name.startswith("@"):
        parts = path.parts[1:] if path.parts[0] in SOURCE_FOLDERS else path.parts
        if len(parts) > 1 and path.suffix in ("", ".py"):
            others.append(".".join(parts).removesuffix(".py"))
        if path.suffix:
            others.append("/".join(path.parts[-2:]))
    return tuple(dict.fromkeys([name, *others]))
