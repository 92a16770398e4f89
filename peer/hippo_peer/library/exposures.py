"""Which projects and agent sessions were shown an author's lessons."""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hippo_peer.library.schema import FILE_NAME, open_database, shown


@dataclass(frozen=True)
class Exposure:
    project: str
    session: str  # empty outside an agent's session
    lesson: str  # its id
    at: datetime


def exposures(home: Path, author: str) -> list[Exposure]:
    """List when this machine showed an author's lessons, oldest first."""
    if not (home / FILE_NAME).exists():
        return []
    with closing(open_database(home)) as db, db.read() as connection:
        rows = connection.execute(shown.select().where(shown.c.author == author).order_by(shown.c.at))
        return [Exposure(row.project_name, row.session, row.id, row.at) for row in rows]
