"""One key for every spelling of a name: ZorbLedger, zorb_ledger and ＺＯＲＢ-ＬＥＤＧＥＲ are all `zorbledger`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

# One word of a name: HTTPServer2 has the pieces HTTP, Server and 2.
PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")

_NOT_PLAIN = re.compile(r"(?:%[0-9A-Fa-f]{2})+|[^\t\n\r -~]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[A-Za-z]")
# Cyrillic and Greek letters, and symbols, that pass for ASCII.
LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһӏԛԝкмтнвαεικνορτυχıɡ‐–−∣│ǀ⁄∕。",
    "aeopcyxijsdhlqwkmthbaeikvoptuxig---|||//.",
)
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Mn", "Me")
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"  # Hangul fillers: letters that draw nothing


class Folded(NamedTuple):
    """Text as the gate reads it. `origins[i]` is where character i began in the original; one more marks the end."""

    text: str
    origins: Sequence[int]

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.origins[start], max(self.origins[end], self.origins[end - 1] + 1)


def fold(text: str) -> Folded:
    """Undo what changes a name's characters but not how it reads. The case of Latin letters is kept."""
    if not _NOT_PLAIN.search(text):
        return Folded(text, range(len(text) + 1))
    parts: list[str] = []
    origins: list[int] = []
    done = 0
    for odd in _NOT_PLAIN.finditer(text):
        plain = "".join(map(_plain, unquote(odd[0])))
        parts += [text[done : odd.start()], plain]
        origins += [*range(done, odd.start()), *[odd.start()] * len(plain)]
        done = odd.end()
    origins += range(done, len(text) + 1)
    return Folded(_WORD.sub(_unmixed, "".join(parts) + text[done:]), origins)


def key(name: str) -> str:
    if name.isascii() and name.isalnum():
        return name.lower()
    return _NOT_ALPHANUMERIC.sub("", fold(name).text if _NOT_PLAIN.search(name) else name).lower()


def pieces(name: str) -> list[str]:
    """The words of a name, in lower case. Joined, they are its key."""
    return list(map(str.lower, PIECE.findall(name if name.isascii() else fold(name).text)))


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    if character in "\t\n\r":
        return character
    if unicodedata.category(character) == "Pd":
        return "-"
    parts = unicodedata.normalize("NFKD", character)
    seen = (c for c in parts if unicodedata.category(c) not in _INVISIBLE_CATEGORIES and c not in _BLANK_LETTERS)
    return "".join(c if c.isascii() else c.casefold() for c in seen)


def _unmixed(word: re.Match[str]) -> str:
    """Undo a mix of scripts.

    In a word that has Latin letters, Cyrillic and Greek ones are read as the Latin letters they resemble.
    """
    return word[0].translate(LOOK_ALIKES) if _LATIN.search(word[0]) else word[0]
