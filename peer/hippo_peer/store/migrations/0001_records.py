"""Circles, their logs, and what this machine knows of its peers."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, LargeBinary, Text

revision = "0001"
down_revision = None


def _circle() -> Column[bytes]:
    return Column("circle", LargeBinary, ForeignKey("circles.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    _create_logs()
    _create_peers()
    _create_settings()


def _create_logs() -> None:
    op.create_table(
        "circles",
        Column("id", LargeBinary, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("owner", LargeBinary, nullable=False),
        Column("hold_all", Boolean, nullable=False),
        Column("head", BigInteger, nullable=False),
        Column("head_mark", LargeBinary, nullable=False),
        Column("trust_mark", LargeBinary, nullable=False),
    )
    op.create_table(
        "records",
        _circle(),
        Column("seq", BigInteger, primary_key=True),
        Column("mark", LargeBinary, nullable=False),
        Column("changed", BigInteger, nullable=False),
        Column("id", LargeBinary, nullable=False),
        Column("type", Text, nullable=False),
        Column("signer", LargeBinary, nullable=False),
        Column("subject", LargeBinary),
        Column("envelope", LargeBinary),
    )
    op.create_index("records_by_id", "records", ["circle", "id"], unique=True)
    op.create_index("records_by_mark", "records", ["circle", "mark"])
    op.create_index("records_by_change", "records", ["circle", "changed", "seq"])
    op.create_index("records_by_subject", "records", ["circle", "subject"])
    op.create_index("records_by_signer", "records", ["circle", "type", "signer"])
    op.create_table(
        "aside",
        _circle(),
        Column("id", LargeBinary, primary_key=True),
        Column("arrival", BigInteger, nullable=False),
        Column("subject", LargeBinary),
        Column("envelope", LargeBinary, nullable=False),
    )


def _create_peers() -> None:
    op.create_table(
        "cards",
        _circle(),
        Column("key", LargeBinary, primary_key=True),
        Column("envelope", LargeBinary, nullable=False),
    )
    op.create_table(
        "peers",
        _circle(),
        Column("key", LargeBinary, primary_key=True),
        Column("marks", Text),
        Column("delivered", BigInteger),
        Column("last_success", Text),
        Column("last_error", Text),
        Column("quota_hour", BigInteger),
        Column("quota_bytes", BigInteger),
    )
    op.create_table(
        "folders",
        _circle(),
        Column("path", Text, primary_key=True),
        Column("state", LargeBinary),
        Column("delivered", BigInteger),
        Column("last_success", Text),
        Column("last_error", Text),
    )
    op.create_table(
        "answered_challenges",
        Column("challenge", LargeBinary, primary_key=True),
        Column("expires", BigInteger, nullable=False, index=True),
    )


def _create_settings() -> None:
    op.create_table(
        "uses",
        _circle(),
        Column("project", Text, primary_key=True),
        Column("origin_glob", Text, primary_key=True),
        Column("exclusive", Boolean, nullable=False),
    )
    op.create_table("muted", Column("key", LargeBinary, primary_key=True))
    op.create_table("withdrawn", Column("lesson_id", LargeBinary, primary_key=True))
    op.create_table("fingerprints", Column("fingerprint", LargeBinary, primary_key=True))
