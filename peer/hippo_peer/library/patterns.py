"""Patterns: equivalent lessons counted as one. Pure, so that every machine that sees the same lessons agrees."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from datetime import datetime

from hippo_engine import decay

HARM_WEIGHT = 2  # one report of harm offsets this many of help
HARM_REPORTS = 2  # a single report may be a mistake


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
    """It has no text of its own: one member is shown."""

    members: tuple[Entry, ...]

    @property
    def shown(self) -> Entry:
        """Your own machines' wording before a teammate's, then the one that served best."""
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
        """By kind and not by tags: a sender does not set rank."""
        first = decay.first_half_life([self.shown.kind])
        return first + decay.RETRIEVAL_BONUS_DAYS * self.retrievals

    @property
    def is_rule(self) -> bool:
        return self.shown.is_rule

    def _most_projects(self, projects_of: Callable[[Entry], Iterable[str]]) -> int:
        """A project has another id in each circle, so a sum over circles would count it twice."""
        by_circle: dict[str, set[str]] = defaultdict(set)
        for member in self.members:
            by_circle[member.circle_id].update(projects_of(member))
        return max(map(len, by_circle.values()))

    def _total(self, count_of: Callable[[Entry], int]) -> int:
        return sum({member.id: count_of(member) for member in self.members}.values())


def cluster(entries: Iterable[Entry], linked: Mapping[int, Set[int]]) -> list[Pattern]:
    """Each lesson, in order of id, joins the first pattern with all of whose members it is linked.

    A chain of small rewordings can end in a contradiction, so a link to some of the members is not enough.
    """
    groups: list[list[Entry]] = []
    group_of: dict[int, int] = {}
    previous: Entry | None = None
    for entry in sorted(entries, key=lambda entry: (entry.id, entry.circle_id)):
        near = linked.get(entry.doc, frozenset())
        if previous and previous.id == entry.id:  # one lesson in two circles, which needs no model to be seen
            number = group_of[previous.doc]
        else:
            touched = sorted({group_of[doc] for doc in near if doc in group_of})
            number = next((n for n in touched if all(member.doc in near for member in groups[n])), len(groups))
        if number == len(groups):
            groups.append([])
        groups[number].append(entry)
        group_of[entry.doc] = number
        previous = entry
    return [Pattern(tuple(group)) for group in groups]
