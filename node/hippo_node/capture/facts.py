"""Finds what a user says of themselves and their work, for importers of old chats. Pure."""

import re
from itertools import islice

from hippo_node.capture.cues import VETOES, matching, plain
from hippo_node.capture.outline import Outline
from hippo_node.capture.prose import own_sentences, without_markup
from hippo_node.capture.rules import MAX_QUOTED_CHARACTERS, MAX_RULE_CHARACTERS, MAX_SENTENCES, find_rules

_FIRST_PERSON = re.compile(r"\b(?:i|im|my|we|our)\b", re.IGNORECASE)
_FACT = re.compile(
    r"""(?:(?:remember|note|for\ context|just\ so\ you\ know)(?:\ that|\ [,:])?\ )?(?:
      (?:im|i\ am)\ (?:an?\ (?!bit|little|lot)|based\ in|allergic|vegan|vegetarian|colou?r\ ?blind|new\ to)
    | i\ (?:work|live)\ (?:at|as|for|in|on|with)\b
    | (?:i|we)\ (?:(?:mostly|mainly|usually|always|never|only|dont)\ )?
        (?:use|prefer|maintain|deploy|host|develop|speak)\ (?!this|that|it\b|these|the\ (?:first|second|last|other))
    | we\ (?:decided|chose|settled\ on|switched\ (?:to|from)|migrated\ (?:to|from))\b
    | (?:my|our)\ (?:\w+\ )?(?:name|job|role|team|company|stack|editor|shell|os|laptop|time\ ?zone|database|backend
        |frontend|app|project|api|ci|servers?|cluster)
        \ (?:is\ (?!\w+ing\b|not|down|broken|slow|stuck|too)|uses|runs\ (?:on|in))
    )""",
    re.VERBOSE,
)


def lasting_facts(text: str) -> list[str]:
    """The rules, preferences and facts in one turn of a user's, each in their own words."""
    found = find_rules(text)
    turn = list(islice(own_sentences(without_markup(text)), MAX_SENTENCES))
    outline = Outline(turn)
    for place, sentence in enumerate(turn):
        if len(sentence.text) > MAX_RULE_CHARACTERS or "?" in sentence.bare or not _FIRST_PERSON.search(sentence.bare):
            continue
        words = plain(sentence.bare)
        is_new = not any(rule in sentence.text or sentence.text in rule for rule in found)
        if is_new and _FACT.match(words) and not matching(VETOES, words):
            found.append(outline.quote(place, place + 1))
    return [fact for fact in found if 0 < len(fact) <= MAX_QUOTED_CHARACTERS]
