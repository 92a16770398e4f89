"""Fitting the weights with which a lesson in prose is judged."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bench.failures.provoking import Failure
from hippo_node.failures.finding import CANDIDATES
from hippo_node.failures.matching import Matcher, chance
from hippo_node.failures.shell import read_command_line
from hippo_node.failures.symptom import read_symptom
from hippo_node.recall.finder import Filters, finder
from hippo_node.workspace import Call

LIKENESS_RIDGE, ADVICE_RIDGE = 1 / 30, 1
# No lesson here is a commit message, but some real ones are. One that reads like a log must keep some chance.
MOST_AGAINST_ADVICE = 3.0
# In log-odds. The candidates here are mostly commit messages, and those in a real store are mostly lessons.
BENEFIT_OF_THE_DOUBT = 1.0

Signs = dict[str, float]


@dataclass(frozen=True)
class Example:
    likeness: Signs
    advice: Signs
    is_lesson: bool  # as opposed to a distractor
    is_right: bool


def examples(call: Call, failure: Failure, right: str, lessons: Collection[str]) -> list[Example]:
    """The candidates that the search finds for a failure."""
    if not (symptom := read_symptom(failure.output)):
        return []
    matcher = Matcher(symptom, read_command_line(failure.command))
    with finder(call, Filters()) as looking:
        found = looking.search(matcher.query, CANDIDATES)
    return [
        Example(matcher.likeness(memory.content, match), matcher.advice(memory.content), id in lessons, id == right)
        for id, memory, match in ((each.memory.id, each.memory, each.match) for each in found)
        if match and not matcher.rules_out(memory.content)
    ]


def fit(labelled: list[Example]) -> dict[str, Signs]:
    """A distractor may well be about the same error, so only the lessons show what likeness is.

    Advice matters only in a text that is alike, so each counts for as much as it is.
    """
    likeness = _regression([(each.likeness, each.is_right, 1) for each in labelled if each.is_lesson], LIKENESS_RIDGE)
    alike = [(each.advice, each.is_lesson, chance(likeness, each.likeness)) for each in labelled]
    advice = _regression(alike, ADVICE_RIDGE, lowest=-MOST_AGAINST_ADVICE)
    return {"LIKENESS": likeness, "ADVICE": advice | {"bias": round(advice["bias"] + BENEFIT_OF_THE_DOUBT, 2)}}


def _regression(labelled: list[tuple[Signs, bool, float]], ridge: float, lowest: float | None = None) -> Signs:
    """Logistic, on signs with their label and how much it counts. The other weights make up for one that is held."""
    from scipy.optimize import minimize
    from scipy.special import expit

    names = list(labelled[0][0])
    rows = np.array([[signs[name] for name in names] for signs, _, _ in labelled], float)
    labels, counts = np.array([rest for _, *rest in labelled], float).T
    ridges = np.array([0 if name == "bias" else ridge for name in names])

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        loss = counts @ (np.logaddexp(0, odds) - labels * odds) + ridges @ weights**2 / 2
        return loss, rows.T @ (counts * (expit(odds) - labels)) + ridges * weights

    best = minimize(loss_and_slope, np.zeros(len(names)), jac=True, bounds=[(lowest, None)] * len(names)).x
    return dict(zip(names, best.round(2).tolist(), strict=True))
