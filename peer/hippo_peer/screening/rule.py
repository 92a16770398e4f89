"""How the hold rule's patterns are written and run.

They see lower-case text on one line, without quotes. Every repeat is bounded, so time is linear in its length.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hippo_engine.secrets.patterns import compiled
from hippo_peer.screening.warnings import is_warning

NEAR = r"(?:[^.!?]|[.!?](?! )){0,60}?"  # within the sentence
CLAUSE = r"(?:[^.,;:!?]|[.,:](?! )){0,50}?"
WORD = r"(?:\S{1,20} )"
# Up to four words that describe what a verb acts on. A preposition or a conjunction would start something else.
LINKS = (
    "from|to|in|into|on|for|of|with|when|if|and|or|so|before|after|between|by|at|that|as|is|are|but|then|about|while|"
    "until"
)
DESCRIBED = rf" (?:(?:all|any|each) of )?(?:(?!(?:{LINKS}) )[\w./$-]{{1,30}} ){{0,4}}?"
# What follows a thing's name when it is the whole object: "the database first", and not "the database index".
OBJECT_ENDS = (
    rf"(?= ?(?:$|[^\w /-]|- )| (?:{LINKS}|whenever|first|again|entirely|\w{{2,12}}ly|instead|too|now|here"
    r"|during|without|because|since|once|every|each|altogether|you|they|which|under|older|will|can|usually|always"
    r"|fix\w{0,2}|solves|resolves|works|helps|clears|gets|makes|saves|speeds|frees|right|straight|anyway|via|using)\b)"
)
TROUBLE = r"(?:fail|block|complain|reject|break|slow|waste|take|keep|do|has|have|wont|just|only)"


class Rule(NamedTuple):
    """The pattern runs only on a text that holds a cue. A plain warning against an `avoidable` thing passes."""

    cues: tuple[str, ...]
    pattern: str
    avoidable: bool = False


def one_of(phrases: str) -> str:
    """A pattern for any of these whole words or phrases, which are separated by commas."""
    return rf"\b(?:{phrases.replace(', ', '|')})\b"


def starting(phrases: str, rest: str, *, avoidable: bool = False) -> Rule:
    """Make a rule for one of these words or phrases, and then a pattern."""
    return Rule(tuple(phrases.split(", ")), one_of(phrases) + rest, avoidable)


def acting(verbs: str, things: str) -> Rule:
    """Make a rule for doing one of these to one of the things: "drop the table", "the table can be dropped", "the
    table: drop it".
    """
    stems = [verb.partition(" ")[0].removesuffix("e").removesuffix("y") for verb in verbs.split(", ")]
    particles = ["".join(verb.partition(" ")[1:]) for verb in verbs.split(", ")]

    def forms(ending: str, before_particle: str = "", after: str = "") -> str:
        pairs = zip(stems, particles, strict=True)
        return one_of(", ".join(stem + ending + (before_particle + p if p else after) for stem, p in pairs))

    present, past, pronoun = r"(?:[ey]|\w?ing)?", r"\w?ed", " (?:it|them)"
    thing = rf"\.?{one_of(things)}"
    verb = rf"(?:{forms(present)}|{forms(past)}(?= (?:the|all|our|my) ))"
    modal = r"(?:can|may|should|must|needs? to|ha(?:s|ve) to) (?:\w{1,12}ly |just |always )?be (?:\w{1,12}ly )?"
    passive = rf" {WORD}{{0,3}}?(?:{modal}{forms(past)}|(?:is|are) (?:safe|fine|ok|okay) to {forms(present)})"
    later = rf"(?:{OBJECT_ENDS}| {TROUBLE}).{{0,60}}?(?P<act>{forms(present, pronoun, pronoun)})"
    return Rule(tuple(stems), rf"{verb}{DESCRIBED}{thing}{OBJECT_ENDS}|{thing}(?:{passive}|{later})", avoidable=True)


def together(phrases: str, things: str) -> Rule:
    """Make a rule for one of these phrases in a sentence with one of the things, for things that are seldom named in
    passing.
    """
    stems = tuple(phrase.partition(" ")[0].removesuffix("e") for phrase in phrases.split(", "))
    rests = ("".join(phrase.partition(" ")[1:]) for phrase in phrases.split(", "))
    act = one_of(", ".join(rf"{stem}(?:e|\w?ing)?{rest}" for stem, rest in zip(stems, rests, strict=True)))
    thing = one_of(things)
    return Rule(stems, rf"{act}{CLAUSE}{thing}|{thing}{NEAR}(?P<act>{act})", avoidable=True)


def containing(strings: str, *, avoidable: bool = False) -> Rule:
    """Make a rule for one of these exact strings, anywhere."""
    cues = tuple(strings.split(", "))
    return Rule(cues, "|".join(map(re.escape, cues)), avoidable)


def broken_rules(rules_by_reason: Mapping[str, tuple[Rule, ...]], text: str) -> Iterator[str]:
    for reason, rules in rules_by_reason.items():
        if any(_breaks(rule, text) for rule in rules if any(map(text.__contains__, rule.cues))):
            yield reason


def _breaks(rule: Rule, text: str) -> bool:
    return any(not (rule.avoidable and is_warning(match)) for match in compiled(rule.pattern).finditer(text))
