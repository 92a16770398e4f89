"""The global store as one project sees it: only its circles, and nothing that is held or hidden."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, func, select, text
from sqlalchemy.dialects.sqlite import insert

from hippo_engine.database import among
from hippo_engine.embedding import Vector
from hippo_engine.search import Source
from hippo_engine.use_days import calendar
from hippo_peer.circles import publishing, settings
from hippo_peer.identity.projects import project_id
from hippo_peer.library.library import Library
from hippo_peer.library.links import NEAREST, equivalents, families, reach
from hippo_peer.library.patterns import MIN_COSINE, Entry, Pattern, cluster
from hippo_peer.library.schema import lessons, links, shown, usage
from hippo_peer.views import ProjectRef
from hippo_proto.errors import InvalidInputError

FOLLOW_SECONDS = 2  # a large first sync is finished in the background
MAX_SHOWN_COMPARED = 500
MIN_PREFIX = len("g_1234")
_COPIED = [field.name for field in fields(Entry) if field.name in lessons.c]
_USE = usage.alias("use")
_WITH_USE = select(lessons, _USE.c.retrievals, _USE.c.last_retrieved, _USE.c.good, _USE.c.bad).outerjoin(
    _USE, _USE.c.id == lessons.c.id
)


class Similarity(NamedTuple):
    echo: bool = False  # it repeats a lesson that the project was shown
    learners: int = 0  # other projects that have learned the same


class Reader:
    def __init__(self, library: Library, project: ProjectRef, now: datetime, decay: str) -> None:
        library.follow(now, FOLLOW_SECONDS)
        self.circles = {circle.id: circle for circle in settings.circles_for(library.machine, project)}
        self._library = library
        self._project = project
        self._now = now
        self._decay = decay
        held: ColumnElement[bool] = lessons.c.held.is_(True)
        if wary := [circle.id for circle in self.circles.values() if circle.hold_all]:
            held |= lessons.c.circle_id.in_(wary) & (lessons.c.author != library.machine.key.public.hex())
        approved = select(usage.c.approved).where(usage.c.id == lessons.c.id).correlate(lessons).scalar_subquery()
        self._in_reach = lessons.c.circle_id.in_(self.circles) & lessons.c.visible
        self._waiting = self._in_reach & held & approved.is_(None)
        self._offered = self._in_reach & (func.coalesce(approved, ~held) != false())

    @contextmanager
    def source(self, as_of: datetime | None = None) -> Iterator[Source]:
        where = self._offered & (lessons.c.arrived <= as_of) if as_of else self._offered
        with self._library.db.read() as connection:
            yield Source(self._library.index, connection, where, sequential=False)

    def patterns(self, docs: Iterable[int]) -> dict[int, Pattern]:
        """The pattern of each doc that is on offer."""
        if not (docs := set(docs)):
            return {}
        with self._library.db.read() as connection:
            linked = reach(connection, docs)
            entries = {e.doc: e for e in self._entries(connection, among(lessons.c.doc, linked), self._offered)}
            related = [[entries[doc] for doc in family if doc in entries] for family in families(linked)]
            crowded = [entry.doc for family in related if len(family) > 1 for entry in family]
            vectors = self._library.index.vectors(connection, crowded)
        patterns = (pattern for family in related for pattern in cluster(family, vectors, linked))
        return {member.doc: pattern for pattern in patterns for member in pattern.members}

    def pattern(self, id: str) -> Pattern | None:
        entry = self._lookup(id, self._offered)
        return self.patterns([entry.doc]).get(entry.doc) if entry else None

    def rules(self) -> list[Pattern]:
        """Return the user's rules, without the lessons that say the same, whose wording and votes must not unseat a
        rule.
        """
        patterns = self._patterns_where(lessons.c.kind == text("'rule'"))
        rules = (tuple(m for m in pattern.members if m.is_rule) for pattern in dict.fromkeys(patterns.values()))
        return [Pattern(members) for members in rules if members]

    def most_confirmed(self, limit: int) -> list[Pattern]:
        """Return the patterns that the most projects confirm."""
        link_count = select(func.count()).where(links.c.a == lessons.c.doc).scalar_subquery()
        support = link_count + func.json_array_length(lessons.c.helped)
        likely = select(lessons.c.doc).where(support > 0, self._offered).order_by(support.desc()).limit(50 * limit)
        patterns = dict.fromkeys(self._patterns_where(lessons.c.doc.in_(likely.correlate(None))).values())
        confirmed = [pattern for pattern in patterns if pattern.confirmations > 1]
        return sorted(confirmed, key=lambda pattern: -pattern.confirmations)[:limit]

    def published(self, lesson_ids: Iterable[str]) -> list[Entry]:
        """Return these lessons of this machine, with their votes."""
        with self._library.db.read() as connection:
            return self._entries(connection, among(lessons.c.lesson_id, lesson_ids), self._in_reach)

    def voters(self, entry: Entry) -> tuple[list[str], list[str]]:
        """The projects that it helped, and those that it harmed. Only the personal circle's lessons tell names."""
        names: dict[str, str] = {}
        if ids := entry.helped + entry.harmed:
            named = select(lessons.c.project_id, lessons.c.project_name).filter_by(circle_id=entry.circle_id)
            with self._library.db.read() as connection:
                names = dict(connection.execute(named.where(among(lessons.c.project_id, ids))).all())
        labels = {id: names.get(id) or f"project {id[:8]}" for id in ids}
        return [labels[id] for id in entry.helped], [labels[id] for id in entry.harmed]

    def similarity(self, lesson_id: str, content: str, vector: Vector | None) -> Similarity:
        """What the other lessons here say of a memory that might be shared."""
        index = self._library.index
        with self._library.db.read() as connection:
            if vector is not None and not index.neighbours(connection, vector, min_cosine=MIN_COSINE, limit=1):
                return Similarity()  # most have nothing near, and one search shows it
            other = lessons.c.lesson_id != lesson_id
            if any(self._equivalents(connection, content, vector, other & self._shown_here, MAX_SHOWN_COMPARED)):
                return Similarity(echo=True)
            docs = self._equivalents(connection, content, vector, other & self._from_elsewhere, NEAREST)
            known = self._entries(connection, among(lessons.c.doc, docs))
        return Similarity(learners=Pattern(tuple(known)).learners if known else 0)

    def last_arrival(self) -> int:
        with self._library.db.read() as connection:
            return self._library.index.embedded_through(connection)

    def arrivals(self, after: int, limit: int) -> tuple[int, list[Vector]]:
        """Return where to go on from, and the vectors of the next lessons from other projects."""
        through = self.last_arrival()
        due = select(lessons.c.doc).where(lessons.c.doc > after, lessons.c.doc <= through, self._from_elsewhere)
        with self._library.db.read() as connection:
            docs = connection.scalars(due.order_by(lessons.c.doc).limit(limit)).all()
            return docs[-1] if docs else through, list(self._library.index.vectors(connection, docs).values())

    def counts(self) -> tuple[int, int]:
        """How many lessons are on offer, and how many wait for review."""
        with self._library.db.read() as connection:
            count = select(func.count(lessons.c.id.distinct()))
            offered, waiting = (connection.scalar(count.where(where)) or 0 for where in (self._offered, self._waiting))
        return offered, waiting

    def waiting(self, limit: int | None) -> list[Entry]:
        """The entries of the lessons that have waited longest."""
        oldest = select(lessons.c.id).where(self._waiting).group_by(lessons.c.id).order_by(func.min(lessons.c.doc))
        with self._library.db.read() as connection:
            ids = connection.scalars(oldest.limit(limit)).all()
            return sorted(self._entries(connection, among(lessons.c.id, ids), self._waiting), key=lambda e: e.doc)

    def reviewed(self, *, approved: bool) -> list[Entry]:
        """The lessons that a person has let in, or has hidden, the latest to arrive first."""
        with self._library.db.read() as connection:
            entries = self._entries(connection, self._in_reach, _USE.c.approved.is_(approved))
        return list({entry.id: entry for entry in sorted(entries, key=lambda entry: -entry.doc)}.values())

    def is_waiting(self, id: str) -> bool:
        return self._lookup(id, self._waiting) is not None

    def last_arrivals(self) -> dict[str, datetime]:
        """Return when each author's latest lesson reached this machine, in any circle."""
        with self._library.db.read() as connection:
            return dict(
                connection.execute(select(lessons.c.author, func.max(lessons.c.arrived)).group_by("author")).all()
            )

    def record_shown(self, patterns: Sequence[Pattern], session: str, *, reinforce: bool) -> None:
        if not patterns:
            return
        where = {"project": self._project.id, "project_name": self._project.name, "session": session, "at": self._now}
        rows = [{"id": pattern.shown.id, "author": pattern.shown.author, **where} for pattern in patterns]
        with self._library.db.write() as connection:
            connection.execute(shown.insert().prefix_with("OR IGNORE"), rows)
            for pattern in patterns if reinforce else ():
                _change(connection, pattern.shown.id, retrievals=usage.c.retrievals + 1, last_retrieved=self._now)

    def judge(self, pattern: Pattern, *, good: bool, vote: bool) -> None:
        """Count an outcome here. With `vote`, sign it for this project in each circle that the lesson came from."""
        id, column = pattern.shown.id, usage.c.good if good else usage.c.bad
        with self._library.db.write() as connection:
            _change(connection, id, **{column.name: column + 1})
        for member in pattern.members:
            if vote and member.id == id:
                publishing.vote(
                    self._library.machine, member.circle_id, member.author, member.lesson_id, self._project, good
                )

    def review(self, id: str, *, approve: bool | None) -> Entry | None:
        """Note a person's word on a lesson, for every project of this machine, or with None take it back.

        Returns None if there is no such lesson.
        """
        if entry := self._lookup(id, self._in_reach):
            with self._library.db.write() as connection:
                _change(connection, entry.id, approved=approve)
        return entry

    @cached_property
    def _from_elsewhere(self) -> ColumnElement[bool]:
        own = [project_id(circle_id, self._project) for circle_id in self.circles]
        return self._offered & lessons.c.project_id.not_in(own)

    @cached_property
    def _shown_here(self) -> ColumnElement[bool]:
        here = select(shown).where(shown.c.id == lessons.c.id, shown.c.project == self._project.id)
        return self._offered & here.correlate(lessons).exists()

    def _equivalents(
        self, connection: Connection, content: str, vector: Vector | None, where: ColumnElement[bool], limit: int
    ) -> Iterable[int]:
        """Find the lessons that say the same. With no model, only the very same text is recognised."""
        index = self._library.index
        if vector is not None:
            return equivalents(index, connection, content, vector, where, limit)
        near = among(lessons.c.doc, index.keyword_neighbours(connection, content, limit=NEAREST, where=where))
        return connection.scalars(select(lessons.c.doc).where(near, lessons.c.content == content)).all()

    def _lookup(self, id: str, where: ColumnElement[bool]) -> Entry | None:
        if len(id) < MIN_PREFIX:
            return None
        with self._library.db.read() as connection:
            found = self._entries(connection, lessons.c.id.between(id, f"{id}~"), where)
        if len({entry.id for entry in found}) > 1:
            raise InvalidInputError(f"More than one lesson's id starts with {id}. Give more of it.")
        return found[0] if found else None

    def _patterns_where(self, where: ColumnElement[bool]) -> dict[int, Pattern]:
        with self._library.db.read() as connection:
            docs = connection.scalars(select(lessons.c.doc).where(where)).all()
        return self.patterns(docs)

    def _entries(self, connection: Connection, *where: ColumnElement[bool]) -> list[Entry]:
        rows = connection.execute(_WITH_USE.where(*where)).mappings().all()
        if not rows:
            return []
        days = calendar(connection, self._now, self._decay)
        return [
            Entry(
                **{name: tuple(row[name]) if isinstance(row[name], list) else row[name] for name in _COPIED},  # type: ignore[arg-type]
                circle=self.circles[row["circle_id"]].name,
                personal=self.circles[row["circle_id"]].personal,
                retrievals=row["retrievals"] or 0,
                last_retrieved=(last := row["last_retrieved"] or row["arrived"]),
                idle_days=days.days_since(last),
                good=row["good"] or 0,
                bad=row["bad"] or 0,
            )
            for row in rows
        ]


def _change(connection: Connection, id: str, **values: Any) -> None:
    connection.execute(insert(usage).values(id=id).on_conflict_do_nothing())
    connection.execute(usage.update().where(usage.c.id == id).values(values))
