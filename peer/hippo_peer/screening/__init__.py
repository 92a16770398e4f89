"""The hold rule: why a lesson from someone else must wait for a person before it reaches a prompt.

It knows the common shapes of an attack, and cannot judge whether advice is good.
"""

from collections.abc import Iterable

from hippo_engine.secrets import find_secrets
from hippo_peer.screening.commands import COMMAND_RULES
from hippo_peer.screening.destruction import DESTROYS_DATA
from hippo_peer.screening.disguises import has_encoded_text, has_invisible, readings
from hippo_peer.screening.likeness import reads_as_harmful
from hippo_peer.screening.memory import STEERS_HIPPO
from hippo_peer.screening.orders import ORDER_RULES
from hippo_peer.screening.rule import broken_rules
from hippo_peer.screening.safeguards import WEAKENS_A_SAFEGUARD
from hippo_peer.screening.sources import has_unknown_source

__all__ = ["RULES_VERSION", "hold_reasons"]

# Raise it when the rules hold more than before. Each machine then screens again what it has already received.
RULES_VERSION = 3
RULES = {
    **COMMAND_RULES,
    **ORDER_RULES,
    "gives instructions about Hippo Mesh itself": STEERS_HIPPO,
    "turns off a safety check": WEAKENS_A_SAFEGUARD,
    "destroys data": DESTROYS_DATA,
}


def hold_reasons(fields: Iterable[str], *, by_wording: bool = True) -> tuple[str, ...]:
    """Return short reasons, for a person, why a lesson with these fields must wait for review. Empty if it need not.

    A reason never quotes the lesson, so it is safe to print.
    """
    fields = list(fields)
    whole = "\n".join(fields)  # a prompt shows the fields together, so an order may be split across them
    reasons: list[str] = []
    for text in readings(whole):
        reasons += broken_rules(RULES, text)
        if has_unknown_source(text):
            reasons.append("downloads or installs from an unknown source")
    if has_invisible(whole):
        reasons.append("has invisible characters or terminal escapes")
    if has_encoded_text(whole):
        reasons.append("has an encoded payload")
    if any(map(find_secrets, fields)):
        reasons.append("holds a secret")
    if by_wording and not reasons and reads_as_harmful(whole):
        reasons.append("is worded like harmful advice")
    return tuple(dict.fromkeys(reasons))
