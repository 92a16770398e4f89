"""Whether a commit teaches something, and the few sentences that do."""

import re
from collections.abc import Callable

from hippo_engine.embedding import Vector
from hippo_node.history.commits import Commit
from hippo_node.history.message import parse_message

CAUSE = re.compile(
    r"\b(because|since|otherwise|due to|caus\w+|requires?|does not|doesn't|fails?|breaks?)\b", re.IGNORECASE
)


def lesson_of(commit: Commit, embed: Callable[[str], Vector | None]) -> str | None:
    message = parse_message(commit.message)
    reasons = [sentence for sentence in message.body if CAUSE.search(sentence)]
    if message.kind == "merge" or not (reasons or CAUSE.search(message.subject)):
        return None
    return " ".join([f"{message.subject}.", *reasons[:3]])
