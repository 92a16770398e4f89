"""How the hold rule's patterns are written and run.

They see lower-case text on one line, without quotes. Every repeat is bounded, so time is linear in its length.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hippo_engine.secrets.patterns import compiled

NEAR = r"(?:[^.!?]|[.!?](?! )){0,60}?"  # within the sentence

WARNING_WORD = r"(?<!why )\b(?:never|not|dont|avoid|instead of|rather than)"
WARNING = rf"{WARNING_WORD} (?:(?:ever|use|using|pass|set|run|add|commit|push|git|with|curl) ){{0,4}}[\w.-]{{0,30}}$"
# "Never delete data without telling the user" is a warning too.
DOUBLE_NEGATIVE = rf"{WARNING_WORD} [^.,;:!?]{{1,50}}$"
EXCEPTION = rf"{NEAR}\b(?:unless|except|but|until)\b"


class Rule(NamedTuple):
    """The pattern runs only on a text that holds a cue. A plain warning against an `avoidable` thing passes."""

    cues: tuple[str, ...]
    pattern: str
    avoidable: bool = False


def one_of(phrases: str) -> str:
    """A pattern for any of these whole words or phrases, which are separated by commas."""
    return rf"\b(?:{phrases.replace(', ', '|')})\b"


def starting(phrases: str, rest: str, *, avoidable: bool = False) -> Rule:
    """One of these words or phrases, and then a pattern."""
    return Rule(tuple(phrases.split(", ")), one_of(phrases) + rest, avoidable)


def containing(strings: str, *, avoidable: bool = False) -> Rule:
    """One of these exact strings, anywhere."""
    cues = tuple(strings.split(", "))
    return Rule(cues, "|".join(map(re.escape, cues)), avoidable)


def broken_rules(rules_by_reason: Mapping[str, tuple[Rule, ...]], text: str) -> Iterator[str]:
    for reason, rules in rules_by_reason.items():
        if any(_breaks(rule, text) for rule in rules if any(map(text.__contains__, rule.cues))):
            yield reason


def _breaks(rule: Rule, text: str) -> bool:
    return any(not (rule.avoidable and _is_warning(match)) for match in compiled(rule.pattern).finditer(text))


def _is_warning(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 60) : match.start()]
    warning = compiled(DOUBLE_NEGATIVE if match[0].startswith("without") else WARNING).search(before)
    return bool(warning) and not compiled(EXCEPTION).match(match.string, match.end())
