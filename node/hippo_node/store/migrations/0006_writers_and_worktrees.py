"""Who wrote each memory, and in which worktree unfinished work was saved.

What the program wrote and shared with nobody's approval is taken back.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ASSEMBLED = """
    source IN ('git-learn', 'failure', 'autolearn', 'consolidation', 'extraction', 'import:slack')
    OR (source = 'capture' AND NOT EXISTS (SELECT 1 FROM json_each(tags) WHERE value = 'rule') AND NOT pinned)
    OR artifact_ref LIKE 'chatgpt://%'
    OR (artifact_ref LIKE 'claude://%' AND artifact_ref NOT LIKE 'claude://project/%')
    OR EXISTS (
        SELECT 1 FROM json_each(tags) WHERE value IN ('git-learned', 'autolearn', 'auto-captured', 'extracted', 'trace')
    )
"""
_LEFT_UNASKED = """
    written_by = 'program' AND consent IS NOT 'requested'
    AND id IN (SELECT id FROM departures WHERE retracted IS NULL)
    AND id NOT IN (SELECT target FROM audit WHERE op = 'share' AND detail = 'approved')
"""


def upgrade() -> None:
    op.add_column("memories", sa.Column("written_by", sa.Text(), nullable=False, server_default="person"))
    for table in ("snapshots", "handoffs", "session_events"):
        op.add_column(table, sa.Column("worktree", sa.Text(), nullable=True))
    sql = op.get_bind().exec_driver_sql
    sql("UPDATE memories SET written_by = 'agent' WHERE source = 'mcp'")
    sql(f"UPDATE memories SET written_by = 'program' WHERE {_ASSEMBLED}")
    sql(
        "DELETE FROM waiting WHERE doc IN "
        "(SELECT doc FROM memories WHERE written_by = 'program' AND consent IS NOT 'requested')"
    )
    for (id,) in sql(f"SELECT id FROM memories WHERE {_LEFT_UNASKED}").all():
        standing = "id = ? AND retracted IS NULL"
        sql(f"INSERT OR IGNORE INTO retractions SELECT lesson_id FROM departures WHERE {standing}", (id,))
        sql(f"UPDATE departures SET retracted = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE {standing}", (id,))
        sql("UPDATE memories SET lesson_id = lower(hex(randomblob(16))) WHERE id = ?", (id,))
    sql("INSERT OR IGNORE INTO mirror_queue SELECT DISTINCT doc / 100 FROM memories")  # it now holds more fields
