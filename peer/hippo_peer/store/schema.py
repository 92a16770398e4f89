"""The tables, alike on SQLite and PostgreSQL. Only `records.envelope` ever leaves the machine."""

from pathlib import Path

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, LargeBinary, MetaData, Table, Text

from hippo_engine.database import Time

MIGRATIONS = Path(__file__).with_name("migrations")

metadata = MetaData()


def _circle() -> Column[bytes]:
    return Column("circle", LargeBinary, ForeignKey("circles.id", ondelete="CASCADE"), primary_key=True)


circles = Table(
    "circles",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("owner", LargeBinary, nullable=False),
    Column("hold_all", Boolean, nullable=False),
    Column("head", BigInteger, nullable=False),  # the last `seq`. Writers lock this row, then number from it
    Column("head_mark", LargeBinary, nullable=False),
    Column("trust_mark", LargeBinary, nullable=False),  # of the last Grant, Revoke or Vouch
)

records = Table(
    "records",
    metadata,
    _circle(),
    Column("seq", BigInteger, primary_key=True),
    Column("mark", LargeBinary, nullable=False),
    Column("changed", BigInteger, nullable=False),  # the `seq` at which the record's meaning last changed
    Column("id", LargeBinary, nullable=False),
    Column("type", Text, nullable=False),
    Column("signer", LargeBinary, nullable=False),
    Column("subject", LargeBinary),
    Column("envelope", LargeBinary),  # null once erased
    Index("records_by_id", "circle", "id", unique=True),
    Index("records_by_mark", "circle", "mark"),
    Index("records_by_change", "circle", "changed", "seq"),
    Index("records_by_subject", "circle", "subject"),
    Index("records_by_signer", "circle", "type", "signer"),
)

# Validly signed, but lacking a Grant or not understood.
aside = Table(
    "aside",
    metadata,
    _circle(),
    Column("id", LargeBinary, primary_key=True),
    Column("arrival", BigInteger, nullable=False),
    Column("subject", LargeBinary),
    Column("envelope", LargeBinary, nullable=False),
)

# How to reach a member whose Profile has not arrived.
cards = Table(
    "cards",
    metadata,
    _circle(),
    Column("key", LargeBinary, primary_key=True),
    Column("envelope", LargeBinary, nullable=False),
)

peers = Table(
    "peers",
    metadata,
    _circle(),
    Column("key", LargeBinary, primary_key=True),
    Column("marks", Text),  # places in the peer's log up to which we hold everything
    Column("delivered", BigInteger),  # how far the peer has our log. For display: a restored peer makes it wrong
    Column("last_success", Time),
    Column("last_error", Text),
    Column("quota_hour", BigInteger),
    Column("quota_bytes", BigInteger),
)

folders = Table(
    "folders",
    metadata,
    _circle(),
    Column("path", Text, primary_key=True),
    Column("state", LargeBinary),  # a digest of the log's head and the folder's listing, when they last agreed
    Column("delivered", BigInteger),
    Column("last_success", Time),
    Column("last_error", Text),
)

uses = Table(
    "uses",
    metadata,
    _circle(),
    Column("project", Text, primary_key=True),  # a project's id, or empty
    Column("origin_glob", Text, primary_key=True),  # or empty
    Column("exclusive", Boolean, nullable=False),
)

muted = Table("muted", metadata, Column("key", LargeBinary, primary_key=True))

# Own lesson ids that must never stand again, in any circle.
withdrawn = Table("withdrawn", metadata, Column("lesson_id", LargeBinary, primary_key=True))

# Of the projects that have published, so that their ids can be salted anew when lessons move to another circle.
fingerprints = Table("fingerprints", metadata, Column("fingerprint", LargeBinary, primary_key=True))

answered_challenges = Table(
    "answered_challenges",
    metadata,
    Column("challenge", LargeBinary, primary_key=True),
    Column("expires", BigInteger, nullable=False, index=True),
)
