"""Reading what must survive a restore out of a database that may be damaged, or of an older format."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hippo_engine.database import read_only
from hippo_node.store.share_log import ShareEntry


@dataclass
class Salvage:
    tombstones: set[str]
    share_log: list[ShareEntry]
    unsigned_retractions: list[str]
    kept_home: list[tuple[str, str | None, str | None]]  # a memory's id, `declared` and `consent`


def is_store(path: Path) -> bool:
    return _rows(path, "SELECT count(*) FROM alembic_version, tombstones") is not None


def salvage(path: Path) -> Salvage | None:
    """Read what must survive a restore, unless the file is too damaged to tell what was forgotten.

    Each table is read apart, so that one spoils no other.
    """
    keys = _rows(path, "SELECT key FROM tombstones")
    shared = _rows(path, f"SELECT {', '.join(ShareEntry._fields)} FROM departures")
    if keys is None or shared is None:
        return None
    entries = [
        ShareEntry(lesson_id, circle, id, _time(at), retracted and _time(retracted), json.loads(tags), content)
        for lesson_id, circle, id, at, retracted, tags, content in shared
    ]
    unsigned = _rows(path, "SELECT key FROM changes WHERE kind = 'retraction'") or []
    kept = "SELECT id, declared, consent FROM memories WHERE declared = 'local' OR consent IN ('withheld', 'held')"
    return Salvage({key for (key,) in keys}, entries, [key for (key,) in unsigned], _rows(path, kept) or [])


def _rows(path: Path, query: str) -> list[Any] | None:
    with suppress(sqlite3.Error), closing(read_only(path)) as connection:
        return connection.execute(query).fetchall()
    return None


def _time(stored: str) -> datetime:
    return datetime.fromisoformat(stored)
