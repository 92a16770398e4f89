"""Telling the name of a tool, an API or a path from an ordinary word."""

import re
from enum import IntEnum
from functools import cache
from importlib.resources import files

# (ending, what the stem may have had in its place)
INFLECTIONS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e")),
    *(("ly", ""), ("er", ""), ("er", "e"), ("est", ""), ("able", ""), ("ation", "e")),
)
PREFIXES = ("", "un", "re", "non")
NUMBER = re.compile(r"[v^~<>=:]*\d[\w.+%-]*")
CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w[./]\w|::|[_($@/#]|^[.#:]\w|^--?\w|[A-Za-z]\d")


class Naming(IntEnum):
    """How surely a word names something."""

    PLAIN = 0  # "timeout", "blue", "3.12"
    POSSIBLE = 1  # "Sleep", "test-runner", "CGI"
    CODE = 2  # "max_threads", "--strict", "`close`"
    TOOL = 3  # "webpack", "moment"


def naming(word: str) -> Naming:
    bare = word.strip("`'\"").removesuffix("'s").rstrip(".:")
    if NUMBER.fullmatch(bare) or not re.search(r"[A-Za-z]{2}|^-[A-Za-z]", bare):
        return Naming.PLAIN
    if bare.lower() in word_list("tools") or bare.lower() in word_list("ambiguous_tools"):
        return Naming.TOOL
    if word.startswith("`") or CODE.search(bare):
        return Naming.CODE
    if bare.isupper() or " " in bare:
        return Naming.POSSIBLE
    if not all(is_ordinary(part) for part in re.split(r"[-']", bare) if len(part) > 1):
        return Naming.TOOL
    return Naming.POSSIBLE if "-" in bare or not word[0].islower() else Naming.PLAIN


def is_ordinary(word: str) -> bool:
    """Whether a developer might write the word without meaning a tool of that name."""
    word = word.lower()
    if word in word_list("tools"):
        return False
    return word in word_list("ambiguous_tools") or not stems(word).isdisjoint(word_list("ordinary"))


def stems(word: str) -> set[str]:
    """The word, and the words that it may be a regular form of."""
    found = {word, *(word.removesuffix(end) + instead for end, instead in INFLECTIONS if word.endswith(end))}
    shorter = {stem.removeprefix(prefix) for stem in found for prefix in PREFIXES}
    return {word} | {stem for stem in shorter if len(stem) > 2}


@cache
def word_list(name: str) -> frozenset[str]:
    lines = (files("hippo_node.history") / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
