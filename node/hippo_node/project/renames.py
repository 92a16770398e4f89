"""Where a file or folder that is gone from a checkout went."""

import posixpath
from collections import Counter
from collections.abc import KeysView
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hippo_engine.git import git
from hippo_node.project import tree

# How alike two files must be, by how many commits before the deletion the new one may have come.
LIKENESS = (50, 80, 80, 80)
MAX_UNTRACKED = 50  # that are compared with one file
COMPARED_BYTES = 64 * 1024


class _Change(NamedTuple):
    renamed: dict[str, str]
    added: list[str]


class Renames:
    """It keeps what git has said, so it is for one job. A commit of "" stands for the work tree."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._deletions: dict[str, str | None] = {}
        self._changes: dict[tuple[str, int], _Change] = {}

    @cached_property
    def untracked(self) -> KeysView[str]:
        return dict.fromkeys(self._git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]).keys()

    def successor(self, path: str) -> str | None:
        """Return the next name that a file or folder had."""
        if moved := _moved(self._change("", 0).renamed, path):
            return moved
        commit = self._deleted_in(path)
        if commit is None:
            return None
        for back in range(len(LIKENESS)):
            if moved := _moved(self._change(commit, back).renamed, path):
                return moved
        return self._moved_by_hand(path, _before(commit, 0)) or self._ported(path, commit)

    def can_follow(self, path: str) -> bool:
        """Whether git has the history that would show a rename. A shallow or partial clone may not."""
        if not self._is_incomplete:
            return True
        commit = self._deleted_in(path)
        return commit is not None and self._has(_before(commit, 0), path)

    def _deleted_in(self, path: str) -> str | None:
        if path not in self._deletions:
            last = ("log", "-1", "--format=%H", "--", f":(literal){path}")
            self._deletions[path] = "" if self._has("HEAD", path) else self._git(*last).strip() or None
        return self._deletions[path]

    def _moved_by_hand(self, path: str, before: str) -> str | None:
        """Look among the untracked files, since git sees no rename until the new file is added."""
        if not self.untracked:
            return None
        listed = self._git("ls-tree", "-r", "-z", "--name-only", before, "--", path).split("\0")[:-1]
        return _moved({old: new for old in listed[:3] if (new := self._untracked_copy(old, before))}, path)

    def _untracked_copy(self, old: str, before: str) -> str | None:
        name, ending = posixpath.basename(old), posixpath.splitext(old)[1]
        if len(namesakes := [new for new in self.untracked if posixpath.basename(new) == name]) == 1:
            return namesakes[0]
        others = namesakes or [new for new in self.untracked if posixpath.splitext(new)[1] == ending]
        nearest = sorted(others, key=lambda new: -len(posixpath.commonprefix([old, new])))[:MAX_UNTRACKED]
        was = _lines(self._git("cat-file", "blob", f"{before}:./{old}")[:COMPARED_BYTES]) if nearest else Counter()
        likeness = {}
        for new in nearest:
            with suppress(OSError):
                now = _lines(tree.read(self._checkout, new, COMPARED_BYTES).decode(errors="replace"))
                likeness[new] = 100 * (was & now).total() / max(was.total(), now.total(), 1)
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= LIKENESS[0] else None

    def _ported(self, path: str, commit: str) -> str | None:
        """Find a new file of the same name with another ending, or as a package. No line need be as it was."""
        added = [*self._change(commit, 0).added, *self._change(commit, 1).added, *self.untracked]
        stem, ending = posixpath.splitext(path)
        stems = (stem, *(f"{stem}/{name}" for name in ("__init__", "index", "mod")))
        ports = (new for new in added if new != path and posixpath.splitext(new)[0] in stems)
        return next(ports, None) if ending else None

    def _change(self, commit: str, back: int) -> _Change:
        """Return what a commit did, together with this many commits before it."""
        if (commit, back) not in self._changes:
            options = (f"-M{LIKENESS[back]}%", "-z", "--name-status", "--diff-filter=AR", "--relative")
            words = iter(self._git("diff", *options, _before(commit, back), *filter(None, [commit]), "--").split("\0"))
            change = self._changes[commit, back] = _Change({}, [])
            for status, path in zip(words, words, strict=False):
                if status == "A":
                    change.added.append(path)
                else:
                    change.renamed[path] = next(words)
        return self._changes[commit, back]

    @cached_property
    def _is_incomplete(self) -> bool:
        is_shallow = self._git("rev-parse", "--is-shallow-repository").strip() == "true"
        return is_shallow or bool(self._git("config", "--get-regexp", r"^remote\..*\.promisor$"))

    def _has(self, commit: str, path: str) -> bool:
        return git(self._checkout, "cat-file", "-e", f"{commit}:./{path}") is not None

    def _git(self, *args: str) -> str:
        return git(self._checkout, *args) or ""


def _before(commit: str, back: int) -> str:
    return f"{commit}~{back + 1}" if commit else f"HEAD~{back}"


def _moved(renamed: dict[str, str], path: str) -> str | None:
    """Return where these renames put a file, or most files of a folder."""
    inside = ((old[len(path) :], new) for old, new in renamed.items() if old.startswith(f"{path}/"))
    folders = [new.removesuffix(rest) for rest, new in inside if new.endswith(rest)]
    return renamed.get(path) or max(sorted(set(folders)), key=folders.count, default=None)


def _lines(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, text.splitlines())))
