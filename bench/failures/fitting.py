"""Fitting the two models with which a lesson in prose is judged."""

import re
from collections import Counter
from collections.abc import Collection

from bench.failures.provoking import Failure
from hippo_node.learning.failures.fixes import CANDIDATES
from hippo_node.learning.failures.matching import Matcher, advice_signs
from hippo_node.learning.failures.shell import read_command_line
from hippo_node.learning.failures.symptom import read_symptom
from hippo_node.server.node import Node

LIKENESS_RIDGE, ADVICE_RIDGE = 1 / 30, 10
SIGNS_OF_ADVICE = 400  # the most frequent
NAMED_SIGN_SCALE = 3  # so that the ridge holds a named sign back less than it does a single word
# In log-odds. The fit sees as much advice as other text, and a real store holds mostly advice.
BENEFIT_OF_THE_DOUBT = 3.0
# The messages were picked for speaking of errors and their fixes, so that must not count against a text.
_IN_ANY_LESSON = re.compile("error|exception|fail|fix")

Signs = dict[str, float]
Example = tuple[Signs, bool]


def rivals(node: Node, failure: Failure, right: str, lessons: Collection[str]) -> list[Example]:
    """The lessons that the search finds for a failure. Not the distractors, which may be about the same error."""
    if not (symptom := read_symptom(failure.output)):
        return []
    matcher = Matcher(symptom, read_command_line(failure.command))
    with node.retriever.open(node.own_caller()) as stores:
        found = stores.matching(matcher.query, CANDIDATES)
    return [
        (matcher.likeness(each.memory.content, each.match), each.memory.id == right)
        for each in found
        if each.match and each.memory.id in lessons and not matcher.rules_out(each.memory.content)
    ]


def fit_likeness(examples: list[Example]) -> Signs:
    return _regression(examples, [1] * len(examples), dict.fromkeys(examples[0][0], 1), LIKENESS_RIDGE)


def fit_advice(lessons: list[tuple[Failure, str]], notes: list[str], messages: list[str]) -> Signs:
    """Real notes count for as much as the lessons, or else the model would learn one writer's style."""
    errors = [" ".join(each.lines) if (each := read_symptom(failure.output)) else "" for failure, _ in lessons]
    groups = [
        ([advice_signs(error, text) for error, (_, text) in zip(errors, lessons, strict=True)], True, 0.25),
        ([advice_signs("", text) for text in notes], True, 0.25),
        ([advice_signs("", text) for text in messages], False, 0.5),
    ]
    examples = [(signs, advises) for group, advises, _ in groups for signs in group]
    counts = [share * len(messages) / len(group) for group, _, share in groups for _ in group]
    fair = (name for signs, _ in examples for name in signs if not _IN_ANY_LESSON.search(name))
    frequent = Counter(fair).most_common(SIGNS_OF_ADVICE)
    scales = {name: 1 if name.startswith("'") else NAMED_SIGN_SCALE for name, _ in frequent}
    weights = _regression(examples, counts, scales, ADVICE_RIDGE)
    return weights | {"bias": round(weights["bias"] + BENEFIT_OF_THE_DOUBT, 2)}


def _regression(examples: list[Example], counts: list[float], scales: dict[str, int], ridge: float) -> Signs:
    from sklearn.linear_model import LogisticRegression

    rows = [[scale * signs.get(name, 0) for name, scale in scales.items()] for signs, _ in examples]
    model = LogisticRegression(C=1 / ridge, max_iter=1000).fit(rows, [label for _, label in examples], counts)
    weights = {name: scale * weight for (name, scale), weight in zip(scales.items(), model.coef_[0], strict=True)}
    return {name: round(float(weight), 2) for name, weight in ({"bias": model.intercept_[0]} | weights).items()}
