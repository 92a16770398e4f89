"""The linear model behind each fitted judgement: named signs in, a probability out."""

import gzip
import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

Weights = Mapping[str, float]  # by sign, with the constant under "bias"


@cache
def load_weights(path: Path) -> Any:
    """Read a JSON file that a script in `fit/` wrote, unpacking it if its name ends in `.gz`."""
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def log_odds(weights: Weights, signs: Mapping[str, float]) -> float:
    """Add up the signs by their weights. A sign that the fit never saw counts for nothing."""
    return sum([weights[name] * value for name, value in {**signs, "bias": 1}.items() if name in weights])


def probability(odds: float) -> float:
    """The logistic function of log-odds, in a form that cannot overflow."""
    return (1 + math.tanh(odds / 2)) / 2


def chance(weights: Weights, signs: Mapping[str, float]) -> float:
    return probability(log_odds(weights, signs))
