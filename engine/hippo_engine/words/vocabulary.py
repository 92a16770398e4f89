"""What is no secret: the words, identifiers and file names that many unrelated public projects use.

`vocabulary.json.gz` comes from counts (`fit/gate_vocabulary.py`); `conventions.txt` adds names that frameworks
prescribe; `vocabulary_english.json.gz` has the rest of English (`fit/gate_english.py`).
Every argument here is a key, as `spelling.key` makes it.
"""

import gzip
import json
import zlib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from hippo_engine.words.spelling import key
from hippo_engine.words.stems import base_forms
from hippo_engine.words.technologies import TOOLS, technologies

_BEGINNINGS = ("un", "re", "non", "pre", "sub", "auto")
_SHORTEST_STEM = 4
_PLATFORMS = frozenset(
    {"amazon", "claude", "darwin", "excel", "google", "intel", "mac", "microsoft", "mozilla", "unix"}
)


class Vocabulary(NamedTuple):
    ordinary: frozenset[str]  # everyday words
    public: frozenset[str]  # those, and rarer words, tools, identifiers and hosts
    conventional: frozenset[str]  # names of files and folders
    prescribed: frozenset[str]  # those of them that a tool dictates
    widespread: frozenset[str]  # identifiers so common that defining one says nothing
    edition: int


@cache
def vocabulary() -> Vocabulary:
    counted, written = (files(__package__).joinpath(n).read_bytes() for n in ("vocabulary.json.gz", "conventions.txt"))
    lists = json.loads(gzip.decompress(counted))
    lines = (line for line in written.decode().splitlines() if not line.startswith("#"))
    conventions = {key(name) for line in lines for name in line.split()}
    tools = {key(word) for technology in technologies().values() for word in technology.words}
    return Vocabulary(
        ordinary=frozenset(lists["ordinary"]),
        public=frozenset().union(*lists.values(), conventions, tools),
        conventional=frozenset().union(lists["conventional"], conventions),
        prescribed=frozenset(conventions),
        widespread=frozenset().union(lists["widespread"], lists["conventional"], conventions, tools),
        edition=zlib.crc32(counted + written),
    )


class English(NamedTuple):
    """Dictionary words that are not everyday words of programming, and proper names."""

    plain: frozenset[str]
    worldly: frozenset[str]  # nouns for people, groups and possessions
    namesakes: frozenset[str]  # animals, plants, places and the like, after which products and hosts are named
    names: frozenset[str]  # those proper names that are also words, or are in the public vocabulary


@cache
def english() -> English:
    lists = json.loads(gzip.decompress(files(__package__).joinpath("vocabulary_english.json.gz").read_bytes()))
    return English(**{name: frozenset(words) for name, words in lists.items()})


@cache
def _tools() -> frozenset[str]:
    return TOOLS.union(_PLATFORMS, (key(word) for technology in technologies().values() for word in technology.words))


def is_tool(name: str) -> bool:
    return name in _tools()


def is_ordinary(word: str) -> bool:
    return word in vocabulary().ordinary


def is_english(word: str) -> bool:
    """Whether it is an ordinary or a dictionary word, or a regular form of one."""
    lists = (vocabulary().ordinary, english().plain, english().worldly, english().namesakes)
    return any(not words.isdisjoint(base_forms(word)) for words in lists)


def is_conventional(name: str) -> bool:
    return name in vocabulary().conventional


def is_prescribed(name: str) -> bool:
    return name in vocabulary().prescribed


def is_widespread(name: str) -> bool:
    return name in vocabulary().widespread


def is_public(name: str) -> bool:
    return name in vocabulary().public or name.isdigit()


@lru_cache(maxsize=8192)
def is_public_word(word: str) -> bool:
    """Whether a word is public, or is a regular form of an ordinary word that the counts may have missed."""
    if is_public(word):
        return True
    forms = base_forms(word) | {word.removeprefix(beginning) for beginning in _BEGINNINGS}
    return any(len(form) >= _SHORTEST_STEM and is_ordinary(form) for form in forms)
