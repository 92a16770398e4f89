"""Saying whether memories and shared lessons helped."""

from collections.abc import Sequence
from functools import partial

from hippo_node.caller import Caller
from hippo_node.model import digest
from hippo_node.store import meta
from hippo_node.store.memories import no_such_memory
from hippo_node.store.stores import GlobalStore, OwnStores, count_day_of_use
from hippo_node.store.transaction import Transaction


def record_outcome(
    stores: OwnStores, shared: GlobalStore, caller: Caller, ids: Sequence[str], *, good: bool
) -> list[str]:
    """Count an outcome, and return the ids that it went to. Without ids, it is about the last retrieval."""
    with stores.project.read(caller.now) as tx:
        located = {id: stores.locate(id, caller.now) for id in ids or tx.get_meta(meta.LAST_RETRIEVAL)}
    lessons = {id: shared.pattern(id, caller.now) for id, found in located.items() if not found}
    if ids and (unknown := [id for id, pattern in lessons.items() if not pattern]):
        raise no_such_memory(unknown[0])
    own = {memory.id: store for store, memory in filter(None, located.values())}
    patterns = {pattern.shown.id: pattern for pattern in lessons.values() if pattern}

    def count(tx: Transaction, own_ids: list[str], *, lessons_too: bool) -> None:
        tx.memories.save(*(memory.judged(good) for memory in tx.memories.by_id(own_ids)))
        tx.audit.add("outcome", own_ids, "good" if good else "bad")
        for pattern in patterns.values() if lessons_too else ():
            shared.reader(caller.now).judge(pattern, good=good, vote=stores.project.settings.share)

    key = digest(f"{caller.call_id} {good} {list(ids)}")  # one hook event may bring several outcomes
    for store in {stores.project, *own.values()}:
        with store.write(caller.now) as tx:
            here = [id for id, holder in own.items() if holder is store]
            tx.once(key, partial(count, tx, here, lessons_too=store is stores.project))
    count_day_of_use(stores, shared, caller.now)
    return [*own, *patterns]
