"""The hash of a lesson's file, whether its code has gone, and whether its writer said that they had verified it."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("memories", sa.Column("lesson_key", sa.Text(), nullable=True))
    for name in ("code_is_gone", "vouched"):
        op.add_column("memories", sa.Column(name, sa.Boolean(), nullable=False, server_default="0"))
    op.create_index("ix_memories_filed", "memories", ["lesson_key", "state"], sqlite_where=sa.text("lesson_key > ''"))
    op.create_index("ix_memories_citing", "memories", ["doc"], sqlite_where=sa.text("cites != '[]'"))
