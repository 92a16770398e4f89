"""Opening a user's text file, however it was saved, without reading it all."""

from pathlib import Path
from typing import TextIO

from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError
from hippo_proto.limits import MAX_IMPORT_BYTES
from hippo_proto.text import detect, printable

SAMPLE_BYTES = 1024**2


def open_text(path: Path, encoding: str | None) -> TextIO:
    """A byte that the encoding lacks becomes a lone surrogate, which fails its own row and no other."""
    name = printable(str(path))
    if not path.is_file():
        raise NotFoundError(f"{name} is not a file. Give the path of the file to import.")
    if path.stat().st_size > MAX_IMPORT_BYTES:
        raise LimitError(f"{name} is over the limit of {MAX_IMPORT_BYTES // 1024**3} GiB. Split it.")
    if encoding is None:
        with path.open("rb") as file:
            sample = file.read(SAMPLE_BYTES)
        if len(sample) == SAMPLE_BYTES:  # end at an ASCII byte on a multiple of four, which splits no character
            sample = sample[: next((n for n in range(SAMPLE_BYTES, 0, -4) if sample[n - 1] < 0x80), 0)]
        encoding = detect(sample, name).encoding
    try:
        return path.open(encoding=encoding, errors="surrogateescape")
    except LookupError:
        raise InvalidInputError(f"{encoding[:40]!r} is not an encoding. Give one such as utf-8 or cp1251.") from None
