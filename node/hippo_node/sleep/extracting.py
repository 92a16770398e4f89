"""An optional stage of sleep: a language model draws short facts from long episodes."""

from sqlalchemy import func

from hippo_node.memory.admission import admit
from hippo_node.memory.conflicts import disputed
from hippo_node.memory.model import PROGRAM, Memory, new_memory
from hippo_node.services.choice import sendable
from hippo_node.services.writer import Writer
from hippo_node.store.schema import COMPARED, is_active, memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call

SOURCE = "extraction"
MIN_CHARACTERS = 200  # a shorter memory is one fact already
MIN_HALF_LIFE_DAYS = 30.0
_DONE_THROUGH = "extracted_through"


def extract(call: Call, store: Store, writer: Writer) -> list[str]:
    """Each episode is asked about once, alone, so that a fact's parent is beyond doubt."""
    with store.read(call.now) as tx:
        due = (memories.c.doc > (tx.noted(_DONE_THROUGH) or 0)) & is_active & sendable(store, writer.choice)
    due &= (memories.c.layer == "episodic") & (func.length(memories.c.content) >= MIN_CHARACTERS)
    made: list[str] = []
    for (doc,) in store.batches(call.now, due, call.progress, "Extracting facts", size=1):
        with store.read(call.now) as tx:
            episode = _if_sound(tx, doc)
        if (facts := writer.facts(store, episode) if episode else []) is None:
            break
        with store.write(call.now) as tx:
            if episode := _if_sound(tx, doc):  # it may have been forgotten while the model wrote
                made += filter(None, (_keep(tx, fact, episode) for fact in facts))
            tx.note(_DONE_THROUGH, doc)
    return made


def _if_sound(tx: Transaction, doc: int) -> Memory | None:
    memory = tx.by_doc([doc]).get(doc)
    if not memory or memory.state != "active" or memory.pinned or memory.invalidated_by:
        return None
    return None if memory.id in disputed(tx, [doc]) else memory


def _keep(tx: Transaction, content: str, episode: Memory) -> str | None:
    fact = new_memory(
        content,
        tx.now,
        layer="semantic",
        recorded_confidence="inferred",
        written_by=PROGRAM,
        source=SOURCE,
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
    tx.mark([admission.memory.doc], compared=COMPARED)  # it says nothing that its parent did not
    tx.audit("extract", [fact.id], f"from {episode.id}")
    return fact.id
