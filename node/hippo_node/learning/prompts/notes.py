"""Finds the decisions, errors and preferences in an agent's summary, and the lasting facts in a chat. Pure."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from hippo_node.learning.prompts.cues import VETOES, matching, plain
from hippo_node.learning.prompts.outline import Outline
from hippo_node.learning.prompts.prose import (
    Sentence,
    is_label,
    own_sentences,
    sentences,
    unfenced_lines,
    without_markup,
)
from hippo_node.learning.prompts.rules import MAX_RULE_CHARACTERS, MAX_SENTENCES, find_rules

MAX_NOTE_CHARACTERS = 1000
MAX_QUOTED_CHARACTERS = 4000  # of a note with its headings and lead-in
_LEAST_WORDS = 3
_LABEL_LEVEL = 7  # below every heading

_LABELS = {
    "decision": r"decisions?(?: made)?|decided",
    "error": r"errors?(?: and fixes)?|bugs?|problems?|gotchas?|pitfalls?|mistakes?|lessons?(?: learned)?",
    "preference": r"(?:user )?preferences?|rules?|conventions?",
}
_LABEL = re.compile(
    r"(?:#+ )?\**(?:key )?(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _LABELS.items()) + r")\**(?::|$)",
    re.IGNORECASE,
)
_WORDINGS = {
    "error": re.compile(
        r"\b(?:(?:failed|fails|failing|crashed|crashes|broke|breaks|hung|hangs)\b.*\b(?:because|due to|until|unless)"
        r"|caused by|root cause|(?:issue|problem|bug|error) was|fixed\b.*\bby|the (?:fix|workaround) (?:was|is))\b",
        re.IGNORECASE,
    ),
    "decision": re.compile(
        r"(?<!not )(?<!n't )\b(?:decided|chose|settled on|opted (?:for|to)|agreed (?:on|to)|(?:went|going|go) with"
        r"|switched (?:from|to)|we(?:'ll| will) use)\b(?! yet)",
        re.IGNORECASE,
    ),
    "preference": re.compile(
        r"\b(?:(?:user|team|i|we) (?:prefers?|dislikes?|always|never)|user wants\b.*\b(?:always|never|every))\b"
        r"|^(?:always|never(?! mind)|prefer|avoid|do not|don't|use\b.*\b(?:not|instead of))\b",
        re.IGNORECASE,
    ),
}
_TROUBLE = re.compile(r"\b(?:\w*error|\w*exception|fail\w*|crash\w*|broke\w*|hung|hangs|timed out)\b", re.IGNORECASE)
_EXPLAINS = re.compile(
    r"\**(?:the )?(?:fix(?:ed)?|solution|solved|resolved|workaround|(?:root )?cause|reason)\b", re.IGNORECASE
)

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


class Note(NamedTuple):
    kind: str
    content: str


def find_notes(text: str) -> list[Note]:
    lines = (
        line.lstrip("> ") if is_label(line) and ">" in line else line for line in unfenced_lines(without_markup(text))
    )
    own = "\n".join(line.rstrip() for line in lines if not line.lstrip().startswith(">"))
    return list(dict.fromkeys(note for section in _sections(sentences(own)) for note in _notes(*section)))


def _sections(summary: Iterable[Sentence]) -> Iterator[tuple[list[str], str | None, list[Sentence]]]:
    """The sentences under each heading, with the headings above them and the kind of note that the nearest names."""
    titles: dict[float, str] = {}
    kind, level = None, 0
    section: list[Sentence] = []
    for sentence in summary:
        label = _LABEL.match(sentence.bare)
        is_only_a_label = label is not None and not sentence.bare[label.end() :].strip("*")
        if not (sentence.bare.startswith("#") or (is_only_a_label and not sentence.listed)):
            if section or not titles or "\n" in sentence.before:
                section.append(sentence)
            else:
                titles[level] += f" {sentence.text}"  # a heading such as "## 2. Rejected" reads as two sentences
            continue
        yield list(filter(None, titles.values())), kind, section
        if section and is_label(section[-1].bare):
            titles[level + 0.5] = section[-1].text
        level = len(sentence.bare) - len(sentence.bare.lstrip("#")) or _LABEL_LEVEL
        titles = {depth: title for depth, title in titles.items() if depth < level}
        kind, section = label.lastgroup if label else None, []
        # "Decisions" adds nothing to the items under it, whereas "Mistakes" turns them round.
        titles[level] = "" if is_only_a_label and kind != "error" else sentence.text.lstrip("# ")
    yield list(filter(None, titles.values())), kind, section


def _notes(titles: list[str], listed_kind: str | None, section: list[Sentence]) -> Iterator[Note]:
    outline = Outline(section)
    heading = " > ".join(title.rstrip(":") for title in titles)
    for start, end in _passages(section):
        first, label = section[start], _LABEL.match(section[start].bare)
        if is_label(first.bare) and (label or not first.bare.rstrip("*").endswith(".")):
            listed_kind = label.lastgroup if label else listed_kind
            continue
        bare = " ".join(sentence.bare for sentence in section[start:end])
        if len(bare) > MAX_NOTE_CHARACTERS or first.bare.endswith("?"):
            continue
        if label:
            kind = label.lastgroup
        elif end - start > 1 and _TROUBLE.search(first.text):
            kind = "error"
        else:
            worded = (kind for kind, wording in _WORDINGS.items() if wording.search(bare))
            kind = listed_kind if listed_kind and first.listed else next(worded, None)
        if kind and len(" ".join(each.text for each in section[start:end]).split()) >= _LEAST_WORDS:
            quoted = outline.quote(start, end)
            if quoted and len(heading) + len(quoted) <= MAX_QUOTED_CHARACTERS:
                yield Note(kind, f"{heading}: {quoted}" if heading else quoted)


def _passages(section: list[Sentence]) -> Iterator[tuple[int, int]]:
    """The span of each sentence, with those after it that give its cause or its fix."""
    start = 0
    for place, sentence in enumerate(section):
        if place and not (_EXPLAINS.match(sentence.bare) and _can_be_explained(section[start], sentence)):
            yield start, place
            start = place
    if section:
        yield start, len(section)


def _can_be_explained(first: Sentence, explanation: Sentence) -> bool:
    """Whether a sentence may be the explanation of the first.

    In a list, "Fixed the typo" is the next item, while "Fix: ..." belongs to the last.
    """
    start = first.text[:MAX_NOTE_CHARACTERS]
    if start.endswith(":") or (explanation.listed and ":" not in explanation.bare[:16]):
        return False
    return bool(_LABEL.match(start) or _TROUBLE.search(start) or _WORDINGS["decision"].search(start))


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
