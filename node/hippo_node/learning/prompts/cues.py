"""The signs by which a sentence is judged. The patterns are in `cues.toml`."""

import re
import tomllib
from importlib.resources import files
from itertools import pairwise

from hippo_node.learning.prompts.prose import MASK

_DATA = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
_SPELLINGS = {variant: word for word, variants in _DATA["spellings"].items() for variant in variants.split()}
_TOKEN = re.compile(rf"{MASK}+|[\w@%-]+(?:[./:][\w/-]+)*|[,:;]")
_FILLER = re.compile(
    r"(?:(?:please|and|also|but|so|ok|okay|oh|btw|fyi|actually|hey|well|yes|yeah|ugh|wtf|nope|seriously|dude|hmm+"
    r"|important|note|no(?= [,-]| no| we| dont| never| use))(?: [,:-])? )*"
)


def _compiled(table: str) -> dict[str, re.Pattern[str]]:
    return {
        name: re.compile(re.sub(r"\{([a-z]+)\}", lambda word: _DATA["words"][word[1]], pattern).replace("\n", ""))
        for name, pattern in _DATA[table].items()
    }


VETOES, FORMS, HINTS = map(_compiled, ("vetoes", "forms", "hints"))


def plain(bare: str) -> str:
    """The form that the patterns are written for."""
    tokens = _TOKEN.findall(re.sub("['’]", "", bare.lower()).replace("—", " - "))
    text = " ".join(MASK if token[0] == MASK else _SPELLINGS.get(token, token) for token in tokens)
    return _FILLER.sub("", re.sub(r"\b(do|should|must) not\b", r"\1nt", text), count=1)


def matching(patterns: dict[str, re.Pattern[str]], text: str) -> list[str]:
    return [name for name, pattern in patterns.items() if pattern.search(text)]


def wording(text: str) -> set[str]:
    """Return a sentence's words and pairs of words, with its start as a word."""
    words = text.split()
    return {*(f"word {word}" for word in words), *(f"pair {a} {b}" for a, b in pairwise(["^", *words]))}
