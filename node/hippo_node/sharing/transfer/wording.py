"""The fitted model's verdict on a text alone, with reasons that a person can check. `fit/transfer.py` fits it."""

import gzip
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from hippo_engine.embedding import Vector
from hippo_node.sharing.transfer.features import ROLES, Reading, Surroundings, Vocabulary, read, squashed

WEIGHTS_FILE = "weights.json.gz"

NOT_ENGLISH_AT_MOST = -1.1  # a score of 0.25
SMALLEST_REASON = 0.1
MOST_REASONS = 2
LONGEST_QUOTE = 60

# The signs worth telling, by the way they point, most telling first.
FOR = {
    "dependency": "it is about {}, which this project only depends on",
    "tool": "it is about {}, which many projects use",
    "public identifier": "it is about {}, which many projects use",
}
AGAINST = {
    "project": "it names this project, {}",
    "file": "it names {}, a file of this project",
    "module": "it names {}, a module of this project",
    "made of path words": "it names {}, which looks like a part of this project",
    "unknown identifier": "it names {}, which other projects are unlikely to have",
}


@dataclass(frozen=True)
class Weights:
    """The fitted weights. Each is in log-odds that a text is universal."""

    bias: float
    signs: dict[str, float]
    terms: list[float]  # in the order of `Fitted.terms`
    vector: list[float]
    # What the terms and the vector of an average text add up to. A reason is a departure from that.
    usual_terms: float
    usual_vector: float


@dataclass(frozen=True)
class Fitted:
    vocabulary: Vocabulary
    terms: dict[str, int]  # each term's position
    rarity: dict[str, float]
    with_vector: Weights
    without_vector: Weights


def term_values(terms: Iterable[str], rarity: Mapping[str, float]) -> dict[str, float]:
    """The known terms as a unit vector in which rare ones count for more."""
    known = sorted(term for term in terms if term in rarity)  # a fixed order gives the same sums in every process
    length = math.hypot(*(rarity[term] for term in known))
    return {term: rarity[term] / length for term in known}


@cache
def fitted() -> Fitted:
    data = json.loads(gzip.decompress(resources.files(__package__).joinpath(WEIGHTS_FILE).read_bytes()))
    return Fitted(
        vocabulary=Vocabulary(frozenset(data["words"]), frozenset(data["identifiers"])),
        terms={term: position for position, term in enumerate(data["terms"])},
        rarity=dict(zip(data["terms"], data["rarity"], strict=True)),
        with_vector=Weights(**data["with_vector"]),
        without_vector=Weights(**data["without_vector"]),
    )


@dataclass(frozen=True)
class Verdict:
    log_odds: float
    reasons: tuple[str, ...]  # why it may hold elsewhere
    doubts: tuple[str, ...]  # why it may not


def judge(text: str, vector: Vector | None, project: Surroundings) -> Verdict:
    model = fitted()
    weights = model.without_vector if vector is None else model.with_vector
    reading = read(text, project, model.vocabulary)
    values = term_values(reading.terms, model.rarity)
    terms = {term: value * weights.terms[model.terms[term]] for term, value in values.items()}
    signs = {sign: value * weights.signs.get(sign, 0) for sign, value in reading.signs.items()}
    meaning = 0.0 if vector is None else float(np.dot(vector, weights.vector))
    log_odds = weights.bias + sum(terms.values()) + sum(signs.values()) + meaning
    if not reading.english:
        return Verdict(
            min(log_odds, NOT_ENGLISH_AT_MOST), (), ("it is not in English, so its wording cannot be judged",)
        )

    pulls = _named_signs(signs, reading)
    impression = sum(terms.values()) - weights.usual_terms + meaning - weights.usual_vector
    reasons = _strongest(pulls, 1) or ("it reads like general advice",) * (impression > 0)
    return Verdict(log_odds, reasons, _strongest(pulls, -1))


def _named_signs(signs: dict[str, float], reading: Reading) -> dict[str, float]:
    """The tokens that pulled the score, each under the most telling phrase that fits the way it pulled."""
    tokens: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for sign, token in reading.witnesses.items():
        if (kind := sign.partition(":")[0]) in FOR or kind in AGAINST or kind in ROLES:
            tokens[token][kind] += signs[sign]
    named = {}
    for token, kinds in tokens.items():
        pull = sum(kinds.values())
        phrases = [phrase for kind, phrase in (FOR if pull > 0 else AGAINST).items() if kind in kinds]
        if phrases and squashed(token):
            name = token.removesuffix("'s")[:LONGEST_QUOTE]
            named[phrases[0].format(name)] = pull
    return named


def _strongest(pulls: dict[str, float], direction: int) -> tuple[str, ...]:
    """The largest pulls in one direction."""
    telling = (reason for reason, pull in pulls.items() if pull * direction >= SMALLEST_REASON)
    return tuple(sorted(telling, key=lambda reason: -abs(pulls[reason]))[:MOST_REASONS])
