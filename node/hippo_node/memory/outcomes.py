"""Saying whether memories and global lessons helped."""

from dataclasses import dataclass
from functools import partial

from hippo_node.store.transaction import Transaction, digest, no_such_memory
from hippo_node.workspace import Call

LAST_RETRIEVAL = "last_retrieval"


@dataclass(frozen=True)
class Changed:
    ids: list[str]


def outcome(call: Call, *, good: bool, ids: tuple[str, ...]) -> Changed:
    """Without ids, it is about the last retrieval, some of which may have been forgotten since."""
    with call.store.read(call.now) as tx:
        located = {id: call.locate(id) for id in ids or tx.noted(LAST_RETRIEVAL) or ()}
    lessons = {id: call.reader().pattern(id) for id, found in located.items() if not found}
    if ids and (unknown := [id for id, pattern in lessons.items() if not pattern]):
        raise no_such_memory(unknown[0])
    own = {memory.id: store for store, memory in filter(None, located.values())}
    patterns = {pattern.shown.id: pattern for pattern in lessons.values() if pattern}

    def judge(tx: Transaction, own_ids: list[str], *, lessons_too: bool) -> None:
        tx.save(*(memory.judged(good) for memory in tx.by_id(own_ids)))
        tx.audit("outcome", own_ids, "good" if good else "bad")
        for pattern in patterns.values() if lessons_too else ():
            call.reader().judge(pattern, good=good, vote=call.store.settings.share)

    key = digest(f"{call.id} {good} {ids}")  # one hook event may bring several outcomes
    for store in {call.store, *own.values()}:
        with store.write(call.now) as tx:
            here = [id for id, holder in own.items() if holder is store]
            tx.once(key, partial(judge, tx, here, lessons_too=store is call.store))
    call.count_as_use()
    return Changed([*own, *patterns])
