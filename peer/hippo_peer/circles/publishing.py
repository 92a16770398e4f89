"""This machine's own lessons and votes: the only code that signs text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from sqlalchemy import select

from hippo_peer.clearance import ClearedLesson
from hippo_peer.identity.projects import fingerprint, salted_id
from hippo_peer.machine import Machine, sign_into
from hippo_peer.records.bodies import ID_BYTES, KEY_BYTES, Feedback, Lesson, Retract, Role
from hippo_peer.records.envelope import of_type
from hippo_peer.store.feed import EPOCH, by_subject
from hippo_peer.store.log import Log
from hippo_peer.store.schema import fingerprints, withdrawn
from hippo_peer.store.tables import batches, put
from hippo_peer.views import ProjectRef
from hippo_proto.errors import InvalidInputError, RefusedError
from hippo_proto.limits import MAX_LESSON_BYTES, check_size


@dataclass(frozen=True)
class OwnRecords:
    """What follows a machine from one personal circle to the next."""

    circle_id: bytes = b""
    lessons: list[Lesson] = field(default_factory=list)
    votes: list[Feedback] = field(default_factory=list)


def publish(machine: Machine, circle_id: str, lessons: Sequence[ClearedLesson], project: ProjectRef) -> set[str]:
    """Sign lessons into a circle.

    All or nothing, and safe to repeat. Returns the ids that now stand, which a retracted one never does.
    """
    with machine.store.writing(parse_id(circle_id)) as log:
        if log.trust.role(machine.key.public) < Role.MEMBER:
            raise RefusedError(f"This machine may not publish in {log.circle.name}. Ask an admin for a member's role.")
        drafts = {body.lesson_id: body for body in (_draft(machine, log, lesson, project) for lesson in lessons)}
        settled = _standing(machine, log, drafts) | _barred(machine, log, drafts)
        sign_into(log, machine.key, (body for lesson_id, body in drafts.items() if lesson_id not in settled))
        put(log.connection, fingerprints, fingerprint=fingerprint(project))
        return {lesson_id.hex() for lesson_id in _standing(machine, log, drafts)}


def circles_holding(machine: Machine, lesson_ids: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each own lesson that stands somewhere, the ids of those circles."""
    wanted = list(map(parse_id, lesson_ids))
    found: dict[str, list[str]] = {}
    with machine.store.read() as transaction:
        for log in transaction.logs():
            for lesson_id in _standing(machine, log, wanted):
                found.setdefault(lesson_id.hex(), []).append(log.circle.id.hex())
    return found


def retract(machine: Machine, lesson_ids: Iterable[str]) -> list[str]:
    """Retract wherever they are, and return the names of those circles. Follow it with `finish_erasure`."""
    wanted = list(map(parse_id, lesson_ids))
    with machine.store.write() as transaction:
        logs = transaction.logs()
        for lesson_id in wanted:
            put(transaction.connection, withdrawn, lesson_id=lesson_id)
        due = [(log, list(_due_retracts(machine, log, wanted))) for log in logs]
        for log, retracts in due:
            sign_into(log, machine.key, retracts)
    return [log.circle.name for log, retracts in due if retracts]


def retract_returned(machine: Machine) -> bool:
    """Retract the withdrawn lessons that a sync has brought back, as to a restored store."""
    with machine.store.read() as transaction:
        lesson_ids = transaction.connection.scalars(select(withdrawn.c.lesson_id)).all()
        due = [retract.lesson_id for log in transaction.logs() for retract in _due_retracts(machine, log, lesson_ids)]
    return bool(due and retract(machine, map(bytes.hex, due)))


def vote(machine: Machine, circle_id: str, author: str, lesson_id: str, project: ProjectRef, helped: bool) -> None:
    subject = parse_id(author, KEY_BYTES) + parse_id(lesson_id)
    with machine.store.writing(parse_id(circle_id)) as log:
        me, project_id = machine.key.public, salted_id(log.circle.id, fingerprint(project))
        mine = [v for v in of_type(Feedback, log.about([subject])) if (v.signer, v.body.project_id) == (me, project_id)]
        if log.trust.role(me) < Role.MEMBER or log.trust.votes(mine).get((me, project_id)) == helped:
            return
        revision = max((earlier.body.revision for earlier in mine), default=0) + 1
        sign_into(log, machine.key, [Feedback(subject[:KEY_BYTES], subject[KEY_BYTES:], project_id, helped, revision)])
        put(log.connection, fingerprints, fingerprint=fingerprint(project))


def own_records(machine: Machine, log: Log) -> OwnRecords:
    own_keys = log.trust.identities(machine.key.public)
    signed = [record for key in own_keys for record in log.signed_by(key, ["lesson", "feedback"])]
    lessons = {lesson.body.lesson_id: lesson.body for lesson in of_type(Lesson, filter(log.trust.counts, signed))}
    kept = _standing(machine, log, lessons)
    votes = [vote.body for vote in of_type(Feedback, signed) if vote.body.author in own_keys]
    return OwnRecords(log.circle.id, [body for body in lessons.values() if body.lesson_id in kept], votes)


def move_in(machine: Machine, log: Log, old: OwnRecords) -> None:
    projects = log.connection.scalars(select(fingerprints.c.fingerprint))
    renamed = {salted_id(old.circle_id, project): salted_id(log.circle.id, project) for project in projects}
    moved: list[Lesson | Feedback] = [*old.lessons, *(replace(vote, author=machine.key.public) for vote in old.votes)]
    sign_into(log, machine.key, (replace(b, project_id=renamed.get(b.project_id, b.project_id)) for b in moved))


def parse_id(text: str, size: int = ID_BYTES) -> bytes:
    try:
        if len(value := bytes.fromhex(text)) == size:
            return value
    except ValueError:
        pass
    raise InvalidInputError(f"{text[:80]!r} is not an id. It takes {size * 2} hex digits.")


def _draft(machine: Machine, log: Log, lesson: ClearedLesson, project: ProjectRef) -> Lesson:
    check_size("shared lesson", lesson.text, MAX_LESSON_BYTES)
    if not lesson.text:
        raise InvalidInputError("A shared lesson cannot be empty.")
    return Lesson(
        lesson_id=parse_id(lesson.lesson_id),
        salt=machine.random(ID_BYTES),
        text=lesson.text,
        tags=lesson.tags,
        stack=lesson.stack,
        kind=lesson.kind,
        error_signature=lesson.error_signature,
        project_id=salted_id(log.circle.id, fingerprint(project)),
        project_name=project.name.encode(errors="replace").decode() if log.circle.personal else "",
        created_ms=max(0, (lesson.created - EPOCH) // timedelta(milliseconds=1)),
    )


def _own_subjects(machine: Machine, log: Log, lesson_ids: Collection[bytes]) -> list[bytes]:
    return [key + lesson_id for key in sorted(log.trust.identities(machine.key.public)) for lesson_id in lesson_ids]


def _standing(machine: Machine, log: Log, lesson_ids: Collection[bytes]) -> set[bytes]:
    return {
        subject[KEY_BYTES:]
        for subject, related in by_subject(log, _own_subjects(machine, log, lesson_ids)).items()
        if log.trust.shown(of_type(Lesson, related), of_type(Retract, related))
    }


def _barred(machine: Machine, log: Log, lesson_ids: Collection[bytes]) -> set[bytes]:
    retracts = filter(log.trust.hides, of_type(Retract, log.about(_own_subjects(machine, log, lesson_ids))))
    barred = {retract.body.lesson_id for retract in retracts}
    for batch in batches(lesson_ids):
        barred.update(log.connection.scalars(select(withdrawn.c.lesson_id).where(withdrawn.c.lesson_id.in_(batch))))
    return barred


def _due_retracts(machine: Machine, log: Log, lesson_ids: Collection[bytes]) -> Iterator[Retract]:
    me = machine.key.public
    for subject, related in by_subject(log, _own_subjects(machine, log, lesson_ids)).items():
        if any(of_type(Lesson, related)) and all(retract.signer != me for retract in of_type(Retract, related)):
            yield Retract(subject[:KEY_BYTES], subject[KEY_BYTES:])
