"""What a commit did to a project's files and dependencies, read from git's objects."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path, PurePosixPath
from subprocess import Popen

from hippo_engine.git import git
from hippo_node.project.manifests import MAX_MANIFEST_BYTES, ManifestError, is_manifest, parse

# A runner or an image that leaves one of these files says little about what the project uses.
DEPLOYMENT = ("github-actions", "docker", "helm", "terraform")
MAX_NAME_CHARACTERS = 256
UNDECODED = "\ufffd"
GO_MAJOR_VERSION = re.compile(r"[/.]v\d+$")

MODULE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|rs|go|rb|java|kt|scala|cs|swift|[ch](pp)?|cc|php|exs?|dart|lua|sh|proto|tf"
    r"|toml|ya?ml|json|ini|cfg)$"
)
# What lies in these folders is sample data or somebody else's code, which nobody keeps notes about.
FOREIGN = re.compile(r"(^|/)(vendor|node_modules|third_party|fixtures|testdata|_*snapshots_*)/")


class Trees:
    def __init__(self, checkout: Path, prefix: str, tip: str, objects: Popen[bytes]) -> None:
        self._checkout = checkout
        self._prefix = prefix
        self._tip = tip
        self._objects = objects
        # One commit's new manifest is the old one of the next commit to change it.
        self.declared = lru_cache(maxsize=256)(self._declared)

    def is_gone(self, path: str, commit: str) -> bool:
        """Whether the path is absent after the commit, and has not come back since."""
        names = [f"{at}:{self._prefix}{path}" for at in (commit, self._tip)]
        can_ask = names[0].isprintable() and UNDECODED not in path  # git would not find a path that was garbled
        return can_ask and all(self._read(name)[0] == "missing" for name in names)

    @cached_property
    def current_dependencies(self) -> frozenset[str]:
        """What any manifest of the project declares today."""
        names: set[str] = set()
        for entry in (git(self._checkout, "ls-tree", "-r", "-z", self._tip) or "").split("\0"):
            summary, _, path = entry.partition("\t")
            if is_manifest(path):
                names |= self.declared(path, summary.split()[-1]) or set()
        return frozenset(names)

    def _declared(self, path: str, blob: str) -> frozenset[str] | None:
        """The dependencies in one version of a manifest, or None if that cannot be read."""
        if not is_manifest(path):  # the old name of a file that was renamed to a manifest
            return None
        kind, content = self._read(blob)
        if kind != "blob":
            return None
        try:
            manifest = parse(path, content)
        except ManifestError:  # a broken file must not look as if it were emptied
            return None
        if manifest.ecosystem in DEPLOYMENT:
            return None
        names = (_common_name(name, manifest.ecosystem) for name in manifest.dependencies)
        return frozenset(name for name in names if 0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable())

    def _read(self, name: str) -> tuple[str, bytes]:
        """An object's kind and its content, cut just past the largest manifest. The kind is "" if git gave up."""
        requests, replies = self._objects.stdin, self._objects.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(f"{name}\n".encode())
            requests.flush()
        header = replies.readline().decode(errors="replace").split() or [""]
        if not header[-1].isdigit():
            return header[-1], b""
        _, kind, size = header
        content = replies.read(min(int(size), MAX_MANIFEST_BYTES + 1))
        unread = int(size) + len("\n") - len(content)
        while unread and (skipped := replies.read(min(unread, MAX_MANIFEST_BYTES))):
            unread -= len(skipped)
        return kind, content


def _common_name(dependency: str, ecosystem: str) -> str:
    """Return a dependency's name without a Java artifact's group, or a Go module's major version, since raising that is
    only a bump.
    """
    if ecosystem == "java":
        dependency = re.split("[/:]", dependency)[-1]
    return GO_MAJOR_VERSION.sub("", dependency).lower()


@dataclass(frozen=True)
class Change:
    """One changed file. The blob of a file that does not exist is all zeros."""

    old_path: str
    new_path: str
    old_blob: str
    new_blob: str


def removed_dependencies(changes: Sequence[Change], trees: Trees) -> tuple[str, ...]:
    """Return the dependencies that left a manifest, went to no other, and are in none today.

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
    """Return old and new paths: one pair for a folder that moved whole, and one for each module that moved alone."""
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
