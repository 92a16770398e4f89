"""Finds the decisions, the errors with their fixes, and the preferences in a summary of some work. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_node.capture.prose import Sentence, sentences, unfenced_lines, without_markup

MAX_NOTE_CHARACTERS = 1000
_LEAST_WORDS = 3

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


class Note(NamedTuple):
    kind: str
    content: str


def find_notes(text: str) -> list[Note]:
    notes = (note for note in _notes(text) if len(note.content) <= MAX_NOTE_CHARACTERS)
    return list(dict.fromkeys(note for note in notes if len(note.content.split()) >= _LEAST_WORDS))


def _notes(text: str) -> Iterator[Note]:
    section = None
    for first, *explanations in _passages(text):
        label = _LABEL.match(first.bare)
        if first.bare.startswith("#") or first.bare.rstrip("*").endswith(":") or (label and label[0] == first.bare):
            section = label.lastgroup if label else None
            continue
        content = " ".join(sentence.text for sentence in (first, *explanations))
        if label:
            kind = label.lastgroup
        elif explanations and _TROUBLE.search(first.text):
            kind = "error"
        else:
            bare = " ".join(sentence.bare for sentence in (first, *explanations))[:MAX_NOTE_CHARACTERS]
            worded = (kind for kind, wording in _WORDINGS.items() if wording.search(bare))
            kind = section if section and first.listed else next(worded, None)
        if kind and not first.bare.endswith("?"):
            yield Note(kind, content)


def _passages(text: str) -> Iterator[list[Sentence]]:
    """Each sentence, with those after it that give its cause or its fix."""
    lines = (line.strip() for line in unfenced_lines(without_markup(text)))
    passage: list[Sentence] = []
    for sentence in sentences("\n".join(line for line in lines if not line.startswith(">"))):
        if passage and not (_EXPLAINS.match(sentence.bare) and _can_be_explained(passage[0], sentence)):
            yield passage
            passage = []
        passage.append(sentence)
    if passage:
        yield passage


def _can_be_explained(first: Sentence, explanation: Sentence) -> bool:
    """In a list, "Fixed the typo" is the next item, while "Fix: ..." belongs to the last."""
    start = first.text[:MAX_NOTE_CHARACTERS]
    if start.startswith("#") or start.endswith(":") or (explanation.listed and ":" not in explanation.bare[:16]):
        return False
    return bool(_LABEL.match(start) or _TROUBLE.search(start) or _WORDINGS["decision"].search(start))
