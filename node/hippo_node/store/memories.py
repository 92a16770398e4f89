"""Reading and writing memories, with the search index and the list of changes kept in step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, bindparam, func, select

from hippo_engine.database import among
from hippo_engine.decay import Calendar
from hippo_engine.embedding import Vector
from hippo_engine.search import SearchIndex, Source
from hippo_node.model import Memory, digest, fields_of
from hippo_node.store.changes import Changes
from hippo_node.store.tables import UNCOMPARED, Rows, decisions, lineage, memories
from hippo_node.store.where import FILED, Condition
from hippo_proto.errors import InvalidInputError, NotFoundError

# "oldest" and "newest" go by the order of storing, and "first written" and "last written" by the memories' own dates.
Order = Literal[
    "oldest", "newest", "first written", "last written", "last used", "most used", "fading", "importance", "id"
]

MIN_PREFIX_DIGITS = 4
_DAY_SECONDS = 86_400
_FIELDS = ("doc", *(each.name for each in fields_of()))
_FIXED = ("doc", "id", "content", "parents")
_TUPLES = [each.name for each in fields_of() if each.type is tuple]
_SEARCHED = [each for each in fields_of() if each.spec.searched]
_ORDERS: dict[Order, tuple[ColumnElement[Any], ...]] = {
    "oldest": (memories.c.doc,),
    "newest": (memories.c.doc.desc(),),
    "last used": (memories.c.last_retrieved.desc(),),
    "first written": (memories.c.created, memories.c.doc),
    "last written": (memories.c.created.desc(), memories.c.doc.desc()),
    "most used": (memories.c.retrieval_count.desc(), memories.c.doc.desc()),
    "fading": (memories.c.fades_after.nulls_last(), memories.c.doc),
    "importance": (memories.c.importance.desc(), memories.c.doc.desc()),
    "id": (memories.c.id,),
}
# Built once, since an import runs them for every row.
_SELECT = select(*(memories.c[name] for name in _FIELDS), memories.c.idle_since)
_INSERT = memories.insert()
_UPDATE = memories.update().where(memories.c.doc == bindparam("row"))
_WITH_ID = select(memories.c.doc).where(memories.c.id == bindparam("id"))
_WITH_DIGEST = select(memories.c.doc).where(memories.c.digest == bindparam("digest"))


@dataclass
class Memories(Rows):
    """The memories of a store.

    Text for the search index is gathered until `flush`, since FTS5 is slow one row at a time.
    """

    _index: SearchIndex
    _changes: Changes
    _calendar: Callable[[], Calendar]
    _unindexed: dict[int, str] = field(default_factory=dict)

    # Finding by fields

    def find(
        self, *conditions: Condition, order: Order = "oldest", limit: int | None = None, skip: int | None = None
    ) -> list[Memory]:
        statement = _SELECT.where(*conditions).order_by(*_ORDERS[order]).limit(limit).offset(skip)
        return [self._memory(row) for row in self._sql.execute(statement).all()]

    def count(self, *conditions: Condition) -> int:
        return self._count(memories, *conditions)

    def count_by_state_and_layer(self) -> dict[tuple[str, str], int]:
        counted = select(memories.c.state, memories.c.layer, func.count()).group_by("state", "layer")
        return {(state, layer): count for state, layer, count in self._sql.execute(counted)}

    def docs(self, *conditions: Condition, newest: int | None = None) -> list[int]:
        """The rows that match, or the newest so many of them, in the order of writing."""
        chosen = select(memories.c.doc).where(*conditions)
        if newest is not None:
            chosen = chosen.order_by(memories.c.doc.desc()).limit(newest)
        return sorted(self._sql.scalars(chosen))

    def docs_by_lesson_key(self, *conditions: Condition) -> dict[str, int]:
        return dict(self._sql.execute(select(memories.c.lesson_key, memories.c.doc).where(FILED, *conditions)).all())

    def all_ids(self) -> list[str]:
        return list(self._sql.scalars(select(memories.c.id)))

    def by_doc(self, docs: Iterable[int]) -> dict[int, Memory]:
        listed = list(docs)
        return {memory.doc: memory for memory in self.find(among(memories.c.doc, listed))} if listed else {}

    def by_id(self, ids: Iterable[str]) -> list[Memory]:
        return self.find(among(memories.c.id, ids))

    def with_id(self, id: str) -> Memory | None:
        doc = self._sql.scalar(_WITH_ID, {"id": id})
        return self.by_doc([doc])[doc] if doc else None

    def with_text(self, text: str) -> Iterable[Memory]:
        """Find the memories with this content, but for letter case, spacing and Unicode form."""
        return self.by_doc(self._sql.scalars(_WITH_DIGEST, {"digest": digest(text)})).values()

    def lookup(self, id: str) -> Memory | None:
        """Find by id, or by a start that no other id has, with or without the `mem_` or `sem_`."""
        if found := self.by_id([id]):
            return found[0]
        if _is_too_short(id):
            return None
        for start in [id] if "_" in id else [f"mem_{id}", f"sem_{id}"]:
            found += self.find(memories.c.id.between(start, f"{start}~"), order="id", limit=2)
        if len(found) > 1:
            raise InvalidInputError(f"More than one memory's id starts with {id}. Give more of it.")
        return found[0] if found else None

    def get(self, id: str) -> Memory:
        """Find a memory as `lookup` does, or raise NotFoundError."""
        if memory := self.lookup(id):
            return memory
        raise no_such_memory(id)

    def children(self, ids: Iterable[str]) -> list[Memory]:
        """The patterns made from any of these."""
        return self.find(memories.c.doc.in_(select(lineage.c.child).where(among(lineage.c.parent, ids))))

    def folded_into(self, ids: Iterable[str]) -> list[Memory]:
        """The duplicates that these stand for, and those that they stood for in turn."""
        found: dict[str, Memory] = {}
        while duplicates := self.find(among(memories.c.superseded_by, ids), memories.c.folded):
            ids = [memory.id for memory in duplicates if memory.id not in found]  # imported ones may form a circle
            found |= {memory.id: memory for memory in duplicates}
        return list(found.values())

    def decision_numbers(self, **equal: int) -> dict[int, int]:
        """The number of each decision, by its memory's doc. Give an `id` or a `doc` for one alone."""
        return {row.doc: row.id for row in self._sql.execute(decisions.select().filter_by(**equal))}

    # Finding by the search index

    def source(self, condition: Condition) -> Source:
        """Return these memories as one of the sources of a search."""
        return Source(self._current_index(), self._sql, condition, sequential=True)

    def vectors(self, docs: Sequence[int]) -> dict[int, Vector]:
        return self._current_index().vectors(self._sql, docs)

    def vectors_of_texts(self, texts: Iterable[str]) -> dict[str, Vector]:
        """The stored vectors of memories with much the same text as any of these, by their exact text."""
        alike = select(memories.c.doc, memories.c.content).where(among(memories.c.digest, map(digest, texts)))
        contents = dict(self._sql.execute(alike).all())
        return {contents[doc]: vector for doc, vector in self.vectors(list(contents)).items()}

    def similar(
        self, text: str, vector: Vector | None, condition: Condition, *, min_cosine: float, limit: int
    ) -> dict[int, float | None]:
        """The docs most like a text, with their cosines. With no vector, by shared words alone."""
        index = self._current_index()
        if vector is None:
            return dict.fromkeys(index.keyword_neighbours(self._sql, text, limit=limit, where=condition))
        return dict(index.neighbours(self._sql, vector, min_cosine=min_cosine, limit=limit, where=condition))

    def containing(self, name: str, condition: Condition) -> list[Memory]:
        """Find the memories that have all the words of a name, in any inflection."""
        return list(self.by_doc(self._current_index().containing(self._sql, name, condition)).values())

    def is_index_sound(self) -> bool:
        return self._current_index().fulltext.is_sound(self._sql, self.count())

    def rebuild_index(self) -> None:
        self._index.fulltext.clear(self._sql)
        last = 0
        while page := self.find(memories.c.doc > last, limit=500):
            for memory in page:
                self.reindex(memory)
            self.flush()
            last = page[-1].doc

    # Writing

    def insert(self, memory: Memory) -> Memory:
        """Store a memory as it is. Only `memory/admission.py` calls this, after cleaning it."""
        values = self._values(memory) | {name: getattr(memory, name) for name in _FIXED if name != "doc"}
        doc = self._sql.execute(_INSERT, values | {"digest": digest(memory.content)}).lastrowid
        memory = replace(memory, doc=doc)
        self._add_missing(lineage, [{"parent": parent, "child": doc} for parent in memory.parents])
        self.reindex(memory)
        self._note_edited([memory])
        return memory

    def save(self, *changed: Memory, quietly: bool = False) -> None:
        """Update all but their ids and text.

        `quietly` is for strength, which neither sharing nor the mirror follows.
        """
        if not changed:
            return
        due = {} if quietly else {"share_due": True}
        self._sql.execute(_UPDATE, [self._values(memory) | due | {"row": memory.doc} for memory in changed])
        if not quietly:
            self._note_edited(changed)

    def revive(self, memory: Memory) -> Memory:
        """Make it active and strong, and have sleep compare it with what was written while it was away."""
        self.save(revived := memory.revived())
        if memory.state != "active" and not memory.folded:  # comparing a folded one again would only fold it again
            self.update([memory.doc], compared=UNCOMPARED)
        return revived

    def update(self, docs: Iterable[int], **columns: object) -> None:
        """Set columns directly, such as those by which sleep knows what is due."""
        self.update_where(among(memories.c.doc, docs), **columns)

    def update_where(self, condition: Condition, **columns: object) -> None:
        self._sql.execute(memories.update().where(condition).values(columns))

    def postpone_fading(self, memory: Memory) -> None:
        self.update([memory.doc], fades_after=_fades_after(memory, self._now))

    def number_decision(self, doc: int, number: int = 0) -> int:
        """Give a memory a decision's number, if it has none. `number` is the one that it had elsewhere."""
        return self.decision_numbers(doc=doc).get(doc) or self._add_numbered(decisions, {"doc": doc}, number)

    def delete(self, docs: Sequence[int]) -> None:
        self._current_index().remove(self._sql, docs)
        self._sql.execute(memories.delete().where(among(memories.c.doc, docs)))
        self._changes.edited(docs)

    def reindex(self, memory: Memory) -> None:
        self._unindexed[memory.doc] = "\n".join(text for each in _SEARCHED for text in each.values(memory))

    def flush(self) -> None:
        self._index.add(self._sql, list(self._unindexed.items()))
        self._unindexed = {}

    def _note_edited(self, edited: Sequence[Memory]) -> None:
        self._changes.edited(memory.doc for memory in edited)
        self._changes.told_differently(
            urgently=any(each.pinned or each.has_trigger or each.lesson_key for each in edited)
        )

    def _current_index(self) -> SearchIndex:
        self.flush()
        return self._index

    def _memory(self, row: Row[*tuple[Any, ...]]) -> Memory:
        memory = object.__new__(Memory)  # a frozen class's constructor would cost more than reading the row
        values = vars(memory)
        values.update(zip(_FIELDS, row, strict=False))
        values["idle_days"] += self._calendar().days_since(row[-1])
        for name in _TUPLES:
            values[name] = tuple(values[name])
        return memory

    def _values(self, memory: Memory) -> dict[str, Any]:
        changing = {name: getattr(memory, name) for name in _FIELDS if name not in _FIXED}
        return changing | {"idle_since": self._now, "fades_after": _fades_after(memory, self._now)}


def _fades_after(memory: Memory, now: datetime) -> float | None:
    """The earliest Unix time by which it can have faded. The first day of use may begin in a minute."""
    days_left = memory.days_left if memory.state == "active" else None
    return None if days_left is None else now.timestamp() + (days_left - 1) * _DAY_SECONDS


def no_such_memory(id: str) -> NotFoundError:
    advice = f" The start of an id needs {MIN_PREFIX_DIGITS} digits." if _is_too_short(id) else ""
    return NotFoundError(f"No memory has the id {id[:80]!r}.{advice} `hippo list` and `hippo recall` show ids.")


def _is_too_short(id: str) -> bool:
    return len(id.split("_", 1)[-1]) < MIN_PREFIX_DIGITS
