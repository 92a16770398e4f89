"""A user's file, on disk or in an archive: where it is, and what it looks like."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_IMPORT_BYTES
from hippo_proto.text import printable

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
