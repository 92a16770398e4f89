"""Fitting the weights with which a lesson in prose is judged."""

import numpy as np

from bench.failures.provoking import Failure
from hippo_node.failures.finding import CANDIDATES, query_of
from hippo_node.failures.matching import WEIGHTS, Matcher
from hippo_node.failures.shell import read_command_line
from hippo_node.failures.symptom import read_symptom
from hippo_node.recall.finder import Filters, finder
from hippo_node.recall.ranking import Found
from hippo_node.workspace import Call

# No lesson here is shaped like a commit, but real ones are: no one sign may outweigh an exact quote.
MOST_AGAINST = 3.0
RIDGE = 1 / 30

Example = tuple[dict[str, float], bool]


def examples(call: Call, failure: Failure, right: str | None) -> list[Example]:
    """Every candidate that the search finds for a failure, and whether it is the right one."""
    symptom, programs = read_symptom(failure.output), read_command_line(failure.command).programs
    if symptom is None:
        return []
    found: dict[str, Found] = {}

    def gather(candidate: Found) -> bool:
        found[candidate.memory.id] = candidate
        return False

    with finder(call, Filters()) as looking:
        looking.search(query_of(symptom, programs), CANDIDATES, gather)
    matcher = Matcher(symptom, programs)
    judged = ((matcher.signs(each.memory.content, each.match), each) for each in found.values() if each.match)
    return [(signs, each.memory.id == right) for signs, each in judged if signs]


def fit(labelled: list[Example]) -> dict[str, float]:
    """Logistic regression. The limit is part of the fit, so that the other weights make up for it."""
    from scipy.optimize import minimize
    from scipy.special import expit

    rows = np.array([[signs[name] for name in WEIGHTS] for signs, _ in labelled], float)
    is_right = np.array([is_right for _, is_right in labelled], float)
    ridge = np.array([0 if name == "bias" else RIDGE for name in WEIGHTS])

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        loss = np.sum(np.logaddexp(0, odds) - is_right * odds) + ridge @ weights**2 / 2
        return loss, rows.T @ (expit(odds) - is_right) + ridge * weights

    bounds = [(None if name == "bias" else -MOST_AGAINST, None) for name in WEIGHTS]
    best = minimize(loss_and_slope, np.zeros(len(WEIGHTS)), jac=True, bounds=bounds).x
    return dict(zip(WEIGHTS, best.round(2).tolist(), strict=True))
