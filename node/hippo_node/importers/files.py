"""A user's files, on disk or in archives: finding them, opening them, and telling what they are."""

import io
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from hippo_engine.local.text import printable
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_IMPORT_BYTES

ZIP, SQLITE = "a ZIP archive", "a SQLite database"
_SIGNATURES = {
    rb"PK(\x03\x04|\x05\x06)": ZIP,
    rb"SQLite format 3": SQLITE,
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf|\xd0\xcf\x11\xe0": "a Word or Excel document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]": "a non-ZIP archive",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)": "a web page",
}

MAX_UNPACKED_BYTES = 16 * 1024**3
MAX_RATIO = 500
ANY_RATIO_BYTES = 16 * 1024**2
MAX_NESTING = 3
MAX_LISTING_BYTES = 32 * 1024**2  # about 300,000 names

_ENTRY_BYTES = 46  # in a listing, besides the name
_MAIN_FILE = re.compile(r"(conversations(-\d+)?|channels)\.json")
PART_OF_EXPORT = re.compile(r"(conversations|memories|projects)-\d+( ?\(\d+\))?\.zip")
_HIDDEN_BUT_READ = (".claude", ".cursor", ".github")
_NOT_THE_USERS = ("node_modules", "site-packages", "vendor", "venv", "__pycache__")
_MADE_BY_SYSTEMS = ("__MACOSX", "$RECYCLE.BIN", "#recycle", "@eaDir")


@dataclass(frozen=True)
class File:
    top: Path  # the folder that was given, or that holds what was given
    path: PurePosixPath  # from there, and on through any archives
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path, top: Path | None = None) -> "File":
        top = top or path.parent
        return cls(top, PurePosixPath(path.relative_to(top)), path.stat().st_size, lambda: path.open("rb"))

    @property
    def location(self) -> Path:
        return self.top / self.path

    @property
    def name(self) -> str:
        return self.path.name.lower()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def __str__(self) -> str:
        return printable(str(self.path))

    def signature(self) -> str | None:
        """What it is, if its first bytes show that it is not plain text."""
        with self.binary() as stream:
            head = stream.read(512)
        return next((kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, head)), None)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if self.size > MAX_IMPORT_BYTES:
            raise LimitError(f"{self} is over the limit of {MAX_IMPORT_BYTES // 1024**3} GiB. Split it.")
        try:
            with self.open() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
            raise InvalidInputError(f"{self} is damaged in its archive. Download the archive again.") from None
        except OSError as error:
            raise InvalidInputError(f"{self} cannot be read ({error.strerror}). Check it, and try again.") from None


def wrong_kind(what: object, kind: str, expected: str) -> InvalidInputError:
    return InvalidInputError(f"{what} looks like {kind}, not {expected}. `hippo import --help` lists what it reads.")


def files_of(path: Path, scratch: Path, cleanup: ExitStack) -> list[File]:
    """List the files of a path, a folder or an archive.

    They can be read until `cleanup` closes their archives. `scratch` is a private folder for temporary files.
    """
    if path.is_dir():
        found = list(_walk(path))
        archives = [file for file in found if PART_OF_EXPORT.fullmatch(file.name)]
    else:
        found = [File.at(path)]
        archives = found if found[0].signature() == ZIP else []
    return unpacked(path, found, archives, scratch, cleanup)


def unpacked(path: Path, found: list[File], archives: list[File], scratch: Path, cleanup: ExitStack) -> list[File]:
    """The files that were found for a path, with the archives among them replaced by their members."""
    unpacker = _Unpacker(printable(path.name), scratch, cleanup, sum(file.size for file in archives))
    inside = [member for file in archives for member in unpacker.members(file, depth=1)]
    return sorted([*(file for file in found if file not in archives), *inside], key=lambda file: file.path)


def _is_wanted(folder: str) -> bool:
    return folder in _HIDDEN_BUT_READ or not (folder.startswith(".") or folder in _NOT_THE_USERS + _MADE_BY_SYSTEMS)


def _walk(top: Path) -> Iterator[File]:
    for folder, folders, names in os.walk(top):
        folders[:] = filter(_is_wanted, folders)
        for name in names:
            path = Path(folder, name)
            # A link in a cloned repository could lead to any of the user's files.
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(top.resolve())):
                yield File.at(path, top)


class _Unpacker:
    """Keeps the limits over all the archives of one import, since nested ones multiply."""

    def __init__(self, name: str, scratch: Path, cleanup: ExitStack, packed: int) -> None:
        self._name = name
        self._scratch = scratch
        self._cleanup = cleanup
        self._packed = packed
        self._unpacked = 0
        self._listed = 0

    def members(self, file: File, depth: int) -> Iterator[File]:
        if depth > MAX_NESTING:
            raise self._refusal(f"has archives nested over the limit of {MAX_NESTING} deep")
        archive = self._opened(file, depth)
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        self._check(entries)
        if "[Content_Types].xml" in archive.namelist():
            raise wrong_kind(file, "a Word or Excel document", "an export or text")
        found = [_member(file, archive, entry) for entry in entries]
        # Beside an export's own files, an archive is something that the user once uploaded.
        is_wrapper = not any(_MAIN_FILE.fullmatch(member.name) for member in found)
        for member in found:
            if is_wrapper and member.suffix == ".zip" and member.signature() == ZIP:
                yield from self.members(member, depth + 1)
            elif all(map(_is_wanted, member.path.relative_to(file.path).parent.parts)):
                yield member

    def _opened(self, file: File, depth: int) -> zipfile.ZipFile:
        stream = self._cleanup.enter_context(file.binary() if depth == 1 else self._seekable(file))
        damaged = InvalidInputError(f"{file} is a damaged or incomplete ZIP archive. Download it again.")
        try:
            archive = self._cleanup.enter_context(zipfile.ZipFile(_Metered(stream)))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise damaged from None
        if not all(0 <= entry.header_offset < file.size for entry in archive.infolist()):
            raise damaged
        return archive

    @contextmanager
    def _seekable(self, file: File) -> Iterator[IO[bytes]]:
        """Yield a file as one that can be read in any order.

        A ZIP is read from its end, and every step back in a compressed stream would start that stream again.
        """
        with tempfile.TemporaryFile(dir=self._scratch) as copy:
            with file.binary() as stream:
                shutil.copyfileobj(stream, copy)
            yield copy

    def _check(self, entries: list[zipfile.ZipInfo]) -> None:
        """Refuse an archive that is past the limits.

        Declared sizes can be trusted, as `zipfile` stops reading at them.
        """
        self._unpacked += sum(entry.file_size for entry in entries)
        self._listed += sum(_ENTRY_BYTES + len(entry.filename) for entry in entries)
        if self._listed > MAX_LISTING_BYTES:
            raise _too_many_files()
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise self._refusal(f"unpacks to over the limit of {MAX_UNPACKED_BYTES // 1024**3} GiB")
        if self._unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * self._packed):
            raise self._refusal(f"unpacks to over the limit of {MAX_RATIO} times its size")
        if any(entry.flag_bits & 1 for entry in entries):
            raise self._refusal("is encrypted")
        # `zipfile` puts no bound on one step of the other methods.
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise self._refusal("is compressed by another method than Deflate")

    def _refusal(self, why: str) -> LimitError:
        return LimitError(f"{self._name} {why}. If you trust it, unpack it yourself and import the folder.")


class _Metered(io.BufferedReader):
    """An archive's file, with a limit on each read.

    `zipfile` loads an archive's whole listing in one read, before anyone could count it.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        stream.flush()
        super().__init__(io.FileIO(stream.fileno(), closefd=False))

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_LISTING_BYTES:
            raise _too_many_files()
        return super().read(size)


def _too_many_files() -> LimitError:
    limit = MAX_LISTING_BYTES // 1024**2
    return LimitError(f"The archive's list of files is over the limit of {limit} MiB. Unpack it and import the folder.")


def _member(file: File, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> File:
    parts = (part for part in entry.filename.replace("\\", "/").split("/") if part not in ("", ".", ".."))
    return File(file.top, file.path.joinpath(*parts), entry.file_size, partial(archive.open, entry))
