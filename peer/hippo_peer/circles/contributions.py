"""What each member has shared."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from hippo_peer.circles.members import find_member, names_in
from hippo_peer.machine import Machine
from hippo_peer.store import feed
from hippo_peer.store.log import Log
from hippo_peer.store.tables import batches
from hippo_peer.views import Lesson


@dataclass(frozen=True)
class Contributor:
    circle: str
    key: str
    name: str
    is_self: bool
    lessons: int  # that are shown
    projects: dict[str, int]  # lessons by project, in the personal circle


def contributors(machine: Machine) -> list[Contributor]:
    """List every member, and every former one with lessons that were kept."""
    with machine.store.read() as transaction:
        return [contributor for log in transaction.logs() for contributor in _contributors(log, machine.key.public)]


def lessons_by(machine: Machine, who: str) -> list[Lesson]:
    with machine.store.read() as transaction:
        logs = transaction.logs()
        key = find_member(logs, who)
        return [lesson for log in logs for lesson in _lessons(log, key)]


def _contributors(log: Log, me: bytes) -> Iterator[Contributor]:
    for key, name in sorted(names_in(log).items(), key=lambda member: member[1]):
        projects = Counter(lesson.project_name for lesson in _lessons(log, key) if lesson.visible)
        if projects or log.trust.role(key):
            named = {project: lessons for project, lessons in projects.most_common() if project}
            yield Contributor(log.circle.name, key.hex(), name, key == me, projects.total(), named)


def _lessons(log: Log, author: bytes) -> Iterator[Lesson]:
    for subjects in batches({record.subject: None for record in log.signed_by(author, ["lesson"]) if record.subject}):
        lessons, _ = feed.states(log, subjects)
        yield from lessons
