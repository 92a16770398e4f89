"""The global store: the lessons of every circle, searchable, merged into patterns, and fading by local use.

It follows the signed records and can be rebuilt from them. A hub has none, so it is imported only where one exists.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from hippo_proto.clock import current_time

if TYPE_CHECKING:
    from hippo_peer.mesh import Mesh

FILE_NAME = "lessons.db"


@dataclass(frozen=True)
class Exposure:
    project: str
    session: str  # empty outside an agent's session
    lesson: str  # its id
    at: datetime


def purge(mesh: "Mesh") -> None:
    """Erase now whatever the mesh has erased, whether or not a node is running."""
    if (mesh.home / FILE_NAME).exists():
        from hippo_engine.embedding import shared_model
        from hippo_peer.library.library import Library

        library = Library(mesh, shared_model())
        try:
            library.follow(current_time())
        finally:
            library.db.close()


def exposures(home: Path, author: str) -> list[Exposure]:
    """Where this machine has shown an author's lessons, oldest first."""
    if not (home / FILE_NAME).exists():
        return []
    from hippo_peer.library.schema import open_database, shown

    db = open_database(home)
    try:
        with db.read() as connection:
            rows = connection.execute(shown.select().where(shown.c.author == author).order_by(shown.c.at))
            return [Exposure(row.project_name, row.session, row.id, row.at) for row in rows]
    finally:
        db.close()
