"""Edits to the user's files, gathered first so that they can be listed, and made only if all are possible."""

import codecs
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.places import IS_POSIX
from hippo_engine.local.text import decode
from hippo_hosts.editing.settings_file import SettingsFile
from hippo_hosts.payloads import Json, MisshapenError
from hippo_proto.errors import InvalidInputError, LimitError, RefusedError, StoreError, UnavailableError

LEDGER_FILE = "installed.json"

MAX_FILE_MIB = 16
_BOM = "\ufeff"


@dataclass
class Ledger:
    """What an uninstall needs to know, and cannot read from the user's files."""

    # Uninstalling removes whatever it leaves empty, but for these folders, files and "file#/key" sections,
    # which were there and empty before. A file maps to the text that it had.
    was_empty: dict[str, str] = field(default_factory=dict)
    checkouts: list[str] = field(default_factory=list)  # the projects and worktrees that we wrote in
    profiles: dict[str, list[dict[str, str]]] = field(default_factory=dict)  # by host, as `Host.profile` gave them

    @classmethod
    def load(cls, home: Path) -> "Ledger":
        try:
            return cls(**json.loads((home / LEDGER_FILE).read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            raise StoreError(f"{home / LEDGER_FILE} is damaged. Delete it, and try again.") from None

    def has_empty_section(self, path: Path) -> bool:
        return any(place.startswith(f"{path}#") for place in self.was_empty)

    def save(self, home: Path) -> None:
        if self != self.load(home):
            with atomic_file(private_folder(home) / LEDGER_FILE) as file:
                file.write(json.dumps(asdict(self), indent=2).encode())


class Change(NamedTuple):
    action: str  # "create", "edit" or "remove"
    path: str
    what: str


@dataclass
class _File:
    found: bytes | None
    text: str | None = None  # with "\n" for `newline`; None if there is to be no file
    encoding: str = "utf_8"
    bom: str = ""
    newline: str = "\n"
    reasons: list[str] = field(default_factory=list)

    def content(self) -> bytes | None:
        return None if self.text is None else (self.bom + self.text.replace("\n", self.newline)).encode(self.encoding)


class Draft:
    """A file keeps its encoding, line ends and permissions, and a link stays a link.

    With `project`, no file outside that folder is touched, since a clone can bring links that point anywhere.
    """

    def __init__(self, ledger: Ledger, project: Path | None = None) -> None:
        self.ledger = ledger
        self.project = project
        self._files: dict[Path, _File] = {}

    def read(self, path: Path) -> str | None:
        return self._open(path).text

    def write(self, path: Path, text: str | None, what: str) -> None:
        """Plan a file's new text, or with None its removal."""
        file = self._open(path)
        if text == file.text:
            return
        if self.project and not _real(path).is_relative_to(self.project):
            raise RefusedError(f"{path} is a link out of the project, so it was left as it is.")
        for place in (path, _nearest_folder(_real(path))):
            if place.exists() and not (place.stat().st_mode & stat.S_IWUSR and os.access(place, os.W_OK)):
                raise RefusedError(f"{place} is read-only, so it was left as it is. Make it writable, and try again.")
        file.text = text
        if what not in file.reasons:
            file.reasons.append(what)
        try:
            file.content()
        except UnicodeEncodeError:
            raise InvalidInputError(f"{path} cannot hold hippo's path in its encoding. Save it as UTF-8.") from None

    @contextmanager
    def editing(self, path: Path, dialect: str, what: str) -> Iterator[Json]:
        """Yield a settings file as a dictionary, and write back what was changed in it."""
        file = SettingsFile(path, self.read(path), dialect)
        try:
            yield file.settings
        except MisshapenError as error:
            raise InvalidInputError(f"In {path}, {error}. It was left as it is: correct it, and try again.") from None
        self.write(path, file.new_text(self.ledger.was_empty), what)

    def changes(self) -> list[Change]:
        return [
            Change(
                "remove" if file.text is None else "create" if file.found is None else "edit",
                str(path),
                ", ".join(file.reasons),
            )
            for path, file in self._changed().items()
        ]

    def apply(self) -> None:
        changed = self._changed()
        for path, file in changed.items():
            if _bytes_of(path) != file.found:
                raise UnavailableError(f"{path} changed just now, so it was left as it is. Try again.")
        for path, file in changed.items():
            if (content := file.content()) is None:
                self._remove(path)
            else:
                self._store(path, content)

    def _changed(self) -> dict[Path, _File]:
        return {path: file for path, file in self._files.items() if file.reasons and file.content() != file.found}

    def _open(self, path: Path) -> _File:
        real = _real(path)
        if real not in self._files:
            self._files[real] = _decoded(_bytes_of(real), path)
        return self._files[real]

    def _store(self, path: Path, content: bytes) -> None:
        nearest = _nearest_folder(path)
        if not any(nearest.iterdir()):
            self.ledger.was_empty[str(nearest)] = ""
        path.parent.mkdir(parents=True, exist_ok=True)
        former = path.stat() if path.exists() else None
        with atomic_file(path) as file:
            file.write(content)
            if former and IS_POSIX:
                os.fchmod(file.fileno(), stat.S_IMODE(former.st_mode))
                if os.geteuid() == 0:  # under sudo, the file stays its owner's
                    os.fchown(file.fileno(), former.st_uid, former.st_gid)

    def _remove(self, path: Path) -> None:
        path.unlink()
        for folder in path.parents:
            is_needed = folder in (self.project, _real(Path.home())) or any(folder.iterdir())
            if is_needed or self.ledger.was_empty.pop(str(folder), None) is not None:
                return
            folder.rmdir()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError on a loop of links


def _nearest_folder(path: Path) -> Path:
    folder = next(folder for folder in path.parents if folder.exists())
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} should be a folder. Move it away, and try again.")
    return folder


def _bytes_of(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise InvalidInputError(f"{path} is not a regular file. Move it away, and try again.")
    if path.stat().st_size > MAX_FILE_MIB * 1024**2:
        raise LimitError(f"{path} is over the limit of {MAX_FILE_MIB} MiB, so it was left as it is.")
    return path.read_bytes()


def _decoded(data: bytes | None, path: Path) -> _File:
    if data is None:
        return _File(None)
    encoding = codecs.lookup(decode(data).encoding).name
    if encoding in ("utf-16", "utf-32"):  # these codecs would write this machine's byte order, not the file's
        encoding += "_le" if data[0] == 0xFF else "_be"
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InvalidInputError(f"{path} is cut off, so it was left as it is. Save it as UTF-8.") from None
    ends = set(re.findall(r"\r\n|\r|\n", text))
    newline = ends.pop() if len(ends) == 1 else "\n"
    bom = _BOM if text.startswith(_BOM) else ""
    return _File(data, text.removeprefix(bom).replace(newline, "\n"), encoding, bom, newline)
