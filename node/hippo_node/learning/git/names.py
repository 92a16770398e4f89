"""Telling the name of a tool, an API or a path from an ordinary word."""

import re
from enum import IntEnum

from hippo_engine.words.technologies import SURE_TOOLS, WORDLIKE_TOOLS
from hippo_engine.words.vocabulary import is_english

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
    if bare.lower() in SURE_TOOLS or bare.lower() in WORDLIKE_TOOLS:
        return Naming.TOOL
    if word.startswith("`") or CODE.search(bare):
        return Naming.CODE
    if bare.isupper() or " " in bare:
        return Naming.POSSIBLE
    if not all(is_plain_word(part) for part in re.split(r"[-']", bare) if len(part) > 1):
        return Naming.TOOL
    return Naming.POSSIBLE if "-" in bare or not word[0].islower() else Naming.PLAIN


def is_plain_word(word: str) -> bool:
    """Whether a developer might write the word without meaning a tool of that name."""
    word = word.lower()
    return word not in SURE_TOOLS and (word in WORDLIKE_TOOLS or is_english(word))
