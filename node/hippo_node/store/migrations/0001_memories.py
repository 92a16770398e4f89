"""A project's memories, their life cycle and their sharing."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SEARCH_TABLES = (
    # Terms arrive analysed and joined by spaces, so FTS5 only has to split them.
    """CREATE VIRTUAL TABLE search_text USING fts5(terms, tokenize = "ascii tokenchars '+#'")""",
    "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_text, row)",
    # One row. `model` names the model that made the vectors.
    "CREATE TABLE search_state (documents INTEGER NOT NULL, removals INTEGER NOT NULL, model TEXT NOT NULL)",
    "INSERT INTO search_state VALUES (0, 0, '')",
    "CREATE TABLE search_backlog (doc INTEGER PRIMARY KEY)",
    # `position` only grows, which makes this table the change log that FAISS follows.
    """CREATE TABLE search_vectors (
        position INTEGER PRIMARY KEY AUTOINCREMENT, doc INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)""",
    # One row for each FAISS file. A stale file still holds a vector that was removed.
    """CREATE TABLE search_segments (
        number INTEGER PRIMARY KEY, through INTEGER NOT NULL, checksum INTEGER NOT NULL, stale INTEGER NOT NULL)""",
)


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("op", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "departures",
        sa.Column("lesson_id", sa.Text(), nullable=False),
        sa.Column("circle", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("retracted", sa.Text(), nullable=True),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("lesson_id", "circle"),
    )
    op.create_index("ix_departures_id", "departures", ["id"])
    op.create_table(
        "handoffs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("next_action", sa.Text(), nullable=True),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("artifacts", sa.JSON(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_handoffs_session_id", "handoffs", ["session_id"])
    op.create_table("learned_commits", sa.Column("hash", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("hash"))
    op.create_table(
        "memories",
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("last_retrieved", sa.Text(), nullable=False),
        sa.Column("retired", sa.Text(), nullable=True),
        sa.Column("half_life_days", sa.Float(), nullable=False),
        sa.Column("idle_days", sa.Float(), nullable=False),
        sa.Column("idle_since", sa.Text(), nullable=False),
        sa.Column("retrieval_count", sa.Integer(), nullable=False),
        sa.Column("outcome_positive", sa.Integer(), nullable=False),
        sa.Column("outcome_negative", sa.Integer(), nullable=False),
        sa.Column("recorded_confidence", sa.Text(), nullable=False),
        sa.Column("superseded_by", sa.Text(), nullable=True),
        sa.Column("folded", sa.Boolean(), nullable=False),
        sa.Column("stale_reason", sa.Text(), nullable=True),
        sa.Column("invalidated_by", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("artifact_ref", sa.Text(), nullable=True),
        sa.Column("lesson_id", sa.Text(), nullable=False),
        sa.Column("declared", sa.Text(), nullable=True),
        sa.Column("consent", sa.Text(), nullable=True),
        sa.Column("error_signature", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("task", sa.Text(), nullable=True),
        sa.Column("importance", sa.Float(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("fades_after", sa.Float(), nullable=True),
        sa.Column("compared", sa.Integer(), server_default="0", nullable=False),
        sa.Column("share_due", sa.Boolean(), server_default="1", nullable=False),
        sa.Column("parents", sa.JSON(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("doc"),
        sa.UniqueConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memories_buffer", "memories", ["scope"], sqlite_where=sa.text("layer = 'buffer'"))
    op.create_index("ix_memories_digest", "memories", ["digest"])
    op.create_index("ix_memories_fading", "memories", ["fades_after"], sqlite_where=sa.text("fades_after IS NOT NULL"))
    op.create_index("ix_memories_lesson_id", "memories", ["lesson_id"])
    op.create_index("ix_memories_pinned", "memories", ["doc"], sqlite_where=sa.text("pinned = 1"))
    op.create_index("ix_memories_recent", "memories", ["last_retrieved"])
    op.create_index("ix_memories_share_due", "memories", ["doc"], sqlite_where=sa.text("share_due = 1"))
    op.create_index(
        "ix_memories_successor", "memories", ["superseded_by"], sqlite_where=sa.text("superseded_by IS NOT NULL")
    )
    op.create_index("ix_memories_uncompared", "memories", ["compared"], sqlite_where=sa.text("compared < 2"))
    op.create_table(
        "meta",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table("mirror_queue", sa.Column("page", sa.Integer(), nullable=False), sa.PrimaryKeyConstraint("page"))
    op.create_table(
        "retractions", sa.Column("lesson_id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("lesson_id")
    )
    op.create_table(
        "session_events",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=True),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_session_events_session_id", "session_events", ["session_id"])
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("next_step", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_snapshots_status", "snapshots", ["status"])
    op.create_table("tombstones", sa.Column("key", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("key"))
    op.create_table(
        "conflicts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("a", sa.Integer(), nullable=False),
        sa.Column("b", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("detected_at", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["a"], ["memories.doc"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["b"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_conflicts_b", "conflicts", ["b"])
    op.create_index("ix_conflicts_pair", "conflicts", ["a", "b"], unique=True)
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["doc"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_decisions_doc", "decisions", ["doc"], unique=True)
    op.create_table(
        "lineage",
        sa.Column("parent", sa.Text(), nullable=False),
        sa.Column("child", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["child"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("parent", "child"),
    )
    op.create_index("ix_lineage_child", "lineage", ["child"])
    op.create_table(
        "recurrences",
        sa.Column("a", sa.Integer(), nullable=False),
        sa.Column("b", sa.Integer(), nullable=False),
        sa.Column("fresh", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["a"], ["memories.doc"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["b"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("a", "b"),
    )
    op.create_index("ix_recurrences_b", "recurrences", ["b"])
    op.create_index("ix_recurrences_fresh", "recurrences", ["a"], sqlite_where=sa.text("fresh = 1"))
    op.create_table(
        "waiting",
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["doc"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("doc"),
    )
    op.create_table("use_days", sa.Column("day", sa.Date(), nullable=False), sa.PrimaryKeyConstraint("day"))
    for statement in _SEARCH_TABLES:
        op.get_bind().exec_driver_sql(statement)
