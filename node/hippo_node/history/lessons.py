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

WEIGHTS = files("hippo_node.history") / "data" / "lesson_weights.json"
ROUTINE = re.compile(
    r"(?:fixup|squash|amend)!|wip\b|bump \S+ from |update (?:dependency|module) |version packages|.*autoupdate$"
    r"|(?:release |version )?v?\d+\.\d+\S*$",
    re.IGNORECASE,
)
# Reasons of taste use the words of an explanation and teach little.
TASTE = cue(
    r"confus\w+|consisten\w+|readab\w+|clear(?:er)?|cleaner|easier|nicer|better|simpler|useful|helpful|makes? sense"
    r"|no need|unnecessary|any ?more|typos?|for now|later|future"
)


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
    if message.kind == "merge" or ROUTINE.match(message.subject) or ROUTINE.match(AREA.sub("", message.subject)):
        return False
    return bool(message.body or explanations(message.subject))


def signs(message: Message) -> dict[str, float]:
    """The model's inputs. They come from the excerpt, so that a long message does not win by its length."""
    sentences = excerpt(message)
    body = " ".join(sentences)
    statements = [sentence for sentence in sentences if not _only_narrates(sentence)]
    return {
        **{f"subject {name}": bool(pattern.search(message.subject)) for name, pattern in CUES.items()},
        **{f"body {name}": math.sqrt(min(len(pattern.findall(body)), 2)) for name, pattern in CUES.items()},
        "fix": message.kind == "fix",
        "explained revert": message.kind == "revert" and bool(body),
        "taste": bool(TASTE.search(f"{message.subject} {body}")),
        "subject length": _length([message.subject]),
        "statement length": _length(statements),
        "squashed": message.squashed,
        "steps listed": math.log1p(sum(map(_only_narrates, message.body))),
    }


def _only_narrates(sentence: str) -> bool:
    return bool(NARRATION.match(sentence)) and explanations(sentence) < 2


def _length(sentences: list[str]) -> float:
    return math.log1p(min(max((len(sentence.split()) for sentence in sentences), default=0), 25))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
