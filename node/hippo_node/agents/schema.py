"""What the node keeps about each agent session."""

from sqlalchemy import JSON, Column, Table, Text

from hippo_engine.database import Time
from hippo_node.store.schema import metadata

agent_sessions = Table(
    "agent_sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("updated_at", Time, nullable=False),
    Column("state", JSON, nullable=False),  # ids and flags, never a user's text
    Column("task", JSON, nullable=False),  # the user's words, which go at the session's end and with every `forget`
)
