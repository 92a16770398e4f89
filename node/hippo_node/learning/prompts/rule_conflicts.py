"""Whether a new rule repeats an old one, replaces it, or stands beside it."""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from hippo_engine.compare import Relation, compare, lexicon
from hippo_engine.words.stems import stem
from hippo_node.learning.prompts.cues import FORMS, plain
from hippo_node.learning.prompts.prose import BULLET

_LONGEST_CHARACTERS = 600  # a longer memory says too much to be replaced by one remark
_SCOPE_PHRASES = re.compile(
    r"\b(?:from now on|going forward|in (?:the )?future|next time|(?:in|for|on) (?:this|our|the) "
    r"(?:repo|repository|project|codebase)|for (?:everything|packages|dependencies|installs|indentation))\b"
)
_MOVING = re.compile(r"\b(?:(?:go|switch|switched|move|moved) (?:back )?to|stick (?:to|with))\b")
_REASON = re.compile(r"\b(?:because|since|so that)\b[^,]*|, (?:it|its|they|theyre|thats|that|which)\b[^,]*")
_BREAK = re.compile(r"[,;:]| but |(?=\b(?:not|instead of|rather than|over)\b)")
_DENIAL = re.compile(r"\b(?:dont|never|no|not|stop|avoid|shouldnt|mustnt|instead of|rather than|over)\b")
_CONDITION = re.compile(r"\b(?:in|for|on|to|when|whenever|unless|if|before|after|without|under|except)\b")
_CHOOSING = re.compile(r"\b(?:use|uses|using|prefer|only|not|over)\b")
_FILLER = re.compile(
    r"\b(?:i|we|you|should|must|do|please|always|ever|only|just|use|uses|using|prefer|the|a|an|any|here|now|again"
    r"|instead|everywhere|anymore|more|actually|remember|its|this (?:repo|project))\b"
)

_LEAD_END = re.compile(r"(?s)(.*)(?:\n|[:：][*_]*\s)(.+)")

Phrase = tuple[str, ...]


class RuleRelation(Enum):
    REPEATS = auto()
    REPLACES = auto()
    NONE = auto()


class _Stance(NamedTuple):
    wanted: set[Phrase]
    refused: set[Phrase]
    conditions: set[Phrase]
    chooses: bool  # it picks one thing among others of its kind


def rule_relation(new: str, old: str) -> RuleRelation:
    """Say how a new rule bears on an old one.

    Rules under different conditions both stand: "use spaces in YAML" is an exception to "use tabs".
    """
    if len(old) > _LONGEST_CHARACTERS:
        return RuleRelation.REPEATS if new in old.splitlines() else RuleRelation.NONE
    (new_lead, new), (old_lead, old) = _parted(new), _parted(old)
    if new_lead or old_lead:
        return _relation_under_lead_ins(new_lead, new, old_lead, old)
    ours, theirs = _stance(new), _stance(old)
    if ours.conditions == theirs.conditions and (ours.wanted or ours.refused) and (theirs.wanted or theirs.refused):
        if _covers(theirs, ours):
            return RuleRelation.REPEATS
        if _covers(ours, theirs) or _overturns(ours, theirs):
            return RuleRelation.REPLACES
    relation = compare(new, old, None).relation
    if relation is Relation.CONFLICT and not _side_by_side(ours, theirs):
        return RuleRelation.REPLACES
    return RuleRelation.REPEATS if relation is Relation.DUPLICATE else RuleRelation.NONE


def restates(said: str, rule: str) -> bool:
    """Whether a sentence asks for what a rule does, or for a part of it. It is far quicker than `rule_relation`."""
    ours, theirs = _stance(said), _stance(rule[:_LONGEST_CHARACTERS])
    return bool(ours.wanted or ours.refused) and ours.conditions == theirs.conditions and _covers(theirs, ours)


def _parted(rule: str) -> tuple[str, str]:
    """Split a rule into its lead-in and its last item.

    A lead-in that only announces a rule, such as "Remember:", counts as none.
    """
    if not (parts := _LEAD_END.fullmatch(rule)):
        return "", rule
    lead, item = parts[1].rstrip(":*_"), BULLET.sub("", parts[2], count=1) if BULLET.match(parts[2]) else parts[2]
    words = _SCOPE_PHRASES.sub("", FORMS["named"].sub("", plain(f"{lead}:")))
    is_neutral = lead.isascii() and not _FILLER.sub("", words).strip(" ,:")
    return "" if is_neutral else lead, item


def _relation_under_lead_ins(new_lead: str, new: str, old_lead: str, old: str) -> RuleRelation:
    """Relate two rules, of which at least one has a lead-in.

    A lead-in may turn its item round or narrow it, so the items' words alone prove nothing.
    """
    if new.lower().rstrip(".!") != old.lower().rstrip(".!"):
        return RuleRelation.NONE
    if new_lead.lower().split() == old_lead.lower().split():
        return RuleRelation.REPEATS
    if "\n" in new_lead + old_lead:
        return RuleRelation.NONE  # it may hold other items, which would be lost
    ours, theirs = (_SCOPE_PHRASES.sub("", plain(lead)) for lead in (new_lead, old_lead))
    if (new_lead and old_lead) or _CONDITION.search(ours + theirs):
        return RuleRelation.NONE
    return RuleRelation.REPLACES if _DENIAL.search(ours + theirs) else RuleRelation.NONE


def _covers(whole: _Stance, part: _Stance) -> bool:
    return part.wanted <= whole.wanted and part.refused <= whole.refused


def _overturns(new: _Stance, old: _Stance) -> bool:
    if len(old.wanted) > 1 or len(old.refused) > 1:
        return False  # the rest of it would be lost
    if new.wanted & old.refused or new.refused & old.wanted:
        return True
    return new.chooses and old.chooses and any(_rivals(a, b) for a, b in product(new.wanted, old.wanted))


def _side_by_side(new: _Stance, old: _Stance) -> bool:
    """A rule and its exception, or rules about two kinds of one thing: "client tests" and "server tests"."""
    kinds = any(_rivals(a, b) and a[-1] == b[-1] for a, b in product(new.wanted, old.wanted))
    return kinds or len(new.conditions) != len(old.conditions)


def _rivals(a: Phrase, b: Phrase) -> bool:
    """The same but for one word, where one setting seldom takes both: npm and pnpm, tabs and spaces."""
    differing = [pair for pair in zip(a, b, strict=True) if pair[0] != pair[1]] if len(a) == len(b) else []
    if len(differing) != 1:
        return False
    left, right = (lexicon.CHOICES.get(lexicon.meaning(word)[0], frozenset()) for word in differing[0])
    return not left.isdisjoint(right)


@lru_cache(maxsize=2048)
def _stance(rule: str) -> _Stance:
    words = _REASON.sub("", _SCOPE_PHRASES.sub("", plain(re.sub(r"[.!?]+\s|\n", ", ", rule))))
    words = _MOVING.sub("use", words)
    wanted, refused, conditions = set[Phrase](), set[Phrase](), set[Phrase]()
    for clause in _BREAK.split(words):
        split = condition.start() if (condition := _CONDITION.search(clause)) else len(clause)
        claim, denials = _DENIAL.subn("", clause[:split])
        (refused if denials else wanted).add(_phrase(claim))
        conditions.add(_phrase(clause[split:]))
    return _Stance(wanted - {()}, refused - {()}, conditions - {()}, chooses=bool(_CHOOSING.search(words)))


def _phrase(words: str) -> Phrase:
    return tuple(map(stem, _FILLER.sub("", words).split()))
