"""Taking lessons back. The promise is committed with the change, and signed right after, or at the next chance."""

from collections.abc import Sequence

from sqlalchemy import select

from hippo_engine.database import among
from hippo_node.memory.model import Memory
from hippo_node.store.schema import departures, retractions
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_peer.circles.publishing import retract
from hippo_peer.library.erasure import finish_erasure
from hippo_proto.errors import HippoError


def promise_retraction(tx: Transaction, withdrawn: Sequence[Memory]) -> None:
    """For every memory, shared or not: a restored store may not know what it once shared."""
    tx.add_missing(retractions, [{"lesson_id": memory.lesson_id} for memory in withdrawn])
    _end_departures(tx, [memory.id for memory in withdrawn])


def erase_departures(tx: Transaction, ids: Sequence[str]) -> None:
    """The record that they left stays, without their words."""
    _end_departures(tx, ids)
    tx.sql.execute(departures.update().where(among(departures.c.id, ids)).values(content=None, tags=[]))


def sign_retractions(call: Call, store: Store) -> list[str]:
    """Keep the store's promises, and name the circles concerned."""
    with store.read(call.now) as tx:
        lesson_ids = tx.sql.scalars(select(retractions)).all()
    if not lesson_ids or not store.adopted:
        return []
    try:
        machine = call.workspace.library.machine
        circles = retract(machine, lesson_ids)
        finish_erasure(machine)
    except HippoError as error:
        call.notice(f"Shared copies, if any, will be retracted at the next sleep. For now: {error}")
        return []
    with store.write(call.now) as tx:
        tx.sql.execute(retractions.delete().where(among(retractions.c.lesson_id, lesson_ids)))
    return circles


def _end_departures(tx: Transaction, ids: Sequence[str]) -> None:
    """By id, since a restored memory may have left under a later lesson_id than the one that it knows."""
    standing = among(departures.c.id, ids) & departures.c.retracted.is_(None)
    ended = tx.sql.scalars(
        departures.update().where(standing).values(retracted=tx.now).returning(departures.c.lesson_id)
    )
    tx.add_missing(retractions, [{"lesson_id": lesson_id} for lesson_id in ended.all()])
