"""The vectors of a second embedding model."""

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Table, Text

from hippo_node.store.schema import metadata

second_vectors = Table(
    "second_vectors",
    metadata,
    Column("doc", Integer, ForeignKey("memories.doc", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)
