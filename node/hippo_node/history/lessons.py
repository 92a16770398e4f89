"""Whether a commit teaches something: a logistic model over the wording of the sentences that would be kept."""

import json
import math
import re
from functools import cache
from importlib.resources import files

from hippo_node.history.commits import Commit
from hippo_node.history.cues import CUES, NARRATION, cue, explanations
from hippo_node.history.excerpt import as_text, excerpt
from hippo_node.history.message import AREA, Message, parse_message
from hippo_node.history.names import CODE

WEIGHTS = files("hippo_node.history") / "data" / "lesson_weights.json"
ROUTINE = re.compile(
    r"(?:fixup|squash|amend)!|wip\b|bump \S+ from |update (?:dependency|module) |version packages|.*autoupdate$"
    r"|(?:release |version )?v?\d+\.\d+\S*$",
    re.IGNORECASE,
)
ASSERTION = cue(r"is|are|was|does|do(?= not)|doesn't|can|cannot|can't|must|should|requires|needs|has|breaks|fails")
# Reasons of taste, and the writer's own doings, use the words of an explanation and teach little.
TASTE = cue(
    r"confus\w+|consisten\w+|readab\w+|clear(?:er)?|cleaner|easier|nicer|better|simpler|useful|helpful|makes? sense"
    r"|no need|unnecessary|any ?more|typos?|for now|later|future"
)
PROSE = cue(r"is|are|was|were|be|has|can|it|we|the|that|which|not|so|but|as")
FIRST_PERSON = re.compile(r"\b[Ii](?:'\w+)? ")
RESHAPING = re.compile(r"remov|renam|mov|refactor|bump|updat|drop|delet|simplif|extract|split|improv", re.IGNORECASE)


def lesson_of(commit: Commit) -> str | None:
    """The subject and the sentences that explain it, or None for a commit that explains nothing."""
    message = parse_message(commit.message)
    if not is_candidate(message):
        return None
    weights = _weights()
    score = sum(weights[name] * value for name, value in signs(message).items())
    return as_text(message) if score >= weights["threshold"] else None


def is_candidate(message: Message) -> bool:
    """Whether it is worth scoring: no merge, no routine step, and a body or a subject that explains."""
    if message.kind == "merge" or ROUTINE.match(message.subject):
        return False
    return bool(message.body or explanations(message.subject))


def signs(message: Message) -> dict[str, float]:
    """The model's inputs. They come from the excerpt, so that a long message does not win by its length."""
    sentences = excerpt(message)
    body = " ".join(sentences)
    statements = [sentence for sentence in sentences if not NARRATION.match(sentence)]
    steps = sum(bool(NARRATION.match(sentence)) for sentence in message.body)
    main_clause = CUES["condition"].split(message.subject)[0]
    return {
        **{f"subject {name}": bool(pattern.search(message.subject)) for name, pattern in CUES.items()},
        **{f"body {name}": math.sqrt(min(len(pattern.findall(body)), 2)) for name, pattern in CUES.items()},
        "fix": message.kind == "fix",
        "feature": message.kind in ("feat", "feature"),
        "explained revert": message.kind == "revert" and bool(body),
        "taste": bool(TASTE.search(f"{message.subject} {body}")),
        "first person": bool(FIRST_PERSON.search(f"{message.subject} {body}")),
        "subject reshapes": bool(RESHAPING.match(AREA.sub("", message.subject))),
        "subject asserts": bool(ASSERTION.search(main_clause)),
        "subject length": _length([message.subject]),
        "statement length": _length(statements),
        "statement explains": math.sqrt(min(max(map(explanations, statements), default=0), 3)),
        "statement names code": any(CODE.search(sentence) for sentence in statements),
        "statement asserts": any(ASSERTION.search(sentence) for sentence in statements),
        "opens with a statement": bool(statements) and statements[0] == message.body[0],
        "has body": bool(body),
        "squashed": message.squashed,
        "body explains": math.sqrt(min(sum(map(explanations, message.body)), 3)),
        "body is prose": math.log1p(min(len(PROSE.findall(body)), 8)),
        "steps listed": math.log1p(steps),
        "sentences left out": math.log1p(len(message.body) - len(sentences)),
    }


def _length(sentences: list[str]) -> float:
    return math.log1p(min(max((len(sentence.split()) for sentence in sentences), default=0), 25))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
