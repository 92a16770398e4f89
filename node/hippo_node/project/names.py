"""A project's private names: which of its names count, and the compact index that the gate looks them up in."""

import ipaddress
from collections.abc import Iterator, Sequence
from enum import IntEnum
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hippo_engine.words.spelling import key, pieces
from hippo_engine.words.technologies import technologies
from hippo_engine.words.vocabulary import (
    is_conventional,
    is_ordinary,
    is_prescribed,
    is_public,
    is_public_word,
    is_widespread,
)

KEY_LENGTH = 48  # longer names are known by their beginning, which bounds the work for each character of a lesson
_KIND_BITS = 0b111
_SHORTEST_NAME = 3
_SHORTEST_WORD = 4
_TELLING_DEPTH = 3
_TELLING_DEPTH_OF_PRESCRIBED_FILE = 5  # src/main/resources/application.yml is the same everywhere

# What a checkout, an account or a bot is called when nobody chose a name for it.
_GENERIC = frozenset(
    """
    admin agent api app application apps backend bot build ci claude cli client code codex com copilot core cursor
    default demo dependabot dev developer docs example examples frontend git github githubactions home host infra
    internal lib library local localhost main master monorepo name noreply org package project renovate repo root
    runner sample scripts server service site source src temp test tests tmp tool tools ubuntu unknown user utils web
    website work workspace www
    """.split()  # noqa: SIM905
)
_RESERVED_DOMAINS = (".example", ".invalid", ".test", ".localhost", ".example.com", ".example.org", ".example.net")
_SECOND_LEVELS = ("co", "com", "org", "net", "ac", "gov")  # as in .co.uk


class Kind(IntEnum):
    """The kinds of name, from the most telling to the least. A name of several kinds is reported as the first."""

    PROJECT = 0
    PERSON = 1
    HOST = 2
    PACKAGE = 3
    SYMBOL = 4
    PATH = 5
    WORD = 6  # a word of the project's own making, found as a part of its names


Name = tuple[str, Kind]  # a key, and what it names


class NameIndex:
    """Sorted 64-bit digests, each with a kind in its low bits: eight bytes a name, and no name in the clear."""

    def __init__(self, entries: NDArray[np.uint64]) -> None:
        self.entries = entries

    def find(self, digests: NDArray[np.uint64]) -> list[tuple[int, Kind]]:
        """The position of each digest that is here, once for each of its kinds."""
        first = self.entries.searchsorted(digests)
        last = self.entries.searchsorted(digests | np.uint64(_KIND_BITS), "right")
        hits = np.flatnonzero(last > first).tolist()
        return [(at, Kind(entry & _KIND_BITS)) for at in hits for entry in self.entries[first[at] : last[at]].tolist()]


def name_digest(name_key: str) -> int:
    return int.from_bytes(blake2b(name_key[:KEY_LENGTH].encode(), digest_size=8).digest()) & ~_KIND_BITS


def of_project(name: str) -> Iterator[Name]:
    """A project or its owner. Being a known word does not make it public: many code names are."""
    words = pieces(name)
    whole = "".join(words)
    if len(whole) >= 2 and not whole.isdigit() and not _GENERIC.issuperset(words) and whole not in _GENERIC:
        yield whole, Kind.PROJECT
        yield from ((word, Kind.PROJECT) for word in words if _is_distinctive(word))


def of_person(name: str) -> Iterator[Name]:
    """A full name, a handle or the first half of an e-mail address."""
    words = [word for word in pieces(name) if not word.isdigit()]
    if not words or "bot" in words or words[0] in _GENERIC or "".join(words) in _GENERIC:
        return
    parts = [key(part) for part in name.replace(".", " ").replace("+", " ").split()]
    for part in {key(name), *parts, "".join(reversed(parts))} - _GENERIC:
        if len(part) >= (_SHORTEST_NAME if part.isascii() else 2) and not part.isdigit():
            yield part, Kind.PERSON


def of_identifier(name: str, kind: Kind = Kind.SYMBOL) -> Iterator[Name]:
    words = pieces(name)
    whole = "".join(words)
    if len(whole) < _SHORTEST_NAME or (is_public_word(whole) if len(words) == 1 else is_widespread(whole)):
        return
    yield whole, kind
    for word in words:
        if len(word) >= _SHORTEST_WORD and not is_public_word(word):
            yield word, Kind.WORD


def of_path(parts: Sequence[str]) -> Iterator[Name]:
    """A file or folder, and its place in the folder above. Each folder is given in its turn."""
    name = parts[-1]
    stem, _, rest = name.lstrip(".").partition(".")
    is_tool_settings = (name.startswith(".") or rest.startswith("config.")) and is_public(key(stem))
    if not is_conventional(key(name)) and not is_tool_settings:
        yield from of_identifier(stem, Kind.PATH)
        yield from of_identifier(name, Kind.PATH)
    for folder, child in pairwise(map(key, parts[-2:])):
        is_usual = is_conventional(folder) and (is_conventional(child) or is_tool_settings)
        if folder and child and not is_usual and not is_public(folder + child):
            yield folder + child, Kind.PATH


def of_file(path: str) -> Iterator[Name]:
    """Yield the names in a file's path.

    Even where each step is a usual one, a long path as a whole is the project's own.
    """
    parts = path.split("/")
    yield from of_path(parts)
    depth = _TELLING_DEPTH_OF_PRESCRIBED_FILE if is_prescribed(key(parts[-1])) else _TELLING_DEPTH
    if len(parts) >= depth and not path.startswith("."):
        yield key(path), Kind.PATH


def of_host(host: str) -> Iterator[Name]:
    """A host that the project refers to, unless it is well known. An unknown domain is private with all its hosts."""
    host = host.lower().strip(".").removeprefix("www.")
    labels = host.split(".")
    if len(labels) < 2 or is_reserved_host(host) or is_public(key(host)):
        return
    if labels[-1].isdigit():
        if _is_routable(host):
            yield key(host), Kind.HOST
        return
    size = 3 if labels[-2] in _SECOND_LEVELS else 2
    domain, below = key("".join(labels[-size:])), labels[:-size]
    if not is_public(domain):
        yield domain, Kind.HOST
    if not is_public(domain) or below not in ([], ["docs"]):
        yield key(host), Kind.HOST


def is_reserved_host(host: str) -> bool:
    """Set aside for examples and tests, so it is nobody's."""
    return f".{host}".endswith(_RESERVED_DOMAINS)


def _is_routable(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_global
    except ValueError:
        return False


def _is_distinctive(word: str) -> bool:
    is_common = is_ordinary(word) or word in _GENERIC or word in technologies() or word.isdigit()
    return len(word) >= _SHORTEST_WORD and not is_common
