"""Finds the lasting instructions in a user's turn. Pure, and linear in the turn's length."""

import re

from hippo_node.capture.prose import own_sentences

_OPENING = re.compile(r"^(?:(?:no|nope|ok|ugh|also)[,.!:]+\s+)+", re.IGNORECASE)
_RULE = re.compile(r"(?:please )?(?:always|never(?! mind)|from now on|we use|use \S+ (?:here)?,? ?(?:not|instead of))\b")


def find_rules(text: str) -> list[str]:
    sentences = (_OPENING.sub("", sentence) for sentence in own_sentences(text))
    return [s for s in sentences if _RULE.match(s.lower().replace(",", "")) and not s.endswith("?")]
