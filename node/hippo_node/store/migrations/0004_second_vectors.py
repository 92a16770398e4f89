"""Vectors from an embedding model of the user's choice."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "second_vectors",
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["doc"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("doc"),
    )
