"""Every stretch of a text that could be a name, however it is spelled or whatever it is glued to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_node.profile.names import KEY_LENGTH
from hippo_node.profile.spelling import PIECE
from hippo_node.profile.vocabulary import is_ordinary, is_public_word

MAX_SPACES = 3

_JOINT = re.compile(r"[-_./\\:*]*")
_SPACE = re.compile(r"[-,]?\s+")  # also a hyphen at a line's end, and "Doe, Jane"


class Stretch(NamedTuple):
    start: int
    end: int
    key: str
    has_spaces: bool
    is_embedded: bool  # it begins or ends inside a word


class _Cut(NamedTuple):
    """The letters from one place where a name could begin or end to the next."""

    start: int
    letters: str
    begins_word: bool
    ends_word: bool
    spaces: int  # how many gaps lie between the beginning of its phrase and it


def stretches(text: str) -> Iterator[Stretch]:
    """At most KEY_LENGTH for each character of the text, and a handful for each word of ordinary prose."""
    for cuts in _phrases(text):
        for at, first in enumerate(cuts):
            letters = ""
            for last in cuts[at : at + KEY_LENGTH]:
                spaces = last.spaces - first.spaces
                if len(letters) >= KEY_LENGTH or spaces > (MAX_SPACES if first.begins_word else 0):
                    break
                letters += last.letters
                is_embedded = not (first.begins_word and last.ends_word)
                if len(letters) > 1 and not (spaces and is_embedded):
                    yield Stretch(first.start, last.start + len(last.letters), letters, spaces > 0, is_embedded)


def _phrases(text: str) -> Iterator[list[_Cut]]:
    """Runs of words with only joints and spaces between them.

    A known word is one cut. An unknown one may hide a name anywhere, so each of its letters is a cut.
    """
    cuts: list[_Cut] = []
    end = spaces = 0
    for piece in PIECE.finditer(text):
        word, start = piece[0].lower(), piece.start()
        if _SPACE.fullmatch(text, end, start):
            spaces += 1
        elif not _JOINT.fullmatch(text, end, start):
            yield cuts
            cuts = []
        if _is_one_word(piece):
            cuts.append(_Cut(start, word, True, True, spaces))
        else:
            cuts += (_Cut(start + at, letter, at == 0, at == len(word) - 1, spaces) for at, letter in enumerate(word))
        end = piece.end()
    yield cuts


def _is_one_word(piece: re.Match[str]) -> bool:
    """Capitals can mislead, as in "APIsclient", so a piece that touches another needs more proof."""
    before, after = piece.string[piece.start() - 1 : piece.start()], piece.string[piece.end() : piece.end() + 1]
    if before.isalpha() or after.isalpha():
        return is_ordinary(piece[0].lower()) and not before.isupper()
    return is_public_word(piece[0].lower())
