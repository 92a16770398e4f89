"""A project's code, as it is in the work tree or was at a commit: its files, definitions and renames."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from hippo_engine.git import git
from hippo_node.project import tree
from hippo_node.project.symbols import MAX_SOURCE_BYTES, defined_in

MAX_RENAMES = 10  # of one file, one after another
NAMES_A_SEARCH = 200
_BUILT = re.compile(r"(?:^|/)dist/|^(?:build|out|target)/|\.min\.js$")  # committed output repeats the source, or lags


class Code:
    """It keeps what it has read, so it is for one job and not for long."""

    def __init__(self, checkout: Path, commit: str = "") -> None:
        self.checkout = checkout
        self._commit = commit
        self._texts: dict[str, str] = {}
        self._defined: dict[str, set[str]] = {}
        self._definers: dict[str, list[str]] = {}
        self._renames: dict[str, dict[str, str]] = {}

    @cached_property
    def files(self) -> list[str]:
        if self._commit:
            return self._git("ls-tree", "-r", "-z", "--name-only", self._commit).split("\0")[:-1]
        return list(tree.list_files(self.checkout).paths)

    def exists(self, path: str) -> bool:
        if self._commit:
            return path in self._by_name.get(path.rpartition("/")[2], ())
        return os.path.lexists(self.checkout / path)

    def ending_with(self, end: str) -> list[str]:
        """Find the files and folders whose path ends with these whole names."""
        found = self._by_name.get(end.rpartition("/")[2], ())
        return [path for path in found if f"/{path}".endswith(f"/{end}") and self.exists(path)]

    def text(self, path: str, limit: int = MAX_SOURCE_BYTES) -> str:
        """Return the start of a file, or "" if it cannot be read."""
        if path not in self._texts:
            self._texts[path] = self._read(path, limit)
        return self._texts[path]

    def defined(self, path: str) -> set[str]:
        if path not in self._defined:
            self._defined[path] = defined_in(path, self.text(path))
        return self._defined[path]

    def definers(self, symbol: str) -> list[str]:
        """Find the files that define a symbol."""
        self.look_for([symbol])
        return self._definers[symbol]

    def look_for(self, symbols: Iterable[str]) -> None:
        """Search for many symbols at once, so that `definers` need not search for each."""
        new = [symbol for symbol in dict.fromkeys(symbols) if symbol not in self._definers]
        for start in range(0, len(new), NAMES_A_SEARCH):
            wanted = {symbol: dict[str, None]() for symbol in new[start : start + NAMES_A_SEARCH]}
            for line in self._grep(wanted).split("\n"):
                path, _, text = line.removeprefix(f"{self._commit}:").partition("\0")
                for symbol in defined_in(path, text[:400]) & wanted.keys():
                    wanted[symbol][path] = None
            self._definers |= {symbol: [*filter(_is_source, paths)] for symbol, paths in wanted.items()}

    def renamed(self, path: str) -> str | None:
        """Follow a file or folder that is gone to where it is now."""
        for _ in range(MAX_RENAMES):
            if not (moved := self._moved("", path) or self._moved_by_commit(path) or self._moved_by_hand(path)):
                return None
            if self.exists(path := moved):
                return path
        return None

    def when_it_had(self, path: str, symbol: str) -> "Code | None":
        """Return the code at the last commit where a file had a symbol, if git knows of one."""
        if symbol in (head := Code(self.checkout, "HEAD")).defined(path):
            return head
        last = self._git("log", "-1", "--format=%H", "--no-textconv", f"-S{symbol}", "--", f":(literal){path}").strip()
        return Code(self.checkout, f"{last}^") if last else None

    def _moved_by_commit(self, path: str) -> str | None:
        last = self._git("log", "-1", "--format=%H", "--", f":(literal){path}").strip()
        return self._moved(last, path) if last else None

    def _moved_by_hand(self, path: str) -> str | None:
        """Git sees no rename until the new file is added."""
        found = [each for each in self._untracked if each.rpartition("/")[2] == path.rpartition("/")[2]]
        return found[0] if len(found) == 1 and path in self.files else None

    def _moved(self, commit: str, path: str) -> str | None:
        """Where a commit, or with "" the uncommitted change, has moved a file, or the files of a folder."""
        if commit not in self._renames:
            between = (f"{commit}^", commit) if commit else ("HEAD",)
            options = ("-M", "-z", "--name-status", "--diff-filter=R", "--relative")
            words = self._git("diff", *options, *between, "--").split("\0")
            self._renames[commit] = dict(zip(words[1::3], words[2::3], strict=False))
        renames = self._renames[commit]
        inside = ((old[len(path) :], new) for old, new in renames.items() if old.startswith(f"{path}/"))
        folders = [new.removesuffix(rest) for rest, new in inside if new.endswith(rest)]
        return renames.get(path) or max(sorted(set(folders)), key=folders.count, default=None)

    @cached_property
    def _untracked(self) -> list[str]:
        return self._git("ls-files", "-z", "--others", "--exclude-standard").split("\0")

    @cached_property
    def _by_name(self) -> dict[str, dict[str, None]]:
        found = defaultdict[str, dict[str, None]](dict)
        for file in self.files:
            path = file
            while path and path not in (same := found[path.rpartition("/")[2]]):
                same[path] = None
                path = path.rpartition("/")[0]
        return found

    def _read(self, path: str, limit: int) -> str:
        if self._commit:
            return self._git("cat-file", "blob", f"{self._commit}:./{path}")[:limit]
        try:
            real = (self.checkout / path).resolve().relative_to(self.checkout.resolve())
            return tree.read(self.checkout, str(real), limit).decode(errors="replace")
        except (OSError, ValueError, RuntimeError):  # also a link that leads out of the project, or to itself
            return ""

    def _grep(self, symbols: Iterable[str]) -> str:
        words = [word for symbol in symbols for word in ("-e", symbol)]
        grep = ("grep", "--no-textconv", "--no-color", "--no-line-number", "--no-column", "--no-full-name", "-zIwF")
        if self._commit:
            return self._git(*grep, *words, self._commit, "--")
        is_in_git = any((folder / ".git").exists() for folder in (self.checkout, *self.checkout.parents))
        return self._git(*grep, "--untracked" if is_in_git else "--no-index", *words)

    def _git(self, *args: str) -> str:
        return git(self.checkout, *args) or ""


def _is_source(path: str) -> bool:
    return tree.is_own(path) and not _BUILT.search(path)
