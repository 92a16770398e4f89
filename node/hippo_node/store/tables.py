"""The tables of a project store, as the newest migration leaves them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    select,
    text,
)

from hippo_engine.database import Time
from hippo_node.model import MemoryField, fields_of

metadata = MetaData()

# How far sleep has compared a memory with its neighbours.
UNCOMPARED, COMPARED_BY_WORDS, COMPARED = 0, 1, 2


def _memory(name: str, *, primary_key: bool = True) -> Column[int]:
    """A column that refers to a memory, whose row goes when that is erased."""
    return Column(
        name, Integer, ForeignKey("memories.doc", ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


def _column(field: MemoryField) -> Column[Any]:
    kinds = {str: Text, bool: Boolean, int: Integer, float: Float, datetime: Time, tuple: JSON}
    keys = {"unique": field.name == "id", "index": field.name == "lesson_id"}
    return Column(field.name, kinds[field.type], nullable=field.optional, **keys)  # type: ignore[arg-type]


memories = Table(
    "memories",
    metadata,
    Column("doc", Integer, primary_key=True),
    *map(_column, fields_of()),
    Column("idle_since", Time, nullable=False),  # when `idle_days` was last brought up to date
    Column("digest", Text, nullable=False, index=True),
    # Sleep's three work lists, each with an index, so that it reads only what is due.
    Column("fades_after", Float),  # the earliest Unix time at which it can have faded
    Column("compared", Integer, nullable=False, server_default="0"),
    Column("share_due", Boolean, nullable=False, server_default="1"),
    Index("ix_memories_fading", "fades_after", sqlite_where=text("fades_after IS NOT NULL")),
    Index("ix_memories_uncompared", "compared", sqlite_where=text("compared < 2")),
    Index("ix_memories_share_due", "doc", sqlite_where=text("share_due = 1")),
    Index("ix_memories_pinned", "doc", sqlite_where=text("pinned = 1")),
    Index("ix_memories_triggered", "doc", sqlite_where=text("before != '[]' OR paths != '[]'")),
    Index("ix_memories_filed", "lesson_key", "state", sqlite_where=text("lesson_key > ''")),
    Index("ix_memories_citing", "doc", sqlite_where=text("cites != '[]'")),
    Index("ix_memories_buffer", "scope", sqlite_where=text("layer = 'buffer'")),
    Index("ix_memories_successor", "superseded_by", sqlite_where=text("superseded_by IS NOT NULL")),
    Index("ix_memories_recent", "last_retrieved"),
    sqlite_autoincrement=True,
)

# `memories.parents` the other way round.
lineage = Table(
    "lineage",
    metadata,
    Column("parent", Text, primary_key=True),
    _memory("child"),
    Index("ix_lineage_child", "child"),
)

# Hashes of what was forgotten: see `history.py`.
tombstones = Table("tombstones", metadata, Column("key", Text, primary_key=True))

conflicts = Table(
    "conflicts",
    metadata,
    Column("id", Integer, primary_key=True),
    _memory("a", primary_key=False),
    _memory("b", primary_key=False),
    Column("reason", Text, nullable=False),
    Column("score", Float, nullable=False),
    Column("status", Text, nullable=False),
    Column("detected_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Index("ix_conflicts_pair", "a", "b", unique=True),
    Index("ix_conflicts_b", "b"),
    sqlite_autoincrement=True,
)

# Episodes of one phenomenon, in both directions. `fresh` until consolidation has looked at `a` again.
recurrences = Table(
    "recurrences",
    metadata,
    _memory("a"),
    _memory("b"),
    Column("fresh", Boolean, nullable=False),
    Index("ix_recurrences_b", "b"),
    Index("ix_recurrences_fresh", "a", sqlite_where=text("fresh = 1")),
)

learned_commits = Table("learned_commits", metadata, Column("hash", Text, primary_key=True))

# The memories that wait for a person before they leave.
waiting = Table("waiting", metadata, _memory("doc"))

# What has left the project.
share_log = Table(
    "departures",
    metadata,
    Column("lesson_id", Text, primary_key=True),
    Column("circle", Text, primary_key=True),
    Column("id", Text, nullable=False, index=True),
    Column("at", Time, nullable=False),
    Column("retracted", Time),
    Column("tags", JSON, nullable=False),
    Column("content", Text),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _memory("doc", primary_key=False),
    Index("ix_decisions_doc", "doc", unique=True),
    sqlite_autoincrement=True,
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("next_step", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("source", Text, nullable=False),
    Column("session_id", Text),
    Column("scope", Text),
    Column("created_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Column("worktree", Text),
    sqlite_autoincrement=True,
)

handoffs = Table(
    "handoffs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Text, nullable=False, index=True),
    Column("summary", Text, nullable=False),
    Column("next_action", Text),
    Column("task_id", Text),
    Column("artifacts", JSON, nullable=False),
    Column("worktree", Text),
    Column("scope", Text),
    Column("created_at", Time, nullable=False),
    sqlite_autoincrement=True,
)

session_events = Table(
    "session_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Text, nullable=False, index=True),
    Column("task", Text),
    Column("event_type", Text, nullable=False),
    Column("worktree", Text),
    Column("content", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("scope", Text),
    Column("created_at", Time, nullable=False),
    sqlite_autoincrement=True,
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Time, nullable=False),
    Column("op", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("detail", Text, nullable=False),  # ids and fixed words, never a user's text
)

# How often something happened to a memory or a shared lesson on one day: see `history.py`.
tallies = Table(
    "tallies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("day", Text, primary_key=True),
    Column("count", Integer, nullable=False),
)

# What writes have left to do outside this database: see `changes.py`.
changes = Table("changes", metadata, Column("kind", Text, primary_key=True), Column("key", Text, primary_key=True))

meta = Table("meta", metadata, Column("key", Text, primary_key=True), Column("value", JSON, nullable=False))

agent_sessions = Table(
    "agent_sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("updated_at", Time, nullable=False),
    Column("state", JSON, nullable=False),  # ids and flags, never a user's text
    Column("task", JSON, nullable=False),  # the user's words, which go at the session's end and with every `forget`
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Time, nullable=False),
    Column("format", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("finished", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

# A row is named by its table and its integer key, which those tables never use twice.
imported_rows = Table(
    "imported_rows",
    metadata,
    Column("table_name", Text, primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id", ondelete="CASCADE"), nullable=False, index=True),
)

document_pieces = Table(
    "document_pieces",
    metadata,
    Column("document", Text, primary_key=True),
    Column("doc", Integer, ForeignKey("memories.doc", ondelete="CASCADE"), primary_key=True, index=True),
    Column("reading", Text, nullable=False),  # the last one of the document that met the piece
    Column("dropped_by", Integer, index=True),  # the import that found it gone
)

second_vectors = Table(
    "second_vectors",
    metadata,
    Column("doc", Integer, ForeignKey("memories.doc", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)


@dataclass
class Rows:
    """The base of the classes that read and write some of these tables within one transaction."""

    _sql: Connection
    _now: datetime

    def _count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return self._sql.scalar(select(func.count()).select_from(table).where(*conditions)) or 0

    def _add_missing(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self._sql.execute(table.insert().prefix_with("OR IGNORE"), rows)

    def _add_numbered(self, table: Table, values: Mapping[str, Any], number: int = 0) -> int:
        """Insert a row and return its id. That is `number`, unless the table has gone past it."""
        is_free = number > 0 and number > (self._sql.scalar(select(func.max(table.c.id))) or 0)
        return self._sql.execute(table.insert(), {**values, "id": number} if is_free else values).lastrowid
