"""Text on its way in from a file, and on its way out to a terminal."""

import json
import re
from typing import NamedTuple

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LISTED = re.compile(r"(?:\{[^{}]*+\}|\\,|[^,])++")


def printable(text: str) -> str:
    """Return the text with terminal escapes, direction overrides and undecoded bytes spelled out.

    Tabs and line feeds stay.
    """
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes) -> Decoded:
    """Read bytes as the Unicode that they are valid as, or else as Windows-1252."""
    from bs4.dammit import UnicodeDammit  # slow to import

    if not data:  # it would log a failure
        return Decoded("", "utf-8")
    found = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252"])
    return Decoded(str(found.unicode_markup), str(found.original_encoding))


def visible(text: str) -> str:
    """Spell out every character that would not show, for a person who must judge a text."""
    return "".join(char if char.isprintable() or char in "\t\n" else ascii(char)[1:-1] for char in text)


def excerpt(text: str, width: int = 120) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"


def split_list(typed: str) -> list[str]:
    """Split a text at the commas outside braces."""
    return [part.strip() for part in _LISTED.findall(typed)]
