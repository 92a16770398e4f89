"""Keeping the global store in step with the signed records: arrivals, erasures, vectors and links."""

import hashlib
import math
import time
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, Row, func, select

from hippo_engine.database import among
from hippo_engine.embedding import Model
from hippo_engine.search import SearchIndex
from hippo_engine.search.vectors import KnownVectors
from hippo_engine.secrets import redact
from hippo_peer.library import links
from hippo_peer.library.schema import cursors, lessons, open_database
from hippo_peer.machine import Machine
from hippo_peer.opening import open_machine
from hippo_peer.screening import RULES_VERSION, hold_reasons
from hippo_peer.store import feed
from hippo_peer.views import Changes, Lesson

SCREENING_PAGE = 200
_UNSCREENED = ("has not yet been screened by this version's rules",)
_UNLINKED = select(func.count()).where(~lessons.c.linked)


class Library:
    """The global store: the lessons that stand in this machine's circles, indexed for search.

    Any number of processes may have it open. Locks see to it that each piece of work is done by one of them.
    """

    def __init__(self, machine: Machine, model: Model) -> None:
        self.machine = machine
        self.db = open_database(machine.home)
        self.index = SearchIndex(self.db, lessons, model)
        self._followed: object = None
        self._screened_through: float = 0  # a doc

    @classmethod
    def open(cls, home: Path, model: Model, credential: str | None = None) -> "Library":
        return cls(open_machine(home, credential=credential), model)

    @property
    def replaced(self) -> bool:
        return self.db.replaced or self.machine.store.database.replaced

    def follow(self, now: datetime, seconds: float = math.inf) -> bool:
        """Take in what has changed in the records. False if the time ran out first."""
        version = self.machine.store.version()
        if version == self._followed:
            return True
        deadline = time.monotonic() + seconds
        self._hold_unscreened()
        circles = [circle.id.hex() for circle in self.machine.store.circles()]
        for circle_id in circles:
            while self._take_page(circle_id, now):
                if time.monotonic() > deadline:
                    return False
        self._drop_all_but(circles)
        while self._screen_page():
            if time.monotonic() > deadline:
                return False
        if self.db.scrub_pending:
            self.tidy()
        self._followed = version
        return True

    def backlog(self) -> int:
        """How many lessons lack their vector or their links."""
        with self.db.read() as connection:
            return max(self.index.embeddings.backlog(connection), connection.execute(_UNLINKED).scalar_one())

    def catch_up(self, limit: int, known: KnownVectors | None = None) -> int:
        """Embed and link some of the new lessons, and say how many steps that took: 0 when there is no more to do."""
        return max(self.index.catch_up(limit, known), links.link_new(self.db, self.index, limit))

    def tidy(self) -> None:
        """Finish pending erasures, and save the index if that is due."""
        self.db.scrub()
        self.index.maintain()
        self.machine.store.database.scrub()

    def close(self) -> None:
        self.db.close()
        self.machine.close()

    def _hold_unscreened(self) -> None:
        """Hold at once all that older rules let through, so that none of it is shown while it waits its turn.

        The rules' version is in the file's header: a migration would set aside a copy that no erasure reaches.
        """
        with self.db.read() as connection:
            if _rules_version(connection) >= RULES_VERSION:
                return
        with self.db.write() as connection:
            if _rules_version(connection) < RULES_VERSION:
                passed = ~lessons.c.held & (lessons.c.author != self.machine.key.public.hex())
                connection.execute(lessons.update().where(passed).values(_hold(_UNSCREENED)))
                connection.exec_driver_sql(f"PRAGMA user_version = {RULES_VERSION}")

    def _screen_page(self) -> bool:
        """Screen some of the lessons that wait for it. False if there are none."""
        if self._screened_through == math.inf:
            return False
        due = select(lessons).where(
            lessons.c.doc > self._screened_through, lessons.c.held, lessons.c.hold_reasons == _UNSCREENED
        )
        with self.db.read() as connection:
            rows = connection.execute(due.order_by(lessons.c.doc).limit(SCREENING_PAGE)).all()
        changes = {row.doc: _screened_again(row) for row in rows}
        if changes:
            with self.db.write() as connection:
                for doc, change in changes.items():
                    connection.execute(lessons.update().where(lessons.c.doc == doc), change)
        self._screened_through = max(changes, default=math.inf)
        return bool(changes)

    def _take_page(self, circle_id: str, now: datetime) -> bool:
        """The lock keeps a page that was read before an erasure from being written after it."""
        with FileLock(self.db.path.with_suffix(".lock")):
            with self.db.read() as connection:
                cursor = connection.scalar(select(cursors.c.cursor).where(cursors.c.circle_id == circle_id)) or ""
            with self.machine.store.reading(bytes.fromhex(circle_id)) as log:
                changes = feed.changes(log, cursor)
            if changes.cursor != cursor or changes.reset:
                with self.db.write() as connection:
                    self._apply(connection, circle_id, changes, now)
        return changes.more

    def _apply(self, connection: Connection, circle_id: str, changes: Changes, now: datetime) -> None:
        here = lessons.c.circle_id == circle_id
        if changes.reset:
            self._erase(connection, connection.scalars(select(lessons.c.doc).where(here)).all())
        sent = {(lesson.author, lesson.lesson_id): lesson for lesson in changes.lessons}
        touched = {*sent, *changes.erased}
        stored = select(lessons.c.doc, lessons.c.id, lessons.c.author, lessons.c.lesson_id).where(here)
        rows = connection.execute(stored.where(among(lessons.c.lesson_id, {id for _, id in touched}))).all()
        gone = []
        for doc, id, author, lesson_id in rows:
            key = author, lesson_id
            if key in sent and id == _id(sent[key]):
                connection.execute(lessons.update().where(lessons.c.doc == doc), _standing(sent.pop(key)))
            elif key in touched:  # erased, or another record now has its place
                gone.append(doc)
        self._erase(connection, gone)
        self._add(connection, list(sent.values()), now)
        connection.execute(cursors.insert().prefix_with("OR REPLACE").values((circle_id, changes.cursor)))

    def _add(self, connection: Connection, arrivals: list[Lesson], now: datetime) -> None:
        me = self.machine.key.public.hex()
        if rows := [_row(lesson, now, is_own=lesson.author == me) for lesson in arrivals]:
            columns = lessons.c.doc, lessons.c.content, lessons.c.tags, lessons.c.error_signature
            added = connection.execute(lessons.insert().returning(*columns), rows).all()
            self.index.add(connection, [(doc, "\n".join((text, *tags, error))) for doc, text, tags, error in added])

    def _drop_all_but(self, circles: list[str]) -> None:
        with self.db.read() as connection:
            left = connection.scalars(select(cursors.c.circle_id).where(~among(cursors.c.circle_id, circles))).all()
        if left:
            with self.db.write() as connection:
                docs = connection.scalars(select(lessons.c.doc).where(among(lessons.c.circle_id, left))).all()
                self._erase(connection, docs)
                connection.execute(cursors.delete().where(among(cursors.c.circle_id, left)))

    def _erase(self, connection: Connection, docs: Sequence[int]) -> None:
        if docs:
            links.relink_around(connection, docs)
            self.index.remove(connection, docs)
            connection.execute(lessons.delete().where(among(lessons.c.doc, docs)))
            self.db.request_scrub()


def _id(lesson: Lesson) -> str:
    return "g_" + hashlib.sha256(f"{lesson.author} {lesson.lesson_id} {lesson.text}".encode()).hexdigest()[:16]


def _rules_version(connection: Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def _hold(reasons: tuple[str, ...]) -> dict[str, object]:
    return {"held": bool(reasons), "hold_reasons": reasons}


def _screened_again(row: Row[Any]) -> dict[str, object]:
    words = (row.content, *row.tags, *row.stack, row.error_signature, row.project_name)
    return {**_hold(hold_reasons(words)), "author_name": _screened_name(row.author_name)}


def _standing(lesson: Lesson) -> dict[str, object]:
    """What can change while its text does not."""
    copied = {name: getattr(lesson, name) for name in ("visible", "helped", "harmed")}
    return {**copied, "author_name": _screened_name(lesson.author_name)}


@lru_cache(maxsize=1024)
def _screened_name(name: str) -> str:
    """A prompt shows the author's name too. Without one, the author is shown by key."""
    return "" if hold_reasons([name]) else name


def _row(lesson: Lesson, now: datetime, *, is_own: bool) -> dict[str, object]:
    """What this machine signed was screened, or approved by a person, on its way out."""
    words = (lesson.text, *lesson.tags, *lesson.stack, lesson.error_signature, lesson.project_name)
    reasons = () if is_own else hold_reasons(words)
    copied = ("circle_id", "author", "lesson_id", "stack", "kind", "project_id", "project_name", "created")
    return {
        "id": _id(lesson),
        "content": redact(lesson.text).text,
        "tags": [redact(tag).text for tag in lesson.tags],
        "error_signature": redact(lesson.error_signature).text,
        "arrived": now,
        **_hold(reasons),
        **{name: getattr(lesson, name) for name in copied},
        **_standing(lesson),
    }
