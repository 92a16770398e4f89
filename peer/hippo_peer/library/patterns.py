"""Patterns: equivalent lessons counted as one. Pure, so that every machine that sees the same lessons agrees."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hippo_engine import decay
from hippo_engine.compare import same_lesson
from hippo_engine.embedding import DIMENSIONS, Vector

HARM_WEIGHT = 2  # one report of harm offsets this many of help
HARM_REPORTS = 2  # a single report may be a mistake
MIN_COSINE = 0.7
PATTERNS_TRIED = 8
WITNESSES = 8

_NO_VECTOR = np.zeros(DIMENSIONS, np.float32)  # while a new model's vectors are being made


@dataclass(frozen=True, slots=True)
class Entry:
    """A lesson in one circle, with this machine's use of it."""

    doc: int
    id: str
    circle_id: str
    circle: str
    personal: bool
    author: str
    author_name: str
    lesson_id: str
    project_id: str
    project_name: str
    content: str
    tags: tuple[str, ...]
    stack: tuple[str, ...]
    kind: str
    error_signature: str
    created: datetime
    hold_reasons: tuple[str, ...]
    helped: tuple[str, ...]
    harmed: tuple[str, ...]
    retrievals: int
    last_retrieved: datetime
    idle_days: float
    good: int
    bad: int

    @property
    def is_rule(self) -> bool:
        return self.kind == "rule" and self.personal


@dataclass(frozen=True)
class Pattern:
    """Lessons that teach the same thing. It has no text of its own: one member is shown."""

    members: tuple[Entry, ...]

    @property
    def shown(self) -> Entry:
        """The member to show: your own machines' wording before a teammate's, then the one that served best."""
        return min(self.members, key=lambda m: (not m.personal, HARM_WEIGHT * len(m.harmed) - len(m.helped), m.id))

    @property
    def learners(self) -> int:
        return self._most_projects(lambda member: [member.project_id])

    @property
    def confirmations(self) -> int:
        return self._most_projects(lambda member: (member.project_id, *member.helped))

    @property
    def helped(self) -> int:
        return max(self._most_projects(lambda member: member.helped), self._total(lambda member: member.good))

    @property
    def harmed(self) -> int:
        return max(self._most_projects(lambda member: member.harmed), self._total(lambda member: member.bad))

    @property
    def harmful(self) -> bool:
        return self.harmed >= HARM_REPORTS and HARM_WEIGHT * self.harmed > self.helped

    @property
    def retrievals(self) -> int:
        return self._total(lambda member: member.retrievals)

    @property
    def idle_days(self) -> float:
        return min(member.idle_days for member in self.members)

    @property
    def half_life_days(self) -> float:
        """The half-life, by kind and not by tags: a sender does not set rank."""
        first = decay.first_half_life([self.shown.kind])
        return first + decay.RETRIEVAL_BONUS_DAYS * self.retrievals

    @property
    def is_rule(self) -> bool:
        return self.shown.is_rule

    def _most_projects(self, projects_of: Callable[[Entry], Iterable[str]]) -> int:
        """Count the projects in the circle that has the most.

        A project has another id in each circle, so a sum over circles would count it twice.
        """
        by_circle: dict[str, set[str]] = defaultdict(set)
        for member in self.members:
            by_circle[member.circle_id].update(projects_of(member))
        return max(map(len, by_circle.values()))

    def _total(self, count_of: Callable[[Entry], int]) -> int:
        return sum({member.id: count_of(member) for member in self.members}.values())


@lru_cache(maxsize=16_384)  # a large pattern is settled again for every query that finds it
def teach_the_same(a: str, b: str, cosine: float) -> bool:
    return a == b or (cosine >= MIN_COSINE and same_lesson(a, b, cosine))


def cluster(entries: Iterable[Entry], vectors: Mapping[int, Vector], linked: Mapping[int, Set[int]]) -> list[Pattern]:
    """Group lessons into patterns.

    Each lesson, in order of id, joins the nearest pattern whose members all teach what it does.
    A chain of small rewordings can end in a contradiction, so to match one member is not enough. In a large pattern
    the first member and the nearest ones stand for the rest: a lesson's opposite is worded most like it.
    The result depends on ids, texts and vectors alone. `linked` only spares the comparisons that were made before.
    """
    copies: dict[str, list[Entry]] = defaultdict(list)  # one lesson has an entry in each circle that got it
    for entry in sorted(entries, key=lambda entry: (entry.id, entry.circle_id)):
        copies[entry.id].append(entry)
    lessons = [first for first, *_ in copies.values()]
    if len(lessons) == 1:
        return [Pattern(tuple(copies[lessons[0].id]))]
    matrix = np.array([vectors.get(lesson.doc, _NO_VECTOR) for lesson in lessons], np.float64)

    def match(new: int, old: int, cosine: float) -> bool:
        a, b = lessons[new], lessons[old]
        return b.doc in linked[a.doc] or teach_the_same(a.content, b.content, cosine)

    groups: dict[int, list[int]] = {}  # positions in `lessons`, by that of the first member
    for new in range(len(lessons)):
        cosines = (matrix[:new] @ matrix[new]).round(6)  # so that the order in which a processor adds does not show
        for first in _nearest(list(groups), cosines, PATTERNS_TRIED):
            witnesses = [first, *_nearest(groups[first][1:], cosines, WITNESSES)]
            if all(match(new, old, float(cosines[old])) for old in witnesses):
                groups[first].append(new)
                break
        else:
            groups[new] = [new]
    return [Pattern(tuple(entry for at in group for entry in copies[lessons[at].id])) for group in groups.values()]


def _nearest(positions: list[int], cosines: NDArray[np.float64], count: int) -> list[int]:
    return [positions[at] for at in np.argsort(-cosines[positions], kind="stable")[:count]]
