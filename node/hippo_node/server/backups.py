"""Putting another store in a project's place: from a backup, from the mirror, or one that came with a clone."""

import shutil
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hippo_engine import adoption
from hippo_engine.database import damage
from hippo_engine.embedding import shared_model
from hippo_engine.local import hooks
from hippo_engine.local.files import atomic_path
from hippo_engine.local.markdown import read_sections
from hippo_engine.local.project import Project
from hippo_engine.relocation import relocate
from hippo_node.importers.jsonl import memory_of_row
from hippo_node.memory.admission import admit
from hippo_node.memory.forget import erase_buried
from hippo_node.sessions.hook_files import refresh_hook_files
from hippo_node.sessions.work import erase_session
from hippo_node.store import where
from hippo_node.store.history import session_tombstone
from hippo_node.store.mirror import refresh_mirror
from hippo_node.store.salvage import is_store, salvage
from hippo_node.store.store import FILE_NAME, MIRROR_FOLDER, Store, lost_database
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError


@dataclass(frozen=True)
class Restored:
    memories: int
    forgotten_since: int | None  # None if the store was too damaged to say
    replaced: str | None  # where the store that gave way now is


def back_up(project: Project, home: Path, target: Path, now: datetime) -> int:
    """Copy the store to a file, and return how many memories that holds. Safe while others write."""
    if target.exists() and not is_store(target):
        raise InvalidInputError(f"{target} exists, and is no backup. Name another file.")
    if target.resolve().is_relative_to(project.store.resolve()):
        raise InvalidInputError(f"{target} is inside the store. Name a file elsewhere.")
    with closing(Store(project, home, shared_model())) as store, atomic_path(target) as draft:
        store.db.scrub()
        store.db.copy_to(draft)
        if problem := damage(draft):
            raise InvalidInputError(f"The store is damaged ({problem}), so no backup was made. Run `hippo doctor`.")
        with store.read(now) as tx:
            return tx.memories.count()


def restore(project: Project, home: Path, source: Path, now: datetime) -> Restored:
    """Swap the store for a backup in one step, and keep the old one beside it. The caller has stopped the node."""
    if not source.is_file():
        raise NotFoundError(f"{source} is not a file. Give one that `hippo backup` wrote.")
    if not is_store(source) or damage(source):
        raise InvalidInputError(f"{source} is damaged, or was not written by `hippo backup`. Nothing changed.")
    current = project.store / FILE_NAME
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=project.store) as name:
        draft = Path(shutil.copyfile(source, Path(name, FILE_NAME)))
        draft.chmod(0o600)
        with closing(Store(project, home, shared_model(), draft.parent)) as store:
            with store.write(now) as tx:
                forgotten = _carry_over(tx, current)
                restored = tx.memories.count()
                tx.changes.erased()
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
        memory, _ = memory_of_row(row | unknown | {"idle_days": 0}, tx.now, tx.calendar())
        stored = admit(tx, memory, own_id=True).memory
        if stored.source == "decision":
            tx.memories.number_decision(stored.doc)


def _swap_in(project: Project, home: Path, draft: Path, now: datetime) -> str | None:
    """Put a database in the store's place, and return where the old one now is. A damaged one's mirror is kept too."""
    current = project.store / FILE_NAME
    if (lost_database(project.store) or damage(current)) and (last_copy := project.store / MIRROR_FOLDER).exists():
        shutil.copytree(last_copy, current.with_name(f"{FILE_NAME}.mirror-{now:%Y%m%d-%H%M%S-%f}"), dirs_exist_ok=True)
    replaced = _set_aside(current, now)
    draft.replace(current)
    with closing(Store(project, home, shared_model())) as store:
        refresh_mirror(store, now, rebuild=True)
        refresh_hook_files(store, now)
        store.index.maintain()
    return replaced


def _carry_over(tx: Transaction, current: Path) -> int | None:
    """Keep forgotten, retracted and at home what has become so since the backup. Returns how many it erased."""
    if not (since := salvage(current)):
        return None
    newly_buried = since.tombstones - tx.tombstones.all()
    tx.sessions.erase_text()
    for session_id in tx.work.session_ids():
        if session_tombstone(session_id) in newly_buried:
            erase_session(tx, session_id)
    tx.tombstones.add(since.tombstones)
    tx.changes.withdrawn([*since.unsigned_retractions, *(e.lesson_id for e in since.share_log if e.retracted)])
    for entry in since.share_log:
        tx.share_log.put(entry)
    for id, declared, consent in since.kept_home:
        tx.memories.update_where(where.equal(id=id), declared=declared, consent=consent)
    return erase_buried(tx)


def _set_aside(current: Path, now: datetime) -> str | None:
    """Keep a database under another name: by a link, so that at no moment is there no store."""
    aside = current.with_name(f"{current.name}.replaced-{now:%Y%m%d-%H%M%S-%f}")
    if has_data := current.exists() and current.stat().st_size > 0:
        aside.hardlink_to(current)
    for log in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            Path(f"{current}{log}").rename(f"{aside}{log}")
    return str(aside) if has_data else None


def adopt(project: Project, home: Path) -> bool:
    """Trust a store from elsewhere.

    False if it was the user's already. What `hippo list` cannot have shown is dropped, and made anew.
    """
    if adoption.is_adopted(project, home):
        return False
    for name in ("profile", hooks.SPOOL_FOLDER, hooks.MARKS_FOLDER, hooks.WORKTREES_FOLDER):
        shutil.rmtree(project.store / name, ignore_errors=True)
    for name in (hooks.WORK_FILE, hooks.LESSONS_FILE, hooks.LAST_SLEEP_FILE):
        (project.store / name).unlink(missing_ok=True)
    adoption.adopt(project, home)
    relocate(project, home)
    return True
