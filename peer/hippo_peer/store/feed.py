"""The present state of lessons, for a follower that keeps its own index of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from sqlalchemy import literal, select, tuple_

from hippo_peer import views
from hippo_peer.identity.keys import short
from hippo_peer.records.bodies import KEY_BYTES, Feedback, Lesson, Profile, Retract
from hippo_peer.records.envelope import AnyRecord, of_type
from hippo_peer.store.log import Log
from hippo_peer.store.schema import muted, records

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TEAM_KINDS = ("lesson", "error", "decision")  # no one else's word is a rule


def changes(log: Log, cursor: str, limit: int = 1000) -> views.Changes:
    """The whole present state of each lesson touched since the cursor, which starts out empty.

    A cursor is the head's mark when it was issued, which tells a restored store, and a place in the changes.
    """
    place = _place(log, cursor)
    query = (
        select(records.c.changed, records.c.seq, records.c.subject)
        .where(records.c.circle == log.circle.id)
        .where(tuple_(records.c.changed, records.c.seq) > tuple_(*map(literal, place or (0, 0))))
        .order_by(records.c.changed, records.c.seq)
    )
    rows = log.connection.execute(query.limit(limit + 1)).all()
    more = len(rows) > limit
    changed, seq = rows[limit - 1][:2] if more else (log.circle.head, log.circle.head)
    subjects = {row.subject: None for row in rows[:limit] if row.subject and len(row.subject) > KEY_BYTES}
    lessons, erased = states(log, subjects)
    return views.Changes(f"{log.circle.head_mark.hex()}.{changed}.{seq}", more, place is None, lessons, erased)


def by_subject(log: Log, subjects: Collection[bytes]) -> dict[bytes, list[AnyRecord]]:
    grouped = defaultdict(list)
    for record in log.about(subjects):
        grouped[record.subject].append(record)
    return {subject: grouped[subject] for subject in subjects}


def muted_keys(log: Log) -> set[bytes]:
    return set(log.connection.scalars(select(muted.c.key)))


def _place(log: Log, cursor: str) -> tuple[int, int] | None:
    if not cursor:
        return 0, 0
    try:
        mark, changed, seq = cursor.split(".")
        known, _ = log.position([bytes.fromhex(mark)])
        return (int(changed), int(seq)) if known else None
    except ValueError:
        return None


def states(log: Log, subjects: Collection[bytes]) -> tuple[list[views.Lesson], list[tuple[str, str]]]:
    """The lessons among the subjects, and the (author, lesson id) of those that are erased."""
    names = _names(log, {subject[:KEY_BYTES] for subject in subjects})
    silenced = muted_keys(log) if subjects else set()
    lessons, erased = [], []
    for subject, related in by_subject(log, subjects).items():
        author = subject[:KEY_BYTES]
        if any(map(log.trust.erases, of_type(Retract, related))):
            erased.append((author.hex(), subject[KEY_BYTES:].hex()))
        elif any(of_type(Lesson, related)):
            lessons.append(_lesson(log, related, names[author], silenced))
    return lessons, erased


def _names(log: Log, authors: Collection[bytes]) -> dict[bytes, str]:
    names = {}
    for author, related in by_subject(log, authors).items():
        profile = log.trust.shown(of_type(Profile, related), of_type(Retract, related))
        names[author] = (profile.body.name if profile else "") or short(author)
    return names


def _lesson(log: Log, related: list[AnyRecord], author_name: str, silenced: set[bytes]) -> views.Lesson:
    shown = log.trust.shown(of_type(Lesson, related), of_type(Retract, related))
    record = shown or min(of_type(Lesson, related), key=lambda lesson: lesson.id)
    body, personal = record.body, log.circle.personal
    votes = log.trust.votes(vote for vote in of_type(Feedback, related) if vote.signer not in silenced)
    return views.Lesson(
        circle_id=log.circle.id.hex(),
        author=record.signer.hex(),
        author_name=author_name,
        lesson_id=body.lesson_id.hex(),
        text=body.text,
        tags=body.tags,
        stack=body.stack,
        kind=body.kind if body.kind in TEAM_KINDS or (personal and body.kind == "rule") else "lesson",
        error_signature=body.error_signature,
        project_id=body.project_id.hex(),
        project_name=body.project_name if personal else "",
        created=EPOCH + timedelta(milliseconds=body.created_ms),
        visible=shown is not None and record.signer not in silenced,
        helped=_distinct(project for (_, project), helped in votes.items() if helped),
        harmed=_distinct(project for (_, project), helped in votes.items() if not helped),
    )


def _distinct(projects: Iterable[bytes]) -> tuple[str, ...]:
    return tuple(sorted({project.hex() for project in projects}))
