"""An optional step of sleep: a language model draws short facts from long episodes."""

from collections.abc import Sequence
from typing import Protocol

from hippo_node.caller import Caller
from hippo_node.memory.admission import admit
from hippo_node.model import PROGRAM, Memory, new_memory
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_node.store.tables import COMPARED
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition

EXTRACTED = "extraction"
MIN_CHARACTERS = 200  # a shorter memory is one fact already
MIN_HALF_LIFE_DAYS = 30.0


class LanguageModel(Protocol):
    """What sleep asks of an optional language model. `providers/` has the real one."""

    spent: int  # tokens
    stopped: bool  # it has failed or reached its cap, and answers nothing more

    def may_see(self, store: Store) -> Condition: ...

    def facts(self, store: Store, memory: Memory) -> list[str] | None: ...

    def wording(self, store: Store, episodes: Sequence[Memory]) -> str | None: ...

    def answer(self, store: Store, instructions: str, notes: str) -> str: ...


def extract(store: Store, caller: Caller, writer: LanguageModel) -> list[str]:
    """Store the facts in new, long episodes. Each is asked about once, alone, so that a fact's parent is sure."""
    with store.read(caller.now) as tx:
        due = where.written_after(tx.get_meta(meta.EXTRACTED_THROUGH)) & where.ACTIVE & writer.may_see(store)
    due &= where.equal(layer="episodic") & where.longer_than(MIN_CHARACTERS - 1)
    made: list[str] = []
    for (doc,) in store.batches(caller, due, "Extracting facts", size=1):
        with store.read(caller.now) as tx:
            episode = _if_sound(tx, doc)
        if (facts := writer.facts(store, episode) if episode else []) is None:
            break
        with store.write(caller.now) as tx:
            if episode := _if_sound(tx, doc):  # it may have been forgotten while the model wrote
                made += filter(None, (_keep(tx, fact, episode) for fact in facts))
            tx.set_meta(meta.EXTRACTED_THROUGH, doc)
    return made


def _if_sound(tx: Transaction, doc: int) -> Memory | None:
    memory = tx.memories.by_doc([doc]).get(doc)
    if not memory or memory.state != "active" or memory.pinned or memory.invalidated_by or memory.for_repo:
        return None
    return None if memory.id in tx.conflicts.disputed([doc]) else memory


def _keep(tx: Transaction, content: str, episode: Memory) -> str | None:
    fact = new_memory(
        content,
        tx.now,
        layer="semantic",
        recorded_confidence="inferred",
        written_by=PROGRAM,
        source=EXTRACTED,
        parents=(episode.id,),
        tags=episode.tags,
        scope=episode.scope,
        owner=episode.owner,
        declared="local",  # it is the episode that travels, in its writer's own words
        half_life_days=max(MIN_HALF_LIFE_DAYS, episode.half_life_days),
    )
    admission = admit(tx, fact)
    if admission.outcome != "added":
        return None
    tx.memories.update([admission.memory.doc], compared=COMPARED)  # it says nothing that its parent did not
    tx.audit.add("extract", [fact.id], f"from {episode.id}")
    return fact.id
