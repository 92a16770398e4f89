"""The tables of the global store, as the newest migration leaves them."""

from pathlib import Path

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text, text

from hippo_engine.database import SqliteDatabase, Time

FILE_NAME = "lessons.db"

metadata = MetaData()

# A lesson has a row in each circle that got it.
lessons = Table(
    "lessons",
    metadata,
    Column("doc", Integer, primary_key=True),
    Column("id", Text, nullable=False, index=True),  # a hash of author, lesson_id and text
    Column("circle_id", Text, nullable=False),
    Column("visible", Boolean, nullable=False),
    Column("held", Boolean, nullable=False),
    Column("linked", Boolean, nullable=False, server_default="0"),  # compared with the lessons before it
    Column("author", Text, nullable=False),
    Column("author_name", Text, nullable=False),
    Column("lesson_id", Text, nullable=False),
    Column("project_id", Text, nullable=False),
    Column("project_name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("created", Time, nullable=False),
    Column("arrived", Time, nullable=False),
    Column("error_signature", Text, nullable=False),
    Column("hold_reasons", JSON, nullable=False),
    Column("helped", JSON, nullable=False),
    Column("harmed", JSON, nullable=False),
    Column("stack", JSON, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("content", Text, nullable=False),
    Index("ix_lessons_key", "lesson_id", "author", "circle_id", unique=True),
    Index("ix_lessons_unlinked", "doc", sqlite_where=text("linked = 0")),
    Index("ix_lessons_rules", "doc", sqlite_where=text("kind = 'rule'")),
    sqlite_autoincrement=True,
)

# Pairs that teach the same, in both directions.
links = Table(
    "links",
    metadata,
    Column("a", Integer, ForeignKey("lessons.doc", ondelete="CASCADE"), primary_key=True),
    Column("b", Integer, ForeignKey("lessons.doc", ondelete="CASCADE"), primary_key=True, index=True),
)

# What this machine has made of a lesson. None of it travels.
usage = Table(
    "usage",
    metadata,
    Column("id", Text, primary_key=True),
    Column("retrievals", Integer, nullable=False, server_default="0"),
    Column("last_retrieved", Time),
    Column("good", Integer, nullable=False, server_default="0"),
    Column("bad", Integer, nullable=False, server_default="0"),
    Column("approved", Boolean),  # a person's word, which outranks a hold
)

shown = Table(
    "shown",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project", Text, primary_key=True),
    Column("session", Text, primary_key=True),
    Column("project_name", Text, nullable=False),
    Column("author", Text, nullable=False, index=True),
    Column("at", Time, nullable=False),
)

cursors = Table(
    "cursors", metadata, Column("circle_id", Text, primary_key=True), Column("cursor", Text, nullable=False)
)


def open_database(home: Path) -> SqliteDatabase:
    return SqliteDatabase(home / FILE_NAME, Path(__file__).with_name("migrations"))
