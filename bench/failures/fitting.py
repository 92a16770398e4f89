"""Fitting the weights with which a lesson in prose is judged."""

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
    judged = ((matcher.signs(each.memory.content, each.match and each.match.cosine), each) for each in found.values())
    return [(signs, each.memory.id == right) for signs, each in judged if signs]


def fit(labelled: list[Example]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    names = [name for name in WEIGHTS if name != "bias"]
    rows = [[signs[name] for name in names] for signs, _ in labelled]
    model = LogisticRegression(C=3, max_iter=1000).fit(rows, [is_right for _, is_right in labelled])
    weights = zip(["bias", *names], [*model.intercept_, *model.coef_[0]], strict=True)
    return {name: round(float(weight if name == "bias" else max(weight, -MOST_AGAINST)), 2) for name, weight in weights}
