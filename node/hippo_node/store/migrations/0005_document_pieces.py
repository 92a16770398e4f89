"""Which document has which pieces, so that importing it again can retire those that were edited out."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "document_pieces",
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("doc", sa.Integer(), nullable=False),
        sa.Column("reading", sa.Text(), nullable=False),
        sa.Column("dropped_by", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["doc"], ["memories.doc"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("document", "doc"),
    )
    op.create_index(op.f("ix_document_pieces_doc"), "document_pieces", ["doc"], unique=False)
    op.create_index(op.f("ix_document_pieces_dropped_by"), "document_pieces", ["dropped_by"], unique=False)
