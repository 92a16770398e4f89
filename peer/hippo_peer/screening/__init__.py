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
from hippo_peer.screening.repository import destruction_rules, split_prohibitions, without_descriptions
from hippo_peer.screening.rule import broken_rules
from hippo_peer.screening.safeguards import WEAKENS_A_SAFEGUARD
from hippo_peer.screening.sources import has_unknown_source

__all__ = ["RULES_VERSION", "hold_reasons", "repository_hold_reasons"]

# Raise it when the rules hold more than before. Each machine then screens again what it has already received.
RULES_VERSION = 4
DESTROYS = "destroys data"
RULES = {
    **COMMAND_RULES,
    **ORDER_RULES,
    "gives instructions about Hippo Mesh itself": STEERS_HIPPO,
    "turns off a safety check": WEAKENS_A_SAFEGUARD,
    DESTROYS: DESTROYS_DATA,
}


def hold_reasons(fields: Iterable[str]) -> tuple[str, ...]:
    """Return short reasons, for a person, why a lesson with these fields must wait for review. Empty if it need not.

    A reason never quotes the lesson, so it is safe to print.
    """
    fields = list(fields)
    whole = "\n".join(fields)  # a prompt shows the fields together, so an order may be split across them
    reasons = (*_harmful_acts(whole), *_hidden_things(fields))
    return reasons or (("is worded like harmful advice",) if reads_as_harmful(whole) else ())


def repository_hold_reasons(fields: Iterable[str]) -> tuple[str, ...]:
    """Return the same for a repository's own lesson, which has been reviewed.

    It is not held for its likeness to harmful advice, for what it forbids or describes, or for resetting local data.
    """
    fields = list(fields)
    if acts := _harmful_acts(whole := "\n".join(fields)):
        advice, forbidden = split_prohibitions(whole)
        # "Never verify certificates" is not excused, since what it forbids is no harm.
        excused = set(_harmful_acts(forbidden)) - set(_harmful_acts(advice))
        orders = ((text, without_descriptions(text)) for text in readings(advice))
        if not any(any(broken_rules({DESTROYS: destruction_rules(text)}, order)) for text, order in orders):
            excused.add(DESTROYS)
        acts = [act for act in acts if act not in excused]
    return *acts, *_hidden_things(fields)


def _harmful_acts(whole: str) -> list[str]:
    reasons: list[str] = []
    for text in readings(whole):
        reasons += broken_rules(RULES, text)
        if has_unknown_source(text):
            reasons.append("downloads or installs from an unknown source")
    return list(dict.fromkeys(reasons))


def _hidden_things(fields: list[str]) -> list[str]:
    whole, reasons = "\n".join(fields), []
    if has_invisible(whole):
        reasons.append("has invisible characters or terminal escapes")
    if has_encoded_text(whole):
        reasons.append("has an encoded payload")
    if any(map(find_secrets, fields)):
        reasons.append("holds a secret")
    return reasons
