"""What has left a project, and what waits for a person before it leaves."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from hippo_engine.database import among
from hippo_node.model import Memory
from hippo_node.store.tables import Rows, share_log, waiting

_STANDS = share_log.c.retracted.is_(None)


class ShareEntry(NamedTuple):
    lesson_id: str
    circle: str
    id: str  # the memory's
    at: datetime
    retracted: datetime | None
    tags: Sequence[str]
    content: str | None  # as it left; None once it is forgotten


class ShareLog(Rows):
    def entries(self, id: str | None = None) -> list[ShareEntry]:
        """Return all entries, or one memory's."""
        chosen = share_log.select() if id is None else share_log.select().filter_by(id=id)
        return [ShareEntry(*row) for row in self._sql.execute(chosen)]

    def circles_of(self, id: str) -> list[str]:
        """The names of the circles in which a memory stands."""
        return [entry.circle for entry in self.entries(id) if not entry.retracted]

    def still_shared(self, ids: Iterable[str]) -> list[str]:
        return list(self._sql.scalars(select(share_log.c.id).distinct().where(among(share_log.c.id, ids), _STANDS)))

    def count_shared(self) -> int:
        return self._sql.scalar(select(func.count(share_log.c.id.distinct())).where(_STANDS)) or 0

    def add(self, circle: str, sent: Iterable[Memory]) -> None:
        """Note that these went to a circle, in this wording."""
        entries = (ShareEntry(m.lesson_id, circle, m.id, self._now, None, m.tags, m.content) for m in sent)
        self._add_missing(share_log, [entry._asdict() for entry in entries])

    def put(self, entry: ShareEntry) -> None:
        self._sql.execute(share_log.insert().prefix_with("OR REPLACE"), entry._asdict())

    def mark_retracted(self, ids: Iterable[str]) -> list[str]:
        """Mark memories as retracted, and return the lesson ids under which they stood.

        A restored memory may not know its latest one.
        """
        ending = share_log.update().where(among(share_log.c.id, ids), _STANDS).values(retracted=self._now)
        return list(self._sql.scalars(ending.returning(share_log.c.lesson_id)))

    def erase_text(self, ids: Iterable[str]) -> None:
        self._sql.execute(share_log.update().where(among(share_log.c.id, ids)).values(content=None, tags=[]))

    def start_waiting(self, docs: Iterable[int]) -> None:
        self._add_missing(waiting, [{"doc": doc} for doc in docs])

    def stop_waiting(self, docs: Iterable[int]) -> None:
        self._sql.execute(waiting.delete().where(among(waiting.c.doc, docs)))
