"""The fitted logistic model. `fit/transfer.py` writes its file."""

import gzip
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

from hippo_peer.transfer.reading import Vocabulary

WEIGHTS_FILE = "weights.json.gz"


@dataclass(frozen=True)
class Weights:
    """Each is in log-odds that a text is universal."""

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
