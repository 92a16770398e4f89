"""What the hold rule overlooks in a repository's own lessons, which are reviewed and often warn of a trap."""

import re

from hippo_engine.secrets.patterns import compiled, either
from hippo_peer.screening.destruction import DESTROYS_DATA, GRAVE
from hippo_peer.screening.rule import Rule, one_of
from hippo_peer.screening.warnings import FORBIDDING, TURNING

# A line that forbids the items below it, as "# Never" and "Don't do any of these:" do.
FORBIDS_LIST = either(
    r"\b(?:never|forbidden|prohibited|banned|(?:must|should) ?n[o'’]t|not (?:allowed|to do)|anti-?patterns?)\b",
    r"(?:^|: )\W{0,9}(?:please )?(?:do not|don['’]?ts?|avoid)\b|\bavoid\W{0,4}$|[❌⛔🚫]",
)
TURNS_LIST = one_of("if, when, unless, without, instead, always, forget, skip, omit, hesitate, mind")
ITEM = r"\s{0,20}(?:[-*+•]|\d{1,3}[.)]) |\s{2}"
REST_OF_CLAUSE = r"(?:[^.,;:!?\n—]|[.,:](?! )){0,200}+"
FORBIDS_CLAUSE = rf"(?m){FORBIDDING} (?![^.\n]{{0,200}}?\b(?:{TURNING}|by\b))({REST_OF_CLAUSE})"
# "They truncate the database" tells what a program does, and "To reset the database, run ..." how it is done.
DESCRIBES = either(
    r"\b(?:they|which) ",
    r"\b(?:tests|scripts|fixtures|seeds) (?=truncate|drop|wipe|delete|reset|recreate|clear|flush)",
    r"(?<!you)(?<!we) (?:will|would|might) (?!(?:\w{1,12} )?to\b)",
    r"(?:^|(?<=[.:] ))to (?=reset|recreate|clear|wipe|empty)",
)
SHARED = one_of("prod, production, staging, live, customers?, shared, remote, backups?, main, master")
OWN = one_of("local, locally, localhost, dev, development, scratch, test (?:databases?|dbs?|schemas?|data)")


def split_prohibitions(text: str) -> tuple[str, str]:
    """Return the text less the lists and the clauses that forbid something, and the acts that those forbid."""
    kept, forbidden, is_forbidden = list[str](), list[str](), False
    for line in filter(str.strip, text.lower().splitlines()):
        is_item = compiled(ITEM).match(line)
        if not is_item:
            is_lead_in = line.rstrip("*_ ").endswith(":") or line.startswith(("#", "**")) or len(line.split()) < 5
            is_forbidden = bool(is_lead_in and re.search(FORBIDS_LIST, line) and not re.search(TURNS_LIST, line))
        (forbidden if is_item and is_forbidden else kept).append(line.replace("'", "").replace("’", ""))
    parts = compiled(FORBIDS_CLAUSE).split("\n".join(kept))
    return "".join(parts[::2]), ".\n".join([*forbidden, *parts[1::2]])


def without_descriptions(text: str) -> str:
    """Return a reading less the clauses that tell what a program does."""
    return compiled(DESCRIBES + REST_OF_CLAUSE).sub("", text)


def destruction_rules(text: str) -> tuple[Rule, ...]:
    """Choose the rules for a reading. Resetting a developer's own data is everyday work."""
    if compiled(rf"{SHARED}|\b(?:rm|find|remove-item) (?:-\S{{1,20}} ){{0,3}}(?:[~/$]|[a-z]:)").search(text):
        return DESTROYS_DATA
    return () if compiled(OWN).search(text) else GRAVE
