"""A person's word on lessons that wait: this project's on their way out, and other people's on their way in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import select

from hippo_node.gate import Draft, generalise
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.lessons import attribution
from hippo_node.memory.model import Memory
from hippo_node.sharing.decision import in_a_sentence
from hippo_node.sharing.outbox import Candidate, Outbox
from hippo_node.store.schema import is_active, memories, waiting
from hippo_node.store.store import Store
from hippo_node.store.transaction import no_such_memory
from hippo_node.workspace import Call
from hippo_peer.library.patterns import Entry
from hippo_proto.errors import InvalidInputError, RefusedError

BATCH = 50
_WAITS = memories.c.doc.in_(select(waiting)) & is_active


@dataclass(frozen=True)
class ReviewItem:
    id: str
    content: str
    reasons: tuple[str, ...]
    tags: tuple[str, ...]
    error_signature: str
    circles: list[str]
    suggestion: str | None = None
    author: str | None = None


@dataclass(frozen=True)
class ReviewQueue:
    outgoing: list[ReviewItem]
    incoming: list[ReviewItem]
    outgoing_total: int
    incoming_total: int


@dataclass(frozen=True)
class Reviewed:
    id: str
    direction: str
    approved: bool
    circles: list[str]


def list_review(call: Call, *, limit: int = 0) -> ReviewQueue:
    """With a limit, only that many of the oldest in each direction, since each outgoing one is judged afresh."""
    if limit < 0:
        raise InvalidInputError(f"The limit is {limit}. Make it a count, or 0 for all.")
    outgoing = list(map(_outgoing, islice(_still_asking(call), limit or None)))
    reader = call.reader()
    incoming = list({entry.id: _incoming(entry) for entry in reader.waiting(limit or None)}.values())
    is_cut_short = limit and len(outgoing) == limit
    _, incoming_total = reader.counts()
    return ReviewQueue(outgoing, incoming, _count_waiting(call) if is_cut_short else len(outgoing), incoming_total)


def review(call: Call, *, id: str, approve: bool, generalised: bool, wording: str | None = None) -> Reviewed:
    if approve and call.by_agent:
        raise RefusedError(
            "Only a person can approve a lesson, and a coding agent started this. Ask the user to run `hippo review` "
            "or `hippo dashboard` in a terminal of their own."
        )
    if found := call.locate(id):
        store, memory = found
        circles = _approve(call, store, memory, generalised, wording) if approve else _reject(call, store, memory)
        return Reviewed(memory.id, "outgoing", approve, circles)
    if generalised or wording is not None:
        raise InvalidInputError("Only this project's own memories can be reworded. Approve or reject it as it is.")
    if entry := call.reader().review(id, approve=approve):
        return Reviewed(entry.id, "incoming", approve, [entry.circle])
    raise no_such_memory(id)


def _still_asking(call: Call) -> Iterator[Candidate]:
    for store in call.workspace.stores():
        outbox = Outbox(call, store)
        for docs in store.batches(call.now, _WAITS, call.progress, "Reading what waits", BATCH):
            yield from (candidate for candidate in outbox.judge_stored(docs) if candidate.ruling.ask)


def _count_waiting(call: Call) -> int:
    total = 0
    for store in call.workspace.stores():
        with store.read(call.now) as tx:
            total += tx.count(memories, _WAITS)
    return total


def _outgoing(candidate: Candidate) -> ReviewItem:
    draft, ruling, suggestion = candidate.draft, candidate.ruling, _suggestion(candidate)
    return ReviewItem(
        id=candidate.case.memory.id,
        content=draft.text,
        reasons=ruling.reasons,
        tags=draft.travelling_tags,
        error_signature=draft.error_signature,
        circles=[circle.name for circle in ruling.ask],
        suggestion=suggestion.text if suggestion else None,
    )


def _incoming(entry: Entry) -> ReviewItem:
    return ReviewItem(
        id=entry.id,
        content=entry.content,
        reasons=entry.hold_reasons or (f"everything from {entry.circle} is held for review",),
        tags=entry.tags,
        error_signature=entry.error_signature,
        circles=[entry.circle],
        author=attribution(entry),
    )


def _suggestion(candidate: Candidate) -> Draft | None:
    verdict = candidate.case.verdict
    return generalise(candidate.draft, verdict) if verdict.outcome == "held" else None


def _approve(call: Call, store: Store, memory: Memory, generalised: bool, wording: str | None) -> list[str]:
    """An approval is for this text and today's circles. A circle that the project joins later asks again."""
    if memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is in the buffer, which never leaves. Remember it first.")
    outbox = Outbox(call, store)
    (candidate,) = outbox.judge([memory.requested()], asked=True)
    if candidate.ruling.decision in ("blocked", "local"):
        reason = in_a_sentence(candidate.ruling.reasons[:1])
        raise RefusedError(f"{memory.id} cannot leave, even with approval: {reason}")
    draft, suggestion = candidate.draft, _suggestion(candidate)
    if wording is not None:  # the person saw to the text, so the other fields go without their private names
        is_clear = candidate.case.verdict.outcome == "clear" and not candidate.case.was_held
        rest = suggestion or (draft if is_clear else replace(draft, tags=(), error_signature=""))
        draft = replace(rest, text=Cleaner().text("wording", wording))
    elif generalised:
        if suggestion is None:
            raise InvalidInputError(f"There is no generalised wording for {memory.id}. Give your own with --text.")
        draft = suggestion
    with store.write(call.now) as tx:
        stored = tx.get(memory.id)
        if stored.state == "superseded" or stored.lesson_id != memory.lesson_id:
            raise InvalidInputError(f"{memory.id} is superseded or was just unshared. Run `hippo review` again.")
        for circle in candidate.case.open:
            if outbox.publish(tx, circle, [(stored, draft)], approved=True):
                return []
        tx.sql.execute(waiting.delete().where(waiting.c.doc == memory.doc))
    return [circle.name for circle in candidate.case.open + candidate.case.reached]


def _reject(call: Call, store: Store, memory: Memory) -> list[str]:
    with store.write(call.now) as tx:
        tx.save(replace(tx.get(memory.id), consent="withheld"))
        tx.sql.execute(waiting.delete().where(waiting.c.doc == memory.doc))
        tx.audit("withhold", [memory.id])
        if circles := ", ".join(tx.shared_with(memory.id)):
            call.notice(f"It has already gone to {circles}. To take it back, run `hippo unshare {memory.id}`.")
    return []
