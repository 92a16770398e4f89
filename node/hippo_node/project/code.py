"""A project's code, as it is in the work tree or was at a commit: its files, definitions and renames."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hippo_engine.git import git
from hippo_node.project import tree
from hippo_node.project.renames import Renames
from hippo_node.project.symbols import MAX_SOURCE_BYTES, declared_in, defined_in, is_program, member_at_start

MAX_RENAMES = 10  # of one file, one after another
NAMES_A_SEARCH = 200
OPENING_LINES = 2
MAX_READ_WHOLE = 10  # files for one symbol, where a line alone does not show whether it is a definition
_LEFT_OUT = re.compile(r"(?:^|\0)(?:S \d++|. 160000) [^\t]++\t([^\0]++)")  # by a sparse checkout, or a submodule
_BUILT = re.compile(r"(?:^|/)dist/|^(?:build|out|target)/|\.min\.js$")  # committed output repeats the source, or lags


class Code:
    """It keeps what it has read, so it is for one job and not for long."""

    def __init__(self, checkout: Path, commit: str = "") -> None:
        self.checkout = checkout
        self._commit = commit
        self._texts: dict[str, str] = {}
        self._defined: dict[str, set[str]] = {}
        self._definers: dict[str, list[str]] = {}
        self.renames = Renames(checkout)

    @cached_property
    def files(self) -> list[str]:
        if self._commit:
            listed = self._git("ls-tree", "-r", "-z", "--name-only", self._commit).split("\0")[:-1]
            return list(filter(tree.is_own, listed))
        return list(tree.list_files(self.checkout).paths)

    def exists(self, path: str) -> bool:
        if self._commit:
            return path in self._by_name.get(path.rpartition("/")[2], ()) or self._is_vendored(path)
        return os.path.lexists(self.checkout / path)

    def is_left_out(self, path: str) -> bool:
        """Whether git has a path that is not checked out: outside a sparse checkout, or in an empty submodule."""
        with suppress(OSError):
            if (full := self.checkout / path).is_file() or any(full.iterdir()):
                return False
        return any(f"{path}/".startswith(f"{each}/") or each.startswith(f"{path}/") for each in self._left_out)

    def will_be_in_clones(self, path: str) -> bool:
        """Whether git tracks a file or folder, or it is a new program file, which will be committed in its turn."""
        if self._commit or is_program(path):
            return True
        if (self.checkout / path).is_dir():
            return any(file.startswith(f"{path}/") and file not in self.renames.untracked for file in self.files)
        return path not in self.renames.untracked

    def ending_with(self, end: str) -> list[str]:
        """Find the files and folders whose path ends with these whole names. Vendored code needs its whole path."""
        if self._is_vendored(end) and self.exists(end):
            return [end]
        found = self._by_name.get(end.rpartition("/")[2], ())
        return [path for path in found if f"/{path}".endswith(f"/{end}") and self.exists(path)]

    def text(self, path: str, limit: int = MAX_SOURCE_BYTES) -> str:
        """Return the start of a file, or "" if it cannot be read."""
        if path not in self._texts:
            self._texts[path] = self._read(path, limit)
        return self._texts[path]

    def defined(self, path: str) -> set[str]:
        if path not in self._defined:
            self._defined[path] = declared_in(path, self.text(path))
        return self._defined[path]

    def opening(self, path: str, symbol: str) -> list[str]:
        """Return the first lines of a definition, by which it is known in another file."""
        lines = list(filter(str.strip, self.text(path).splitlines()))
        starts = (at for at, line in enumerate(lines) if symbol in line and symbol in defined_in(path, line[:400]))
        return next(([line.strip() for line in lines[at : at + OPENING_LINES]] for at in starts), [])

    def definers(self, symbol: str) -> list[str]:
        """Find the files that define a symbol."""
        self.look_for([symbol])
        return self._definers[symbol]

    def look_for(self, symbols: Iterable[str]) -> None:
        """Search for many symbols at once, so that `definers` need not search for each."""
        new = [symbol for symbol in dict.fromkeys(symbols) if symbol not in self._definers]
        for start in range(0, len(new), NAMES_A_SEARCH):
            wanted = {symbol: dict[str, None]() for symbol in new[start : start + NAMES_A_SEARCH]}
            perhaps = defaultdict[str, dict[str, None]](dict)
            for line in self._grep(wanted).split("\n"):
                path, _, text = line.removeprefix(f"{self._commit}:").partition("\0")
                for symbol in defined_in(path, text[:400]) & wanted.keys():
                    wanted[symbol][path] = None
                if (symbol := member_at_start(path, text[:400])) in wanted and _is_source(path):
                    perhaps[symbol][path] = None
            for symbol, paths in perhaps.items():
                wanted[symbol] |= {path: None for path in [*paths][:MAX_READ_WHOLE] if symbol in self.defined(path)}
            self._definers |= {symbol: [*filter(_is_source, paths)] for symbol, paths in wanted.items()}

    def renamed(self, path: str) -> str | None:
        """Follow a file or folder that is gone to where it is now."""
        for _ in range(MAX_RENAMES):
            if not (moved := self.renames.successor(path)):
                return None
            if self.exists(path := moved) or self.is_left_out(path):
                return path
        return None

    def when_it_had(self, path: str, symbol: str) -> "Code | None":
        """Return the code at the last commit where a file had a symbol, if git knows of one."""
        if symbol in (head := Code(self.checkout, "HEAD")).defined(path):
            return head
        last = self._git("log", "-1", "--format=%H", "--no-textconv", f"-S{symbol}", "--", f":(literal){path}").strip()
        return Code(self.checkout, f"{last}^") if last else None

    @cached_property
    def _left_out(self) -> list[str]:
        listed = _LEFT_OUT.findall(self._git("ls-files", "-z", "-t", "--stage"))
        return [path for path in listed if not os.path.lexists(self.checkout / path / ".git")]

    @cached_property
    def _by_name(self) -> dict[str, dict[str, None]]:
        found = defaultdict[str, dict[str, None]](dict)
        for file in self.files:
            path = file
            while path and path not in (same := found[path.rpartition("/")[2]]):
                same[path] = None
                path = path.rpartition("/")[0]
        return found

    def _is_vendored(self, path: str) -> bool:
        """Whether it is other people's code that has been committed here."""
        where = f"{self._commit or 'HEAD'}:./{path}"
        return not tree.is_own(path) and git(self.checkout, "cat-file", "-e", where) is not None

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
