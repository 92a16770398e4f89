"""Where a text mentions a project's private names.

Each stretch of the text is looked up in the project's index, so the work depends on the length of the text and not
on the size of the project. What is found is then judged by how it is written.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hippo_engine.words.spelling import PIECE, key
from hippo_engine.words.vocabulary import is_ordinary, is_public, is_public_word, is_widespread
from hippo_node.project.names import KEY_LENGTH, Kind, name_digest
from hippo_node.project.profile import Profile
from hippo_node.sharing.gate.verdict import Hit, Sort

MAX_SPACES = 3

_JOINT = re.compile(r"[-_./\\:*]*")
_SPACE = re.compile(r"[-,]?\s+")  # also a hyphen at a line's end, and "Doe, Jane"

SORTS = {
    Kind.PROJECT: Sort("the name of a project or its owner", "<project>"),
    Kind.PERSON: Sort("the name of a person", "<someone>"),
    Kind.HOST: Sort("a host that the project uses", "<host>"),
    Kind.PACKAGE: Sort("one of the project's packages", "<package>"),
    Kind.SYMBOL: Sort("defined in the project", "<name>"),
    Kind.PATH: Sort("named like a file or folder of the project", "<name>"),
    Kind.WORD: Sort("a word from the project's own names", "<name>"),
}

# A short name turns up by chance inside a longer word, or across a space. These many letters are no accident.
TELLING_LETTERS = 7
TELLING_LETTERS_OF_INVENTED_NAME = 4
TELLING_CHARACTERS_WITHOUT_SPACES = 3

_IDENTIFIER_START = re.compile(r"[\w-]*$")
_IDENTIFIER_END = re.compile(r"[\w-]*")

# How an everyday word shows that it is meant as a name: "the billing repo", "billing/api", "in billing, we".
_THING = "(?:project|repo|repository|codebase|monorepo|service|app|application|team|package|module|backend|server|db)"
_ANNOUNCES_NAME = re.compile(rf"(?:\b(?:{_THING}|called|named|our|cd) |[`'\"/\\@\[]|\w[-_.:=]?)$", re.IGNORECASE)
_FOLLOWS_NAME = re.compile(rf"[`/\\]|['’]s\b|[-_.:]?\w| {_THING}s?\b", re.IGNORECASE)
_NO_ARTICLE = re.compile(
    r"(?:^|[.!?:,;]\s|\b(?:in|on|to|from|for|of|with|by|when|if|because|\w*(?:deploy|start|build|run|call)\w*) )$",
    re.IGNORECASE,
)
_ENDS_NOUN = re.compile(
    r"$|[.,;:)]| (?:we|you|is|was|has|must|should|can|will|does|needs|uses|runs|always|never|only|the|an?|and|in|on"
    r"|to|with|before|after|when|if)\b"
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[\s*#>\"'(-]*$")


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
    """Yield the stretches of text that could be a name: at most KEY_LENGTH for each character."""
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
    """Yield runs of words with only joints and spaces between them.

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
    """Whether a piece stands as a word of its own.

    Capitals can mislead, as in "APIsclient", so a piece that touches another needs more proof.
    """
    before, after = piece.string[piece.start() - 1 : piece.start()], piece.string[piece.end() : piece.end() + 1]
    if before.isalpha() or after.isalpha():
        return is_ordinary(piece[0].lower()) and not before.isupper()
    return is_public_word(piece[0].lower())


def private_mentions(text: str, profiles: Sequence[Profile]) -> Iterator[Hit]:
    """Yield the private names in a text.

    `text` is folded. For each project, the most telling kind of name comes first.
    """
    candidates = list(stretches(text))
    digests = np.array([name_digest(stretch.key) for stretch in candidates], np.uint64)
    for profile in profiles:
        for at, kind in sorted(profile.names.find(digests), key=lambda hit: hit[1]):
            found = candidates[at]
            counts = _is_proper_name if kind in (Kind.PROJECT, Kind.PERSON) else _is_code_name
            if not _is_chance(found, kind) and counts(text, found, kind, profile):
                yield Hit(found.start, found.end, SORTS[kind])


def _is_chance(found: Stretch, kind: Kind) -> bool:
    if not found.is_embedded and not found.has_spaces:
        return False
    if not found.key.isascii():
        return len(found.key) < (2 if kind <= Kind.PERSON else TELLING_CHARACTERS_WITHOUT_SPACES)
    is_invented = kind <= Kind.PERSON and found.is_embedded and not is_public(found.key)
    return len(found.key) < (TELLING_LETTERS_OF_INVENTED_NAME if is_invented else TELLING_LETTERS)


def _is_proper_name(text: str, found: Stretch, kind: Kind, profile: Profile) -> bool:
    """Whether a match is meant as a name.

    A project's or a person's name counts wherever it stands, unless it is also an everyday word.
    """
    if found.key in profile.stack:  # a checkout called `terraform` gives nothing away
        return False
    if not is_ordinary(found.key):
        return kind is Kind.PROJECT or found.key not in profile.borrowed
    before, written, after = _in_context(text, found)
    is_capitalised = written[0].isupper() and not _SENTENCE_START.search(before)
    if kind is Kind.PERSON:
        return before.endswith("@") or (is_capitalised and written.istitle() and before.endswith(" "))
    stands_alone = _NO_ARTICLE.search(before) and _ENDS_NOUN.match(after)
    return bool(is_capitalised or stands_alone or _ANNOUNCES_NAME.search(before) or _FOLLOWS_NAME.match(after))


def _is_code_name(text: str, found: Stretch, kind: Kind, profile: Profile) -> bool:
    """Whether a match is meant as an identifier.

    `retry_budget` counts as one name or as "Retry Budget", and not as the plain words "retry budget".
    """
    before, written, after = _in_context(text, found)
    if found.has_spaces:
        return kind in (Kind.SYMBOL, Kind.PACKAGE) and all(map(str.istitle, written.split())) and "," not in written
    if kind is Kind.PACKAGE:
        return True
    if kind is Kind.HOST:
        return key(written.rpartition(".")[0]) not in profile.borrowed  # a dependency's own site
    left, right = _IDENTIFIER_START.search(before), _IDENTIFIER_END.match(after)
    identifier = key(f"{left[0] if left else ''}{written}{right[0] if right else ''}")
    is_inside_public_name = identifier != found.key and (identifier in profile.borrowed or is_widespread(identifier))
    return not is_inside_public_name and (kind is Kind.SYMBOL or found.key not in profile.borrowed)


def _in_context(text: str, found: Stretch) -> tuple[str, str, str]:
    before = text[max(0, found.start - KEY_LENGTH) : found.start]
    return before, text[found.start : found.end], text[found.end : found.end + KEY_LENGTH]
