"""What the changed files of a commit retire: dependencies, modules and folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from hippo_node.history.trees import Trees
from hippo_node.profile.manifests import is_manifest

MODULE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|rs|go|rb|java|kt|scala|cs|swift|[ch](pp)?|cc|php|exs?|dart|lua|sh|proto|tf"
    r"|toml|ya?ml|json|ini|cfg)$"
)
# What lies in these folders is sample data or somebody else's code, which nobody keeps notes about.
FOREIGN = re.compile(r"(^|/)(vendor|node_modules|third_party|fixtures|testdata|_*snapshots_*)/")


@dataclass(frozen=True)
class Change:
    """One changed file. The blob of a file that does not exist is all zeros."""

    old_path: str
    new_path: str
    old_blob: str
    new_blob: str


def removed_dependencies(changes: Sequence[Change], trees: Trees) -> tuple[str, ...]:
    """Those that left a manifest, went to no other, and are in none today.

    A deleted manifest removes nothing: its contents often go to a format that is not read here.
    """
    manifests = [change for change in changes if is_manifest(change.new_path) and not FOREIGN.search(change.new_path)]
    removed: set[str] = set()
    kept: set[str] = set()
    for change in manifests:
        before = trees.declared(change.old_path, change.old_blob)
        after = trees.declared(change.new_path, change.new_blob)
        kept |= after or set()
        if before and after is not None:
            removed |= before - after
    return tuple(sorted(name for name in removed - kept if name not in trees.current_dependencies))


def moved_paths(changes: Sequence[Change], commit: str, trees: Trees) -> tuple[tuple[str, str], ...]:
    """Old and new paths: one pair for a folder that moved whole, and one for each module that moved alone."""
    is_gone = cache(lambda path: trees.is_gone(path, commit))
    destinations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for change in changes:
        path = change.old_path
        if path != change.new_path and MODULE.search(path) and not FOREIGN.search(path):
            for old, new in _possible_moves(change):
                if is_gone(old.rstrip("/")):
                    destinations[old][new] += 1
                    break
    return tuple(
        (old, places.most_common(1)[0][0])
        for old, places in destinations.items()
        if not any(f"{folder}" in destinations or f"{folder}/" in destinations for folder in PurePosixPath(old).parents)
    )


def _possible_moves(change: Change) -> Iterator[tuple[str, str]]:
    """The moves that would explain a rename, from the widest folder down to the file itself."""
    old, new = change.old_path.split("/"), change.new_path.split("/")
    for depth in range(min(len(old), len(new)) - 1, 0, -1):
        if old[-depth:] == new[-depth:]:
            yield _folder(old[:-depth]), _folder(new[:-depth])
    yield change.old_path, change.new_path


def _folder(parts: list[str]) -> str:
    """A top-level folder keeps a slash, or it would read as a word."""
    return "/".join(parts) if len(parts) > 1 else f"{parts[0]}/"
