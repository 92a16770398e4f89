"""Weighs a text's wording and the evidence around it."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from hippo_engine.embedding import Vector
from hippo_peer.transfer.surroundings import Surroundings

SHARE_THRESHOLD = 0.6


@dataclass(frozen=True)
class Evidence:
    declared: Literal["universal", "local"] | None = None
    error: bool = False
    found_elsewhere: int = 0  # other projects that learned the same lesson independently
    helped: int = 0
    harmed: int = 0


@dataclass(frozen=True)
class Transfer:
    score: float
    reasons: tuple[str, ...]
    strong: bool


def transfer_score(text: str, vector: Vector | None, surroundings: Surroundings, evidence: Evidence) -> Transfer:
    if evidence.declared == "local":
        return Transfer(0.0, ("the writer marked it local",), strong=False)
    if evidence.declared == "universal" and evidence.harmed <= evidence.helped:
        return Transfer(0.9, ("the writer marked it universal",), strong=True)
    words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text.lower())}
    signs = {
        "explains a cause": 1.0 * bool(words & {"because", "so", "otherwise", "silently"}),
        "gives advice": 1.0 * bool(words & {"always", "never", "instead", "must"}),
        "names a dependency": 1.0 * bool(words & surroundings.dependencies),
        "speaks of this project": -2.0 * bool(words & {"we", "our", surroundings.name}),
        "names a file of this project": -2.0 * bool(words & surroundings.files),
        "another project learned it too": 2.0 * bool(evidence.found_elsewhere),
        "it did harm": -2.0 * (evidence.harmed > evidence.helped),
    }
    score = 1 / (1 + math.exp(1.5 - sum(signs.values())))
    return Transfer(score, tuple(reason for reason in signs if signs[reason]), strong=evidence.found_elsewhere > 0)
