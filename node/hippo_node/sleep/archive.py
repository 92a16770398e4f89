"""What has faded goes to the archive, where it can still be found."""

from hippo_node.caller import Caller
from hippo_node.store import meta, where
from hippo_node.store.store import Store


def archive(store: Store, caller: Caller) -> list[str]:
    """Archive what has faded, and return the ids."""
    _follow_the_setting(store, caller)
    archived = []
    for docs in store.batches(caller, where.may_have_faded(caller.now), "Archiving"):
        with store.write(caller.now) as tx:
            due = [memory for memory in tx.memories.by_doc(docs).values() if memory.state == "active"]
            in_dispute = tx.conflicts.disputed(docs)  # both sides stay until someone decides
            faded = [memory for memory in due if memory.days_left == 0 and memory.id not in in_dispute]
            tx.memories.save(*(memory.archived(caller.now) for memory in faded))
            tx.audit.add("archive", [memory.id for memory in faded])
            for memory in due:
                if memory.days_left:  # the days since were not all days of use
                    tx.memories.postpone_fading(memory)
        archived += [memory.id for memory in faded]
    return archived


def _follow_the_setting(store: Store, caller: Caller) -> None:
    """Look at everything again if the `decay` setting now counts days that it did not."""
    with store.write(caller.now) as tx:
        if tx.decay == "clock" and tx.get_meta(meta.DECAY_AT_LAST_SLEEP) == "use":
            tx.memories.update_where(~where.equal(fades_after=None), fades_after=0)
        tx.set_meta(meta.DECAY_AT_LAST_SLEEP, tx.decay)
