"""Finds the lasting instructions in a user's turn. Pure, and linear in the turn's length.

Patterns say which sentences could be instructions, and a fitted linear model says which of those would last.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hippo_engine.logistic import chance, load_weights
from hippo_node.learning.prompts.cues import FORMS, HINTS, VETOES, matching, plain, wording
from hippo_node.learning.prompts.outline import Outline
from hippo_node.learning.prompts.prose import Sentence, own_sentences, without_markup

WEIGHTS = Path(__file__).with_name("weights.json")
LEAST_PROBABILITY = 0.45
MAX_RULE_CHARACTERS = 300
MAX_QUOTED_CHARACTERS = 2000  # of a rule with its lead-in
MAX_SENTENCES = 40  # nobody types more: a longer turn is a document

_WORDS = (3, 6, 12, 20, 30)
_SENTENCES = (2, 3, 5, 9)
_FOR_GOOD = frozenset({"onward", "remember", "named", "ever"})
_FIRM = _FOR_GOOD | {"always", "never", "we_always", "we_do", "dont_use", "stop", "each_time"}
_FIRM |= {"permission", "repeated", "this_repo"}
# The longer a turn, the likelier that it is a task's description or pasted, and the plainer a rule in it must be.
BRIEF_CHARACTERS, LONG_CHARACTERS = 300, 1200
_NEIGHBOURS = {
    name: (VETOES | FORMS | HINTS)[name]
    for name in ("task", "screen", "file", "wish", "passing", "repeated", "named", "onward", "trouble", "answering")
}
_POLITE_ORDER = re.compile(r"(?:can|could|would|will) you\b|how many times\b")
_INTERJECTIONS = re.compile(
    r"(?:(?:(?:no|nope|ok|okay|ugh|wrong|also|and|btw|actually|again|good|thanks) ?){1,3}[,.!:—]+\s+)+", re.IGNORECASE
)
_NEXT_TASK = re.compile(r"[,;] (?:and )?now (?=fix|add|make|do|go|run|update|finish|continue|please)", re.IGNORECASE)
_LEANS_BACK = re.compile(r"\b(?:do(?:ing)? (?:that|this|it|so)|use (?:that|it|them)|stop it|^(?:run )?it|^that goes)\b")
_REMEDY = re.compile(r"(?:use|instead)\b|.* instead$")


class Candidate(NamedTuple):
    content: str
    signs: set[str]

    @property
    def probability(self) -> float:
        return chance(load_weights(WEIGHTS), dict.fromkeys(self.signs, 1))


def find_rules(text: str) -> list[str]:
    """Find the rules in a turn, each in the user's own words, so that no negation or condition is lost."""
    found = (each.content for each in candidates(text) if each.probability >= LEAST_PROBABILITY)
    rules = dict.fromkeys(found)
    return [rule for rule in rules if not any(_holds(other, rule) for other in rules)]


def _holds(whole: str, part: str) -> bool:
    return whole.endswith(f". {part}") or (whole != part and f"\n{part}\n" in f"\n{whole}\n")


def candidates(text: str) -> Iterator[Candidate]:
    text = without_markup(text).rstrip().lstrip("\n")
    turn = list(islice(own_sentences(text), MAX_SENTENCES + 1))
    if len(turn) > MAX_SENTENCES:
        return
    turn = [_without_next_task(sentence) for sentence in turn]
    plains = [plain(sentence.bare[:MAX_RULE_CHARACTERS]) for sentence in turn]
    setting = _setting(turn, plains)
    marks = _FOR_GOOD if len(text) > LONG_CHARACTERS else _FIRM
    outline = Outline(turn)
    heading: list[str] = []
    for place, (sentence, words) in enumerate(zip(turn, plains, strict=True)):
        heading = heading if sentence.listed or (place and turn[place - 1].bare.endswith(":")) else []
        is_marked = any(FORMS[form].search(words) for form in marks)
        forms = matching(FORMS, words) if is_marked or heading or len(text) <= BRIEF_CHARACTERS else []
        if sentence.bare.endswith(":"):
            heading = [form for form in forms if form in _FOR_GOOD]
            continue
        forms += heading
        if forms and _could_be_a_rule(sentence, words) and (content := _content(turn, plains, place, outline)):
            signs = _signs(words, {*forms})
            if _FOR_GOOD.isdisjoint(forms):
                signs |= setting | ({"listed"} if sentence.listed else set())
            if _FIRM.isdisjoint(forms) and len(turn) > 1:
                signs.add("mild among others")
            yield Candidate(content, signs)


def _signs(words: str, forms: set[str]) -> set[str]:
    """Return the signs in a sentence's own words."""
    counts = {
        "words": bisect(_WORDS, words.count(" ") + 1),
        "forms": min(len(forms), 3),
        "firm": min(len(forms & _FIRM), 2),
    }
    return {*forms, *matching(HINTS, words), *wording(words), *(f"{what} {count}" for what, count in counts.items())}


def _setting(turn: list[Sentence], plains: list[str]) -> set[str]:
    """Return the signs in the rest of the turn.

    Beside a task or a question, an instruction is most often about that alone.
    """
    signs = {f"sentences {bisect(_SENTENCES, len(turn))}"}
    if len(turn) > 1:
        signs |= {f"beside {name}" for words in plains for name in matching(_NEIGHBOURS, words)}
        signs |= {"beside question" for sentence in turn if sentence.bare.endswith("?")}
    return signs


def _could_be_a_rule(sentence: Sentence, words: str) -> bool:
    is_question = "?" in sentence.bare[-3:] and not _POLITE_ORDER.match(words)
    return len(sentence.text) <= MAX_RULE_CHARACTERS and " " in words and not (is_question or matching(VETOES, words))


def _without_next_task(sentence: Sentence) -> Sentence:
    task = _NEXT_TASK.search(sentence.bare)
    end = task.start() if task else None
    return sentence._replace(text=sentence.text[:end], bare=sentence.bare[:end])


def _content(turn: list[Sentence], plains: list[str], place: int, outline: Outline) -> str:
    """Quote a rule with its lead-in, the sentence that it leans on, and the one that says what to do instead."""
    start, end = place, place + 1
    if _LEANS_BACK.search(plains[place]) and "," not in plains[place] and plains[place].count(" ") < 8:
        if not place or len(turn[place - 1].text) > MAX_RULE_CHARACTERS:
            return ""  # "never do that again" would mean nothing in another session
        start -= 1
    is_followed = end < len(turn) and not turn[end].listed  # the next item of a list is a rule of its own
    if is_followed and _REMEDY.match(plains[end]) and _could_be_a_rule(turn[end], plains[end]):
        end += 1
    content = outline.quote(start, end)
    if "\n" in content:
        is_for_now = any(VETOES["passing"].search(plain(line)) for line in content.splitlines())
        return "" if is_for_now or len(content) > MAX_QUOTED_CHARACTERS else content
    return content[opening.end() :] if (opening := _INTERJECTIONS.match(content)) else content
