"""Sharing memories: in sleep, on request, and taking one back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from hippo_node.caller import Caller
from hippo_node.memory.retire import derived_from, withdraw
from hippo_node.model import Memory
from hippo_node.project.checkouts import Checkouts
from hippo_node.sharing.decision import Decision, in_a_sentence
from hippo_node.sharing.mesh import Mesh
from hippo_node.sharing.outbox import Candidate, Outbox
from hippo_node.sharing.transfer.score import SHARE_THRESHOLD
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore
from hippo_node.store.where import Condition
from hippo_peer.library.patterns import MIN_COSINE
from hippo_proto.errors import InvalidInputError, RefusedError

BATCH = 200
REQUEST_THRESHOLD = 0.3


@dataclass
class Sharing:
    _shared: GlobalStore
    _mesh: Mesh
    _checkouts: Checkouts

    def outbox(self, store: Store, caller: Caller, threshold: float = SHARE_THRESHOLD) -> Outbox:
        ref = self._shared.ref(store.project, fresh=True)
        return Outbox(
            store, caller, self._mesh, self._checkouts, ref, self._shared.reader(caller.now, store), threshold
        )

    def share_due(self, store: Store, caller: Caller, *, dry_run: bool) -> Iterator[Candidate]:
        """Judge what is new, and what has new evidence or new circles to go to."""
        outbox = self.outbox(store, caller)
        if not store.is_user_wide:  # even with sharing off, the user's own notes are checked against its names
            self._checkouts.read_names(caller)
        if outbox.enabled:
            _mark_more_due(store, caller.now, outbox)
            yield from _judge_all(store, caller, outbox, where.SHARE_DUE, dry_run)

    def share_all(self, store: Store, caller: Caller, min_score: float, *, dry_run: bool) -> Iterator[Candidate]:
        """Judge every active memory."""
        with store.long_job(dry_run=False):
            yield from _judge_all(store, caller, self.outbox(store, caller, min_score), where.ACTIVE, dry_run)

    def share(self, store: Store, caller: Caller, memory: Memory, *, force: bool, dry_run: bool) -> Candidate:
        """Share one memory. Raises RefusedError if it may not leave, or must wait for a person."""
        if memory.state == "superseded" or memory.layer == "buffer":
            raise InvalidInputError(f"{memory.id} is superseded or in the buffer. Share a lasting, current memory.")
        outbox = self.outbox(store, caller)
        store.index.catch_up(BATCH)
        (candidate,) = outbox.judge([memory.requested()], asked=True)
        decision, transfer = candidate.decision, candidate.case.transfer
        if decision.outcome in ("blocked", "local") and not dry_run:
            reason = in_a_sentence(decision.reasons[:1])
            raise RefusedError(f"{memory.id} cannot leave: {reason} --force does not change that.")
        if transfer.score < REQUEST_THRESHOLD and not force and (decision.send or decision.ask):
            return replace(
                candidate, decision=Decision("local", (transfer.doubts[0], "add --force to share it anyway"))
            )
        if dry_run:
            return candidate
        with store.write(caller.now) as tx:
            tx.memories.save(tx.memories.get(memory.id).requested())
        if not outbox.dispatch([candidate]):
            raise RefusedError(
                f"{memory.id} was retracted before, or has just changed. Run the command again to share it."
            )
        if decision.outcome == "review":
            reasons = in_a_sentence(decision.reasons)
            raise RefusedError(f"{memory.id} is held: {reasons} Only a person can release it, with `hippo review`.")
        return candidate


def unshare(store: Store, now: datetime, id: str) -> None:
    """Withdraw a memory, its duplicates and its patterns from every circle, and keep them home."""
    with store.write(now) as tx:
        same = [tx.memories.get(id), *tx.memories.folded_into([id])]
        same += derived_from(tx, same)
        tx.memories.save(*(replace(old, consent="withheld") for old in withdraw(tx, same)))
        tx.share_log.stop_waiting(old.doc for old in same)
        tx.audit.add("unshare", [id])


def _judge_all(store: Store, caller: Caller, outbox: Outbox, which: Condition, dry_run: bool) -> Iterator[Candidate]:
    for docs in store.batches(caller, which & where.ACTIVE & where.LASTING, "Choosing what to share"):
        candidates = outbox.judge_stored(docs)
        # With an unreadable project everything is blocked, and must be judged again next time.
        if not dry_run and all(profile.complete for profile in outbox.profiles):
            candidates = outbox.dispatch(candidates)
        yield from candidates


def _mark_more_due(store: Store, now: datetime, outbox: Outbox) -> None:
    conditions = meta.SharingConditions(
        sorted(circle.id for circle in outbox.circles), store.model.ready, outbox.is_alone
    )
    with store.read(now) as tx:
        before, seen = tx.get_meta(meta.SHARING_CONDITIONS), tx.get_meta(meta.ARRIVALS_SEEN)
    if before != conditions:
        with store.write(now) as tx:
            tx.memories.update_where(where.ACTIVE & ~where.SHARE_DUE, share_due=True)
            tx.set_meta(meta.SHARING_CONDITIONS, conditions)
            tx.set_meta(meta.ARRIVALS_SEEN, outbox.reader.last_arrival())
        return
    # Another project may since have learned the same, which is evidence for a memory that stayed home.
    while (arrived := outbox.reader.arrivals(seen, BATCH))[0] != seen:
        seen, vectors = arrived
        with store.write(now) as tx:
            for vector in vectors:
                near = tx.memories.similar("", vector, where.ACTIVE, min_cosine=MIN_COSINE, limit=5)
                tx.memories.update(near, share_due=True)
            tx.set_meta(meta.ARRIVALS_SEEN, seen)
