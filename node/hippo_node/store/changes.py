"""The work that a write leaves to be done outside the database. It commits with the write, so it outlives a crash.

`server/changes.py` does that work.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import select

from hippo_engine.database import among
from hippo_node.store.tables import Rows, changes

Kind = Literal["mirror", "lessons", "retraction", "erasure", "forgetting"]

MIRROR_PAGE_SIZE = 100


@dataclass
class Changes(Rows):
    _request_scrub: Callable[[], None]
    _pages: set[int] = field(default_factory=set)
    _lessons_changed: bool = False
    are_urgent: bool = False  # they must be followed before the caller is answered

    def edited(self, docs: Iterable[int]) -> None:
        """Have the mirror's pages for these memories rewritten."""
        self._pages.update(doc // MIRROR_PAGE_SIZE for doc in docs)

    def told_differently(self, *, urgently: bool = False) -> None:
        """Have the file rewritten from which the hook tells lessons. A rule or a trigger must be there at once."""
        self._lessons_changed = True
        self.are_urgent |= urgently

    def withdrawn(self, lesson_ids: Iterable[str]) -> None:
        """Have a retraction signed for each of these, wherever it was shared."""
        self._record("retraction", lesson_ids)
        self.are_urgent = True

    def erased(self) -> None:
        """Have deleted text removed from every file: the database's free pages, the mirror and the indexes."""
        self._request_scrub()
        self._record("erasure", [os.urandom(8).hex()])
        self.are_urgent = True

    def forgotten(self) -> None:
        """Do as `erased`, and have every session's words erased too, since any may be where a memory came from."""
        self._record("forgetting", [os.urandom(8).hex()])
        self.erased()

    def pending(self, kind: Kind, limit: int | None = None) -> list[str]:
        self.flush()
        return list(self._sql.scalars(select(changes.c.key).filter_by(kind=kind).limit(limit)))

    def done(self, kind: Kind, keys: Iterable[str]) -> None:
        self._sql.execute(changes.delete().where(changes.c.kind == kind, among(changes.c.key, keys)))

    def flush(self) -> None:
        self._record("mirror", map(str, self._pages))
        self._record("lessons", [""] if self._pages or self._lessons_changed else [])
        self._pages, self._lessons_changed = set(), False

    def _record(self, kind: Kind, keys: Iterable[str]) -> None:
        self._add_missing(changes, [{"kind": kind, "key": key} for key in keys])
