"""What each import added, so that it can be undone."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from hippo_engine.database import Time
from hippo_node.store.schema import metadata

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
