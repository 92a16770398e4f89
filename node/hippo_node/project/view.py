"""Memories as one checkout sees them: which lesson files it has, and whether the code that they cite is there.

None of it is stored, so a branch or a worktree never leaves its mark on another.
"""

import re
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hippo_engine.git import git
from hippo_engine.local.places import head_files
from hippo_engine.local.stamps import Stamps, changed, stamp
from hippo_node.model import CHECKOUT, Memory
from hippo_node.project import pins
from hippo_node.project.citations import Citation, Finding, check, parse_citation
from hippo_node.project.code import Code
from hippo_node.project.manifests import package_of
from hippo_node.store import where
from hippo_proto.errors import InvalidInputError

DOUBT_SECONDS = 60  # code that was not found may turn up in any file, so it is looked for again
MAX_KEPT = 50_000
MAX_REASONS = 3


class _Checked(NamedTuple):
    finding: Finding
    stamps: Stamps  # of all that it rests on
    expires: float


class Checker:
    """Checks citations in one checkout, and keeps each answer until a file behind it changes."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self._top = str(checkout)
        self._head_files = head_files(self._top)
        self._lock = threading.Lock()
        self._checked: dict[str, _Checked] = {}
        self._ancestors: tuple[Stamps, dict[str, bool]] = {}, {}

    def head(self) -> Stamps:
        """Return stamps that change with each commit, pull and switch of branch."""
        return {path: stamp(self._top, path) for path in self._head_files}

    def check(self, cites: Iterable[str]) -> dict[str, _Checked]:
        code, now = Code(self.checkout), time.monotonic()
        with self._lock:
            if len(self._checked) > MAX_KEPT:
                self._checked = {}
            for cite in (cites := set(cites)):
                kept = self._checked.get(cite)
                if not kept or kept.expires < now or changed(self._top, kept.stamps):
                    self._checked[cite] = self._check(code, cite)
            return {cite: self._checked[cite] for cite in cites}

    def has_commit(self, commit: str) -> bool:
        """Whether a commit is in this checkout's history."""
        if (head := self.head()) != self._ancestors[0]:
            self._ancestors = head, {}
        known = self._ancestors[1]
        if commit not in known:
            known[commit] = git(self.checkout, "merge-base", "--is-ancestor", commit, "HEAD") is not None
        return known[commit]

    def _check(self, code: Code, cite: str) -> _Checked:
        try:
            cited = parse_citation(cite)
        except InvalidInputError:  # an import may bring anything
            return _Checked(Finding(None, f"{cite} is outside the project"), {}, float("inf"))
        is_pin = pins.parse_pin(cited.name) is not None
        paths = [cited.path, *(pins.files_behind(cited.path) if is_pin else ())]
        stamps, head = {path: stamp(self._top, path) for path in paths}, self.head()
        finding = check(code, cited)
        if finding.change or not stamps[cited.path]:
            stamps |= head | ({finding.now.path: stamp(self._top, finding.now.path)} if finding.now else {})
        return _Checked(finding, stamps, time.monotonic() + DOUBT_SECONDS if finding.change or is_pin else float("inf"))


@dataclass(frozen=True)
class View:
    checker: Checker
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by lesson key
    stamps: Stamps = field(default_factory=dict)  # of the lesson files
    folders: Sequence[str] = ()  # where lesson files may be written
    watched: Stamps = field(default_factory=dict)  # what the hook looks at before each tool
    elsewhere: Sequence[int] = ()  # the docs of lessons whose file only another checkout has
    problems: Sequence[str] = ()  # a sentence for each file that is skipped

    @property
    def checkout(self) -> Path:
        return self.checker.checkout

    @property
    def condition(self) -> where.Condition:
        return ~where.one_of("doc", self.elsewhere) if self.elsewhere else where.equal()

    def seen(self, memories: Sequence[Memory]) -> list[Memory]:
        """Return copies that are stale if their code is gone from here. They are for showing, never for saving."""
        checked = self.checker.check(cite for memory in memories for cite in memory.cites)
        return [self._seen(memory, checked) for memory in memories]

    def needs(self, memories: Sequence[Memory]) -> dict[str, Stamps]:
        """Return, by id, the stamps of all that must stay as it is for `seen` to say the same."""
        checked = self.checker.check(cite for memory in memories for cite in memory.cites)
        needs = {}
        for memory in memories:
            stamps = {path: self.stamps[path] for path in self.files.get(memory.lesson_key or "", ())}
            for cite in memory.cites:
                stamps |= checked[cite].stamps
            if stamps := stamps | (self.checker.head() if _is_commit(memory.invalidated_by) else {}):
                needs[memory.id] = stamps
        return needs

    def is_outdated_by_commit_elsewhere(self, memory: Memory) -> bool:
        return _is_commit(commit := memory.invalidated_by or "") and not self.checker.has_commit(commit)

    def _names_a_package(self, glob: str) -> bool:
        """Whether it is `web/` where that is a package. In .gitignore, it would be any folder of that name."""
        return bool(re.fullmatch(r"\w[\w.-]*/?", glob) and package_of(self.checkout, glob.rstrip("/")))

    def _seen(self, memory: Memory, checked: Mapping[str, _Checked]) -> Memory:
        if self.is_outdated_by_commit_elsewhere(memory):
            memory = memory.invalidated(None, None)
        if any(map(self._names_a_package, memory.paths)):
            memory = replace(memory, paths=tuple("/" * self._names_a_package(glob) + glob for glob in memory.paths))
        findings = {cite: checked[cite].finding for cite in memory.cites if checked[cite].finding.change}
        if not findings or memory.invalidated_by:
            return memory
        gone = [finding.change for finding in findings.values() if not finding.now]
        changes = list(dict.fromkeys(gone or (finding.change for finding in findings.values())))
        memory = memory.invalidated(CHECKOUT if gone else None, "; ".join(changes[:MAX_REASONS]))
        return replace(memory, paths=tuple(_followed(glob, findings) for glob in memory.paths))


def cited_paths(globs: Iterable[str]) -> list[Citation]:
    """Return the files and folders that these globs name outright."""
    found = []
    for glob in globs:
        with suppress(InvalidInputError):
            found += [] if re.search(r"[*?\[{:]", glob) else [parse_citation(glob)]
    return found


def _followed(glob: str, findings: Mapping[str, Finding]) -> str:
    """Return a lesson's path, or where that file or folder is now."""
    moved = findings.get(glob.removeprefix("./").strip("/"))
    return f"/{moved.now.path}" if moved and moved.now else glob


def _is_commit(by: str | None) -> bool:
    return bool(by and re.fullmatch("[0-9a-f]{40,64}", by))
