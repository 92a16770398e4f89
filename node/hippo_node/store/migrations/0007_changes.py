"""One table for the work that writes leave behind, and one record for each agent session."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("kind", sa.Text(), primary_key=True, nullable=False),
        sa.Column("key", sa.Text(), primary_key=True, nullable=False),
    )
    sql = op.get_bind().exec_driver_sql
    sql("INSERT INTO changes SELECT 'retraction', lesson_id FROM retractions")
    sql("INSERT INTO changes SELECT 'mirror', page FROM mirror_queue")
    op.drop_table("retractions")
    op.drop_table("mirror_queue")
    for id, old_state, old_task in sql("SELECT id, state, task FROM agent_sessions").all():
        key = "failures:" + hashlib.sha256(" ".join(id.lower().split()).encode()).hexdigest()
        failures = json.loads(sql("SELECT value FROM meta WHERE key = ?", (key,)).scalar() or "{}")
        state = {name.replace("owes_", "needs_"): value for name, value in json.loads(old_state).items()}
        state["fixes_learned"] = failures.get("recorded", 0)
        task = json.loads(old_task) | {"failures": failures.get("episodes", [])}
        sql("UPDATE agent_sessions SET state = ?, task = ? WHERE id = ?", (json.dumps(state), json.dumps(task), id))
    sql("DELETE FROM meta WHERE key LIKE 'failures:%'")
