"""Words several episodes as one lesson, losing no fact."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations, pairwise

from hippo_engine.compare.judge import Relation, compare
from hippo_engine.compare.statement import Statement, read

MIN_EPISODES = 3
MAX_EPISODES = 24
MAX_EPISODE_CHARACTERS = 2000
_MAX_SLOTS = 3
_MAX_SLOT_WORDS = 4
_MIN_CORE_TERMS = 2

_WORD = re.compile(r"\S*[^\s,;:.]|\S")  # punctuation that ends a word stands alone
_SPACE_BEFORE_MARK = re.compile(r" ([,;:.])(?= |$)")
_PART_BREAK = re.compile(r"(?<=[.;!?])\s+|\s+(?=(?:because|since|so|but)\s)")


def word_pattern(texts: Sequence[str]) -> str | None:
    """One text for recurring episodes, in the order given, or None if they disagree or share too little."""
    if not MIN_EPISODES <= len(texts) <= MAX_EPISODES or max(map(len, texts)) > MAX_EPISODE_CHARACTERS:
        return None
    episodes = list(dict.fromkeys(" ".join(text.split()) for text in texts))
    statements = [read(episode) for episode in episodes]
    core = frozenset.intersection(*(statement.keys for statement in statements))
    if len(core) < _MIN_CORE_TERMS or any(statement.foreign for statement in statements):
        return None
    if any(compare(a, b, None).relation is Relation.CONFLICT for a, b in combinations(episodes, 2)):
        return None
    return _fill_template(episodes) or _extend_central(episodes)


def _fill_template(episodes: list[str]) -> str | None:
    """For episodes that differ in a few short slots: their common wording, with each slot's values listed."""
    rows = [_WORD.findall(episode) for episode in episodes]
    columns = _columns(rows)
    slots = [column for column in columns if len(set(column)) > 1]
    if len(slots) > _MAX_SLOTS or not all(_fits_a_list(value) for slot in slots for value in slot):
        return None
    parts = [_listed(column) if column in slots else column[0] for column in columns]
    if len(slots) > 1:
        parts[len(parts) - 1 - columns[::-1].index(slots[-1])] += " respectively"
    return _SPACE_BEFORE_MARK.sub(r"\1", " ".join(filter(None, parts)))


def _columns(rows: list[list[str]]) -> list[list[str]]:
    """The rows cut at the words that all have in the same order. A column holds one piece of each row."""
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
    words = value.split()
    return 0 < len(words) <= _MAX_SLOT_WORDS and {",", ".", ";", "and"}.isdisjoint(words) and not read(value).denials


def _listed(values: list[str]) -> str:
    return f"{', '.join(values[:-1])} and {values[-1]}"


def _extend_central(episodes: list[str]) -> str:
    """The episode most like the others, then the parts of each other one that say something more."""
    lead = max(episodes, key=lambda one: sum(_likeness(read(one), read(other)) for other in episodes))
    known = _claims(read(lead))
    additions = []
    for episode in episodes:
        if not _claims(read(episode)) <= known:
            opening, *parts = _PART_BREAK.split(episode)  # the opening stays, to say which episode this is
            new = [part for part in parts if not _claims(read(part)) <= known]
            additions.append(" ".join([opening, *new]).rstrip(".;"))
    return f"{lead.rstrip('.;')}. Likewise: {'; '.join(dict.fromkeys(additions))}." if additions else lead


def _likeness(a: Statement, b: Statement) -> float:
    return len(a.keys & b.keys) / len(a.keys | b.keys)


def _claims(statement: Statement) -> set[tuple[str, bool]]:
    return {(term.key, term.denied) for term in statement.terms}
