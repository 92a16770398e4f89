"""A copy of a project's store in one file, and the way back from it."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import select

from hippo_engine.database import damage, read_only
from hippo_engine.embedding import shared_model
from hippo_node.agents import opening
from hippo_node.agents.sessions import erase_tasks
from hippo_node.continuity.sessions import erase_buried_sessions
from hippo_node.importers.jsonl import memory_of_row
from hippo_node.memory.admission import admit
from hippo_node.memory.forgetting import erase_buried
from hippo_node.store import mirror
from hippo_node.store.schema import decisions, memories, retractions, tombstones
from hippo_node.store.store import FILE_NAME, MIRROR_FOLDER, Store, lost_database
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError
from hippo_proto.files import atomic_path
from hippo_proto.markdown import read_sections
from hippo_proto.project import Project

_DEPARTURE = "lesson_id, circle, id, at, retracted, tags, content"


@dataclass(frozen=True)
class Restored:
    memories: int
    forgotten_since: int | None  # None if the store was too damaged to say
    replaced: str | None  # where the store that gave way now is


def back_up(project: Project, home: Path, target: Path, now: datetime) -> int:
    """Safe while others write. Returns how many memories the copy holds."""
    if target.exists() and not _is_store(target):
        raise InvalidInputError(f"{target} exists, and is no backup. Name another file.")
    if target.resolve().is_relative_to(project.store.resolve()):
        raise InvalidInputError(f"{target} is inside the store. Name a file elsewhere.")
    with closing(Store(project, home, shared_model())) as store, atomic_path(target) as draft:
        store.db.scrub()
        store.db.copy_to(draft)
        if problem := damage(draft):
            raise InvalidInputError(f"The store is damaged ({problem}), so no backup was made. Run `hippo doctor`.")
        with store.read(now) as tx:
            return tx.count(memories)


def restore(project: Project, home: Path, source: Path, now: datetime) -> Restored:
    """The caller has stopped the node. The store is swapped in one step, and the old one is kept beside it."""
    if not source.is_file():
        raise NotFoundError(f"{source} is not a file. Give one that `hippo backup` wrote.")
    if not _is_store(source) or damage(source):
        raise InvalidInputError(f"{source} is damaged, or was not written by `hippo backup`. Nothing changed.")
    current = project.store / FILE_NAME
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=project.store) as name:
        draft = Path(shutil.copyfile(source, Path(name, FILE_NAME)))
        draft.chmod(0o600)
        with closing(Store(project, home, shared_model(), draft.parent)) as store:
            with store.write(now) as tx:
                forgotten = _carry_over(tx, current)
                restored = tx.count(memories)
                store.db.request_scrub()
            store.db.scrub()
            store.db.choose_journal()
        replaced = _swap_in(project, home, draft, now)
    return Restored(restored, forgotten, replaced)


def rebuild_from_mirror(project: Project, home: Path, now: datetime) -> None:
    """Make a store whose database is lost anew, from its Markdown mirror. Each memory starts at full strength."""
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=project.store) as name:
        with closing(Store(project, home, shared_model(), Path(name))) as store:
            for page in sorted((project.store / MIRROR_FOLDER).glob("*.md")):
                with store.write(now) as tx:
                    for row in read_sections(page.read_text("utf-8", "replace")):
                        _take_row(tx, row)
        _swap_in(project, home, Path(name, FILE_NAME), now)


def _take_row(tx: Transaction, row: dict[str, Any]) -> None:
    # A mirror without lesson ids does not say either what was to stay home.
    unknown = {} if "lesson_id" in row else {"consent": "withheld"}
    with suppress(InvalidInputError, LimitError):  # someone has edited it
        memory, _ = memory_of_row(row | unknown | {"idle_days": 0}, tx.now, tx.calendar)
        stored = admit(tx, memory, own_id=True).memory
        if stored.source == "decision":
            tx.add_missing(decisions, [{"doc": stored.doc}])


def _swap_in(project: Project, home: Path, draft: Path, now: datetime) -> str | None:
    """Put a database in the store's place, and return where the old one now is. A damaged one's mirror is kept too."""
    current = project.store / FILE_NAME
    if (lost_database(project.store) or damage(current)) and (last_copy := project.store / MIRROR_FOLDER).exists():
        shutil.copytree(last_copy, current.with_name(f"{FILE_NAME}.mirror-{now:%Y%m%d-%H%M%S-%f}"), dirs_exist_ok=True)
    replaced = _set_aside(current, now)
    draft.replace(current)
    with closing(Store(project, home, shared_model())) as store:
        mirror.follow(store, now, rebuild=True)
        opening.follow(store, now)
        store.index.maintain()
    return replaced


def _carry_over(tx: Transaction, current: Path) -> int | None:
    """What was forgotten, retracted or kept home since the backup stays so."""
    try:
        with closing(read_only(current)) as connection:
            buried = {key for (key,) in connection.execute("SELECT key FROM tombstones")}
            departed = connection.execute(f"SELECT {_DEPARTURE} FROM departures").fetchall()
            query = "SELECT lesson_id FROM departures WHERE retracted IS NOT NULL UNION SELECT * FROM retractions"
            retracted = {lesson_id for (lesson_id,) in connection.execute(query)}
    except sqlite3.Error:
        return None
    erase_tasks(tx)
    erase_buried_sessions(tx, buried - set(tx.sql.scalars(select(tombstones))))
    tx.add_missing(tombstones, [{"key": key} for key in buried])
    tx.add_missing(retractions, [{"lesson_id": lesson_id} for lesson_id in retracted])
    for row in departed:
        tx.sql.exec_driver_sql(f"REPLACE INTO departures ({_DEPARTURE}) VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    for row in _kept_home(current):
        tx.sql.exec_driver_sql("UPDATE memories SET declared = ?, consent = ? WHERE id = ?", row)
    return erase_buried(tx)


def _kept_home(current: Path) -> list[tuple[str, ...]]:
    """Read apart, so that damage to the memories does not cost the tombstones."""
    where = "declared = 'local' OR consent IN ('withheld', 'held')"
    with suppress(sqlite3.Error), closing(read_only(current)) as connection:
        return connection.execute(f"SELECT declared, consent, id FROM memories WHERE {where}").fetchall()
    return []


def _set_aside(current: Path, now: datetime) -> str | None:
    """By a link, so that at no moment is there no store."""
    aside = current.with_name(f"{current.name}.replaced-{now:%Y%m%d-%H%M%S-%f}")
    if has_data := current.exists() and current.stat().st_size > 0:
        aside.hardlink_to(current)
    for log in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            Path(f"{current}{log}").rename(f"{aside}{log}")
    return str(aside) if has_data else None


def _is_store(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(read_only(path)) as connection:
        return bool(connection.execute("SELECT count(*) FROM alembic_version, tombstones").fetchone())
    return False
