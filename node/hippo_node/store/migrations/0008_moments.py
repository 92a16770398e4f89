"""When each lesson applies, what it cites and whether it is the repository's; and counts of what became of lessons."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("before", "unless", "after", "paths", "cites"):
        op.add_column("memories", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("memories", sa.Column("for_repo", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("memories", sa.Column("lesson_file", sa.Text(), nullable=True))
    has_trigger = sa.text("before != '[]' OR paths != '[]'")
    op.create_index("ix_memories_triggered", "memories", ["doc"], sqlite_where=has_trigger)
    op.create_table(
        "tallies",
        sa.Column("id", sa.Text(), primary_key=True, nullable=False),
        sa.Column("kind", sa.Text(), primary_key=True, nullable=False),
        sa.Column("day", sa.Text(), primary_key=True, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
    )
    op.execute(
        "INSERT INTO meta SELECT 'unconfirmed_rules', json_group_array(id) FROM memories "
        "WHERE source = 'capture' AND pinned AND state = 'active'"
    )
