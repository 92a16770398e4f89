"""The tables of a project store, as the newest migration leaves them."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, MetaData, Table, Text, func, or_, text
from sqlalchemy.sql import ColumnElement

from hippo_engine.database import Time

metadata = MetaData()

# How far sleep has compared a memory with its neighbours.
UNCOMPARED, COMPARED_BY_WORDS, COMPARED = 0, 1, 2


def _memory(name: str, *, primary_key: bool = True) -> Column[int]:
    """A reference that goes when its memory is erased."""
    return Column(
        name, Integer, ForeignKey("memories.doc", ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


memories = Table(
    "memories",
    metadata,
    Column("doc", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("state", Text, nullable=False),
    Column("layer", Text, nullable=False),
    Column("scope", Text),
    Column("pinned", Boolean, nullable=False),
    Column("created", Time, nullable=False),
    Column("last_retrieved", Time, nullable=False),
    Column("retired", Time),
    Column("half_life_days", Float, nullable=False),
    Column("idle_days", Float, nullable=False),  # as of `idle_since`
    Column("idle_since", Time, nullable=False),
    Column("retrieval_count", Integer, nullable=False),
    Column("outcome_positive", Integer, nullable=False),
    Column("outcome_negative", Integer, nullable=False),
    Column("recorded_confidence", Text, nullable=False),
    Column("superseded_by", Text),
    Column("folded", Boolean, nullable=False),
    Column("stale_reason", Text),
    Column("invalidated_by", Text),
    Column("kind", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("owner", Text),
    Column("artifact_ref", Text),
    Column("lesson_id", Text, nullable=False, index=True),
    Column("declared", Text),
    Column("consent", Text),
    Column("error_signature", Text, nullable=False),
    Column("session", Text),
    Column("task", Text),
    Column("importance", Float),
    Column("digest", Text, nullable=False, index=True),
    # Sleep's three work lists, each with an index, so that it reads only what is due.
    Column("fades_after", Float),  # the earliest Unix time at which it can have faded
    Column("compared", Integer, nullable=False, server_default="0"),
    Column("share_due", Boolean, nullable=False, server_default="1"),
    Column("parents", JSON, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("content", Text, nullable=False),  # late, so that searching the others never walks a long text
    Column("written_by", Text, nullable=False, server_default="person"),
    Index("ix_memories_fading", "fades_after", sqlite_where=text("fades_after IS NOT NULL")),
    Index("ix_memories_uncompared", "compared", sqlite_where=text("compared < 2")),
    Index("ix_memories_share_due", "doc", sqlite_where=text("share_due = 1")),
    Index("ix_memories_pinned", "doc", sqlite_where=text("pinned = 1")),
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

# Hashes of what was forgotten: "text:DIGEST" and "id:DIGEST".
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

departures = Table(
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

# Retractions that are promised and not yet signed. They are in another database, so this bridges a crash.
retractions = Table("retractions", metadata, Column("lesson_id", Text, primary_key=True))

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

mirror_queue = Table("mirror_queue", metadata, Column("page", Integer, primary_key=True))

meta = Table("meta", metadata, Column("key", Text, primary_key=True), Column("value", JSON, nullable=False))
FAILURES_NOTE = "failures:"  # then a session's digest. These notes alone quote commands and errors

is_active = memories.c.state == "active"
is_lasting = memories.c.layer != "buffer"
# Spelled as their partial indexes are, since SQLite does not match those against a bound parameter.
is_buffered = memories.c.layer == text("'buffer'")
is_uncompared = memories.c.compared < text("2")
# A private scope is `private`, `SOURCE:private:...` or `unknown:legacy`. It is hidden unless asked for by name.
is_public = or_(
    memories.c.scope.is_(None),
    (func.instr(":" + func.lower(memories.c.scope, type_=Text) + ":", ":private:") == 0)
    & (memories.c.scope != "unknown:legacy"),
)
ORIGIN_SCOPE = "origin:"  # then a project's name, for a copy of its memory that the gate never saw


def belongs_in(project: str) -> ColumnElement[bool]:
    """What may reach that project's agents unasked."""
    scope = memories.c.scope
    return or_(scope.is_(None), ~scope.startswith(ORIGIN_SCOPE), scope == ORIGIN_SCOPE + project.lower())
