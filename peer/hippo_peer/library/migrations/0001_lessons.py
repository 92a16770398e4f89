"""The lessons of every circle, and this machine's use of them."""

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
        "cursors",
        sa.Column("circle_id", sa.Text(), nullable=False),
        sa.Column("cursor", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("circle_id"),
    )
    op.create_table(
        "lessons",
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("circle_id", sa.Text(), nullable=False),
        sa.Column("visible", sa.Boolean(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("linked", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("author_name", sa.Text(), nullable=False),
        sa.Column("lesson_id", sa.Text(), nullable=False),
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("project_name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("arrived", sa.Text(), nullable=False),
        sa.Column("error_signature", sa.Text(), nullable=False),
        sa.Column("hold_reasons", sa.JSON(), nullable=False),
        sa.Column("helped", sa.JSON(), nullable=False),
        sa.Column("harmed", sa.JSON(), nullable=False),
        sa.Column("stack", sa.JSON(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("doc"),
        sqlite_autoincrement=True,
    )
    op.create_index(("ix_lessons_id"), "lessons", ["id"], unique=False)
    op.create_index("ix_lessons_key", "lessons", ["lesson_id", "author", "circle_id"], unique=True)
    op.create_index("ix_lessons_rules", "lessons", ["doc"], unique=False, sqlite_where=sa.text("kind = 'rule'"))
    op.create_index("ix_lessons_unlinked", "lessons", ["doc"], unique=False, sqlite_where=sa.text("linked = 0"))
    op.create_table(
        "shown",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("project_name", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", "project", "session"),
    )
    op.create_index(("ix_shown_author"), "shown", ["author"], unique=False)
    op.create_table(
        "usage",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("retrievals", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_retrieved", sa.Text(), nullable=True),
        sa.Column("good", sa.Integer(), server_default="0", nullable=False),
        sa.Column("bad", sa.Integer(), server_default="0", nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "links",
        sa.Column("a", sa.Integer(), nullable=False),
        sa.Column("b", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["a"], ["lessons.doc"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["b"], ["lessons.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("a", "b"),
    )
    op.create_index(("ix_links_b"), "links", ["b"], unique=False)
    op.create_table("use_days", sa.Column("day", sa.Date(), nullable=False), sa.PrimaryKeyConstraint("day"))
    for statement in _SEARCH_TABLES:
        op.get_bind().exec_driver_sql(statement)
