"""Use cases of sharing: on sleep, on request, taking back, and the record of what has left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement

from hippo_engine.database import among
from hippo_node.indexing import index_all, index_names
from hippo_node.memory.model import new_lesson_id
from hippo_node.memory.retiring import derived_from
from hippo_node.sharing.decision import in_a_sentence
from hippo_node.sharing.outbox import Outbox, Summary
from hippo_node.sharing.retraction import promise_retraction, sign_retractions
from hippo_node.store.schema import departures, is_active, is_lasting, memories, waiting
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_peer.library.patterns import MIN_COSINE
from hippo_peer.transfer import SHARE_THRESHOLD
from hippo_proto.errors import InvalidInputError, RefusedError

BATCH = 200
REQUEST_THRESHOLD = 0.3
_CIRCUMSTANCES = "sharing_circumstances"
_ARRIVALS = "arrivals_seen"


@dataclass(frozen=True)
class CandidateList:
    candidates: list[Summary]


@dataclass(frozen=True)
class Retraction:
    id: str
    retracted_from: list[str]


@dataclass(frozen=True)
class Departure:
    id: str
    circle: str
    at: datetime
    content: str | None
    tags: list[str]
    retracted: datetime | None
    helped: list[str]
    harmed: list[str]
    user_wide: bool


@dataclass(frozen=True)
class DepartureList:
    departures: list[Departure]


def share_due(call: Call, store: Store, *, dry_run: bool) -> Iterator[Summary]:
    """Sleep's stage: judge what is new, and what has new evidence or new circles to go to."""
    outbox = Outbox(call, store)
    if store.project == call.store.project:  # even with sharing off, the user's own notes are checked against them
        index_names(call)
    if outbox.enabled:
        _find_more_due(call, store, outbox)
        yield from _judge_all(call, store, outbox, memories.c.share_due.expression, dry_run)


def share_all(call: Call, *, dry_run: bool, min_score: float = SHARE_THRESHOLD) -> CandidateList:
    if not 0 <= min_score <= 1:
        raise InvalidInputError(f"The least score is {min_score}. Make it a number from 0 to 1.")
    outbox = Outbox(call, call.store, min_score)
    index_all(call, [call.store.index, call.workspace.library])
    with call.store.long_job(dry_run=False) as store:
        return CandidateList(list(_judge_all(call, store, outbox, is_active, dry_run)))


def share(call: Call, *, id: str, force: bool, dry_run: bool) -> Summary:
    store, memory = call.require(id)
    if memory.state == "superseded" or memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is superseded or in the buffer. Share a lasting, current memory.")
    outbox = Outbox(call, store)
    store.index.catch_up(BATCH)
    (candidate,) = outbox.judge([memory.requested()], asked=True)
    summary, transfer = candidate.summary(), candidate.case.transfer
    if summary.decision in ("blocked", "local") and not dry_run:
        reason = in_a_sentence(summary.reasons[:1])
        raise RefusedError(f"{memory.id} cannot leave: {reason} --force does not change that.")
    if transfer.score < REQUEST_THRESHOLD and not force and (summary.circles or summary.waiting):
        too_low = f"its score, {transfer.score:.2f}, is under {REQUEST_THRESHOLD}, which --force lifts"
        return replace(summary, decision="local", reasons=(too_low, *transfer.reasons), circles=[], waiting=[])
    if dry_run:
        return summary
    with store.write(call.now) as tx:
        tx.save(tx.get(memory.id).requested())
    if not outbox.dispatch([candidate]):
        raise RefusedError(f"{memory.id} was retracted before, or has just changed. Run the command again to share it.")
    if summary.decision == "review":
        raise RefusedError(
            f"{memory.id} is held: {in_a_sentence(summary.reasons)} Only a person can release it, with `hippo review`."
        )
    return summary


def unshare(call: Call, *, id: str) -> Retraction:
    store, memory = call.require(id)
    with store.write(call.now) as tx:
        same = [tx.get(memory.id), *tx.folded_into([memory.id])]
        same += derived_from(tx, same)
        promise_retraction(tx, same)
        tx.save(*(replace(old, consent="withheld", lesson_id=new_lesson_id()) for old in same))
        tx.sql.execute(waiting.delete().where(among(waiting.c.doc, [old.doc for old in same])))
        tx.audit("unshare", [memory.id])
    return Retraction(memory.id, sign_retractions(call, store))


def list_departures(call: Call) -> DepartureList:
    """What has left the project, and the user's own notes, which may have been written in it."""
    reader, found = call.reader(), []
    for store in call.workspace.stores():
        with store.read(call.now) as tx:
            rows = tx.sql.execute(departures.select()).all()
        entries = {(entry.lesson_id, entry.circle): entry for entry in reader.published(row.lesson_id for row in rows)}
        is_user_wide = call.workspace.is_user_wide(store)
        for row in rows:
            votes = reader.voters(entry) if (entry := entries.get((row.lesson_id, row.circle))) else ([], [])
            found.append(
                Departure(row.id, row.circle, row.at, row.content, row.tags, row.retracted, *votes, is_user_wide)
            )
    return DepartureList(sorted(found, key=lambda departure: departure.at))


def _judge_all(
    call: Call, store: Store, outbox: Outbox, where: ColumnElement[bool], dry_run: bool
) -> Iterator[Summary]:
    for docs in store.batches(call.now, where & is_active & is_lasting, call.progress, "Choosing what to share"):
        candidates = outbox.judge_stored(docs)
        # With an unreadable project everything is blocked, and must be judged again next time.
        if not dry_run and all(profile.complete for profile in outbox.profiles):
            candidates = outbox.dispatch(candidates)
        yield from (candidate.summary() for candidate in candidates)


def _find_more_due(call: Call, store: Store, outbox: Outbox) -> None:
    circumstances = [sorted(circle.id for circle in outbox.circles), call.workspace.model.ready]
    with store.read(call.now) as tx:
        before, seen = tx.noted(_CIRCUMSTANCES), tx.noted(_ARRIVALS)
    if before != circumstances:
        with store.write(call.now) as tx:
            tx.sql.execute(memories.update().where(is_active, ~memories.c.share_due).values(share_due=True))
            tx.note(_CIRCUMSTANCES, circumstances)
            tx.note(_ARRIVALS, outbox.reader.last_arrival())
        return
    # Another project may since have learned the same, which is evidence for a memory that stayed home.
    while (arrived := outbox.reader.arrivals(seen, BATCH))[0] != seen:
        seen, vectors = arrived
        with store.write(call.now) as tx:
            for vector in vectors:
                near = tx.index.neighbours(tx.sql, vector, min_cosine=MIN_COSINE, limit=5, where=is_active)
                tx.mark(dict(near), share_due=True)
            tx.note(_ARRIVALS, seen)
