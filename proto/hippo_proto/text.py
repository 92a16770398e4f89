"""Text on its way in from a file, and on its way out to a terminal."""

import re
from typing import TYPE_CHECKING

from hippo_proto.errors import InvalidInputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With terminal escapes, direction overrides and undecoded bytes spelled out. Tabs and line feeds stay."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def detect(data: bytes, what: str) -> "CharsetMatch":
    """`str()` of the result is the text. Other code pages cannot be told from these on a short sample."""
    from charset_normalizer import from_bytes

    expected = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
    guess = from_bytes(data, cp_isolation=expected, threshold=100, preemptive_behaviour=False).best()
    if guess is None:
        raise InvalidInputError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return guess


def visible(text: str) -> str:
    """For a person who must judge a text: every character that would not show is spelled out."""
    return "".join(char if char.isprintable() or char in "\t\n" else ascii(char)[1:-1] for char in text)


def excerpt(text: str, width: int = 120) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"
