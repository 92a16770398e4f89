"""What each import added, so that it can be undone, and which document has which pieces."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text, select

from hippo_engine.database import Time
from hippo_node.store.schema import audit, memories, metadata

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

# The user has made these their own, so that neither an undo nor an edit of their document takes them away.
is_claimed = memories.c.id.in_(select(audit.c.target).where(audit.c.op.in_(["remember", "pin"])))
