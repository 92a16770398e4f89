"""Clauses that tell how one certain system or business stands, though every word of them is general.

"The order lookup builds its query by hand" has no name and no telltale phrase. A linear score over each clause's words
and grammar finds most such clauses. `fit/gate_clauses.py` fits its weights.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hippo_engine.logistic import load_weights, log_odds
from hippo_engine.words.spelling import key
from hippo_engine.words.vocabulary import is_ordinary, is_tool
from hippo_node.sharing.gate.unknown_words import is_code
from hippo_node.sharing.gate.verdict import Hit, Sort

PARTICULAR = Sort("worded like a fact about one certain system or business", None)

WEIGHTS_FILE = Path(__file__).with_name("clauses.json.gz")
FEWEST_WORDS = 3  # in a whole text: a tag of one or two states nothing
USUAL_WORDS = 6  # a clause's evidence is divided by the root of its length, or of this if it is shorter

_BREAK = re.compile(r"[.!?;:](?=\s|$)|\n| [-–—] | \(|,? (?=because|since)")
_TOKEN = re.compile(r"`[^`\n]*+`|<[\w ]++>|(?<!\S)--?\w[\w-]*+|\w++(?:[./@:]++\w++)*+|,")
_GRAMMAR = re.compile(
    r"the|an?|is|are|was|were|ha(?:s|ve|d)|of|in|on|for|to|with|and|or|not?|it|they|this|that|all|every|can|so|if|when"
    r"|by|at|as|you|because|,|#\w+"
)
_ENDING = re.compile(r"(?:s|ed|ing)$")


class Clause(NamedTuple):
    start: int
    end: int
    features: dict[str, float]


def particular_clauses(text: str) -> list[Hit]:
    """Find the clauses of folded text that score above zero."""
    weights = load_weights(WEIGHTS_FILE)
    return [Hit(start, end, PARTICULAR) for start, end, features in clauses(text) if log_odds(weights, features) > 0]


def clauses(text: str) -> Iterator[Clause]:
    """Split folded text into clauses, each with its words, its grammar and some facts about the whole text."""
    bounds = [0, *(at for found in _BREAK.finditer(text) for at in found.span()), len(text)]
    parts = [list(_TOKEN.finditer(text, start, end)) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    parts = [tokens for tokens in parts if tokens]
    terms = [[_term(token[0]) for token in tokens] for tokens in parts]
    if sum(map(len, terms)) < FEWEST_WORDS:
        return
    code = sum(words.count("#code") for words in terms)
    whole = {"bias": 1, "(code)": math.log1p(code), "(clauses)": math.log(len(parts))}
    for number, (tokens, words) in enumerate(zip(parts, terms, strict=True)):
        shapes = ["(later)" if number else "(first)", *map(_shape, words), "(end)"]
        runs = [" ".join(shapes[at : at + length]) for length in (1, 2, 3) for at in range(len(shapes) - length + 1)]
        own = dict.fromkeys([*words, *runs], max(len(words), USUAL_WORDS) ** -0.5)
        own["(opens with a tool)"] = any(is_tool(key(token[0])) for token in tokens[:2])
        yield Clause(tokens[0].start(), tokens[-1].end(), own | whole)


def _term(token: str) -> str:
    if token[0].isdigit():
        return "#number"
    if is_tool(key(token)) and not (token.islower() and is_ordinary(token)):
        return "#tool"
    return "#code" if token[0] in "`<-" or is_code(token) else token.lower()


def _shape(term: str) -> str:
    """A word of grammar stands for itself, and any other for its ending."""
    if _GRAMMAR.fullmatch(term):
        return term
    return f"_{ending[0]}" if (ending := _ENDING.search(term)) else "_"
