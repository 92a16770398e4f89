"""Sleep's second stage: what has faded goes to the archive, where it can still be found."""

from hippo_node.memory.conflicts import disputed
from hippo_node.store.schema import memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import fades_after
from hippo_node.workspace import Call

_COUNTED_BY = "decay"


def archive(call: Call, store: Store) -> list[str]:
    _follow_the_setting(call, store)
    archived = []
    for docs in store.batches(call.now, memories.c.fades_after <= call.now.timestamp(), call.progress, "Archiving"):
        with store.write(call.now) as tx:
            due = [memory for memory in tx.by_doc(docs).values() if memory.state == "active"]
            in_dispute = disputed(tx, docs)  # both sides stay until someone decides
            faded = [memory for memory in due if memory.days_left == 0 and memory.id not in in_dispute]
            tx.save(*(memory.archived(call.now) for memory in faded))
            tx.audit("archive", [memory.id for memory in faded])
            for memory in due:
                if memory.days_left:  # the days since were not all days of use
                    tx.mark([memory.doc], fades_after=fades_after(memory, call.now))
        archived += [memory.id for memory in faded]
    return archived


def _follow_the_setting(call: Call, store: Store) -> None:
    """Days that did not count may count now, so all that can fade is looked at again."""
    with store.write(call.now) as tx:
        if tx.decay == "clock" and tx.noted(_COUNTED_BY) == "use":
            tx.sql.execute(memories.update().where(memories.c.fades_after.is_not(None)).values(fades_after=0))
        tx.note(_COUNTED_BY, tx.decay)
