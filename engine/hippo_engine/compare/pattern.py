"""Words several episodes as one lesson, losing no fact."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from itertools import combinations, pairwise

from hippo_engine.compare import lexicon
from hippo_engine.compare.difference import common_start, difference, overlap
from hippo_engine.compare.judge import Relation, compare
from hippo_engine.compare.statement import read

_MIN_EPISODES = 3
_MAX_EPISODES = 24
_MAX_EPISODE_CHARACTERS = 1000
_MIN_COMMON_TERMS = 2
_MAX_SLOTS = 3
_MAX_SLOT_WORDS = 3
_MIN_REPEATED_WORDS = 3

_WORD = re.compile(r"\S*[^\s,;:.]|\S")  # punctuation that ends a word stands alone
_SPACE_BEFORE_MARK = re.compile(r" ([,;:.])(?= |$)")
_PART_BREAK = re.compile(r"(?<=[.;!?]) | (?=(?:because|since|so|but) )")
_BREAKS_A_LIST = frozenset({",", ";", ":", ".", "and", "or"})
_NO_CONTEXT = _BREAKS_A_LIST | {"the", "a", "an", "of"}

Column = list[str]  # one piece of each episode


def word_pattern(texts: Sequence[str]) -> str | None:
    """Write one text for recurring episodes, or None if they disagree, share too little or are too long."""
    if not _MIN_EPISODES <= len(texts) <= _MAX_EPISODES or max(map(len, texts)) > _MAX_EPISODE_CHARACTERS:
        return None
    episodes = list(dict.fromkeys(" ".join(text.split()) for text in texts))
    common = frozenset.intersection(*(read(episode).keys for episode in episodes))
    if len(common) < _MIN_COMMON_TERMS or any(read(episode).foreign for episode in episodes):
        return None
    if any(_disagree(a, b) for a, b in combinations(episodes, 2)):
        return None
    return _from_template(episodes) or _from_most_central(episodes)


def _disagree(a: str, b: str) -> bool:
    """Whether two episodes contradict each other.

    One suite passing and another failing is no conflict, but no pattern either.
    """
    return difference(read(a), read(b)).negated or compare(a, b, None).relation is Relation.CONFLICT


def _from_template(episodes: list[str]) -> str | None:
    """Word a pattern for episodes that differ only in a few short slots."""
    columns = _columns([_WORD.findall(episode) for episode in episodes])
    slots = [index for index, column in enumerate(columns) if len(set(column)) > 1]
    if not 0 < len(slots) <= _MAX_SLOTS or not all(_fits_a_list(value) for slot in slots for value in columns[slot]):
        return None
    if len(slots) == 1:
        pieces = [_listed(column) if index in slots else column[0] for index, column in enumerate(columns)]
        return _SPACE_BEFORE_MARK.sub(r"\1", " ".join(filter(None, pieces)))
    # Slots that vary together stay together: "Likewise: web, on Tuesday; api, on Friday".
    values = zip(*(_with_word_before(columns, slot) for slot in slots), strict=True)
    return _likewise(episodes[0], [", ".join(row) for row in values][1:])


def _columns(rows: list[list[str]]) -> list[Column]:
    """The rows cut around each word that all of them have in the same order."""
    positions = []
    for row in rows:
        blocks = SequenceMatcher(None, rows[0], row).get_matching_blocks()
        positions.append({block.a + step: block.b + step for block in blocks for step in range(block.size)})
    anchors = [index for index in range(len(rows[0])) if all(index in position for position in positions)]
    pieces = []
    for row, position in zip(rows, positions, strict=True):
        cuts = [0, *(cut for anchor in anchors for cut in (position[anchor], position[anchor] + 1)), len(row)]
        pieces.append([" ".join(row[start:end]) for start, end in pairwise(cuts)])
    return [list(column) for column in zip(*pieces, strict=True)]


def _fits_a_list(value: str) -> bool:
    words, statement = value.split(), read(value)
    return (
        len(words) <= _MAX_SLOT_WORDS
        and _BREAKS_A_LIST.isdisjoint(words)
        and bool(statement.keys)
        and not statement.denials
    )


def _listed(values: Column) -> str:
    *others, last = dict.fromkeys(values)
    return f"{', '.join(others)} and {last}"


def _with_word_before(columns: list[Column], slot: int) -> Column:
    word = columns[slot - 1][0] if slot else ""
    return [value if word.lower() in _NO_CONTEXT else f"{word} {value}".strip() for value in columns[slot]]


def _from_most_central(episodes: list[str]) -> str:
    """The episode most like the others, then those parts of each other one that it does not already say."""
    lead = max(episodes, key=lambda one: sum(overlap(read(one), read(other)) for other in episodes))
    said = {read(part).keys: part for part in _PART_BREAK.split(lead)}

    def is_new(part: str) -> bool:
        twin = said.get(read(part).keys)
        return twin is None or compare(part, twin, None).relation is not Relation.DUPLICATE

    additions = []
    for episode in episodes:
        opening, *parts = _PART_BREAK.split(episode)
        new = list(filter(is_new, parts))
        if episode != lead and (new or is_new(opening)):
            additions.append(reduce(_joined, new, _unlike(lead, opening)))  # the opening says which episode this is
    return _likewise(lead, additions)


def _unlike(lead: str, opening: str) -> str:
    """Return an opening without the words with which the lead starts too, except the last, which says what the rest
    stands for.
    """
    words = tuple(opening.split())
    repeated = common_start(tuple(lead.split()), words)
    return " ".join(words[repeated - 1 :]) if _MIN_REPEATED_WORDS <= repeated < len(words) else opening


def _joined(text: str, part: str) -> str:
    """The part that ended the sentence may have been left out."""
    continues = _PART_BREAK.match(f"{text} {part}", len(text))
    return f"{text} {part}" if continues else f"{text.removesuffix(',')}; {_mid_sentence(part)}"


def _mid_sentence(text: str) -> str:
    """Return the text with a small first letter, where the first word is surely no name."""
    word, space, rest = text.partition(" ")
    is_common = word.lower() in lexicon.FILLER or lexicon.is_past(word.lower())
    return word.lower() + space + rest if is_common and word.istitle() and word != "I" else text


def _likewise(lead: str, additions: list[str]) -> str:
    if not additions:
        return lead
    listed = "; ".join(dict.fromkeys(_mid_sentence(case).rstrip(",;").removesuffix(".") for case in additions))
    return f"{lead.removesuffix('.')}. Likewise: {listed}."
