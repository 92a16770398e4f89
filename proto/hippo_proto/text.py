"""Text on its way in from a file, and on its way out to a terminal."""

import codecs
import json
import re
from typing import TYPE_CHECKING, NamedTuple

from hippo_proto.errors import InvalidInputError

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)


def printable(text: str) -> str:
    """With terminal escapes, direction overrides and undecoded bytes spelled out. Tabs and line feeds stay."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


class Decoded(NamedTuple):
    text: str
    encoding: str  # as Python's codec modules are named: utf_8, utf_16_le, cp1252. Read so, a file keeps its mark

    def __str__(self) -> str:
        return self.text


def detect(data: bytes, what: str) -> Decoded:
    """Unicode wherever the bytes are valid as that, and else Windows-1252.

    Not a statistical guess: charset-normalizer garbled 154 of 525 short texts in valid UTF-8 that ended in "é→".
    """
    if data in _EMPTY:  # the library warns of empty text
        return Decoded("", "utf_8")
    expected = [json.detect_encoding(data), "cp1252"]
    found = _read(data, expected)
    marked = found.detector.sniffed_encoding
    if found.contains_replacement_characters or found.original_encoding not in ([marked] if marked else expected):
        raise InvalidInputError(f"{what} is cut off, or is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return Decoded(str(found.unicode_markup), codecs.lookup(str(found.original_encoding)).name.replace("-", "_"))


def decode(data: bytes) -> str:
    """For a reader that must lose no name, whatever the bytes: Latin-1 fits any."""
    return "" if data in _EMPTY else _read(data, ["utf-8", "latin-1"]).unicode_markup or ""


def _read(data: bytes, encodings: list[str]) -> "UnicodeDammit":
    import logging

    from bs4.dammit import UnicodeDammit  # slow to import

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it would warn on the user's terminal
    return UnicodeDammit(data, user_encodings=encodings)


def visible(text: str) -> str:
    """For a person who must judge a text: every character that would not show is spelled out."""
    return "".join(char if char.isprintable() or char in "\t\n" else ascii(char)[1:-1] for char in text)


def excerpt(text: str, width: int = 120) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"
