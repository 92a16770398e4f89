"""The text of a file that may be too large to hold, for importers and transcripts."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TextIO

from hippo_engine.local.text import decode
from hippo_engine.secrets import redact
from hippo_proto.errors import InvalidInputError

SAMPLE_BYTES = 1024**2
_WIDE = re.compile(r"(?:[^\0]\0){4,}+")
_NULS_BETWEEN = re.compile(r"(?<=[^\s\0])\0++(?=\S)")
_STRAY = re.compile(r"\x1b\[[\d;]*m|[\ufeff\x1a]|(?<![ \t])[ \t]++(?=\n)")


@contextmanager
def text_of(stream: IO[bytes], name: str, notice: Callable[[str], None], given: str | None = None) -> Iterator[TextIO]:
    """A byte that the encoding lacks becomes a lone surrogate, so that it spoils only the item that it is in."""
    encoding = given or decode(_sample(stream)).encoding
    if not (given or encoding.startswith("utf")):
        notice(f"The text was read as {encoding}. If that is wrong, save it as UTF-8, or import it with --encoding.")
    try:
        text = io.TextIOWrapper(stream, encoding=encoding, errors="surrogateescape")
    except LookupError:
        raise InvalidInputError(f"{encoding[:40]!r} is not an encoding. Give one such as utf-8 or cp1251.") from None
    try:
        yield text
    except UnicodeError:
        raise InvalidInputError(f"{name} is cut off, or not all of it is {encoding}. Save it as UTF-8.") from None


def numbered_lines(text: TextIO, limit: int) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers.

    Of a line past the limit, only enough is kept to tell that it is.
    """
    for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(limit)
        if len(line) > limit or (line := line.strip(" \t\n\ufeff\x1a")):
            yield number, line


def tidied(text: str) -> str:
    """Return the text without what copying from a page or a terminal leaves: colour codes, hard spaces, and spaces at
    line ends.
    """
    return _STRAY.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " "))


def without_nuls(text: str) -> str:
    """Return the text with a space for the NULs between two words, and without any others.

    They part nothing in UTF-16 that was read as bytes, nor within a secret.
    """
    if "\0" not in text:
        return text
    joined = text.replace("\0", "")
    spaced = _NULS_BETWEEN.sub(" ", _WIDE.sub(lambda run: run[0].replace("\0", ""), text)).replace("\0", "")
    return joined if set(redact(joined).kinds) - set(redact(spaced).kinds) else spaced


def _sample(stream: IO[bytes]) -> bytes:
    """The stream's start, cut after an ASCII byte at a multiple of four, where no character is split."""
    sample = stream.read(SAMPLE_BYTES)
    stream.seek(0)
    if len(sample) < SAMPLE_BYTES:
        return sample
    return sample[: next((end for end in range(SAMPLE_BYTES, 0, -4) if sample[end - 1] < 0x80), 0)]
