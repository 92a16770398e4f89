"""A user's file, on disk or in an archive: what it looks like, and its text however it was saved."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

from hippo_node.importers.items import Source
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_IMPORT_BYTES
from hippo_proto.text import detect, printable

SAMPLE_BYTES = 1024**2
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
    path: PurePosixPath  # within the folder or archive that was given
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path, top: Path | None = None) -> "File":
        return cls(PurePosixPath(path.relative_to(top or path.parent)), path.stat().st_size, lambda: path.open("rb"))

    @property
    def name(self) -> str:
        return self.path.name.lower()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def __str__(self) -> str:
        return printable(str(self.path))

    def check_size(self, limit: int = MAX_IMPORT_BYTES) -> None:
        if self.size > limit:
            amount = f"{limit // 1024**3} GiB" if limit >= 1024**3 else f"{limit // 1024**2} MiB"
            raise LimitError(f"{self} is over the limit of {amount}. Split it.")

    def signature(self) -> str | None:
        """What it is, if its first bytes show that it is not plain text."""
        with self.binary() as stream:
            head = stream.read(512)
        return next((kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, head)), None)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        self.check_size()
        try:
            with self.open() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
            raise InvalidInputError(f"{self} is damaged in its archive. Download the archive again.") from None
        except PermissionError:
            raise InvalidInputError(f"{self} may not be read. Check its permissions.") from None

    @contextmanager
    def text(self, source: Source) -> Iterator[TextIO]:
        """A byte that the encoding lacks becomes a lone surrogate, which fails its own item and no other."""
        with self.binary() as stream:
            encoding = source.encoding or self._encoding(stream)
            try:
                text = io.TextIOWrapper(stream, encoding=encoding, errors="surrogateescape")
            except LookupError:
                raise InvalidInputError(
                    f"{encoding[:40]!r} is not an encoding. Give one such as utf-8 or cp1251."
                ) from None
            if source.encoding is None and not encoding.startswith("utf"):
                source.notice(f"The text is not UTF-8, and was read as {encoding}. If that is wrong, give --encoding.")
            try:
                yield text
            except UnicodeError as error:
                raise InvalidInputError(
                    f"{self} is cut off or in another encoding ({error}). Give --encoding."
                ) from None

    def _encoding(self, stream: IO[bytes]) -> str:
        sample = stream.read(SAMPLE_BYTES)
        stream.seek(0)
        if len(sample) == SAMPLE_BYTES:  # end at an ASCII byte on a multiple of four, which splits no character
            sample = sample[: next((n for n in range(SAMPLE_BYTES, 0, -4) if sample[n - 1] < 0x80), 0)]
        return detect(sample, str(self)).encoding


def wrong_kind(what: object, kind: str, expected: str) -> InvalidInputError:
    return InvalidInputError(f"{what} looks like {kind}, not {expected}. `hippo import --help` lists what it reads.")
