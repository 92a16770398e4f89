"""Counting what the hook did by itself: the lessons that it showed, the calls it stopped, and what came of them."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hippo_engine.local import hooks
from hippo_engine.local.places import path_key
from hippo_node.store import meta
from hippo_node.store.sessions import KEPT_DAYS, Session
from hippo_node.store.store import Store
from hippo_node.store.stores import OwnStores
from hippo_node.store.transaction import Transaction

OVERRIDES_TO_MUTE = 3


def marks_of(store: Store, session: str) -> list[list[str]]:
    return hooks.read_marks(str(_folder(store) / path_key(session)))


def count_marks(tx: Transaction, session: Session, marks: list[list[str]]) -> tuple[dict[str, bool], int]:
    """Tally the session's new marks. Returns whether each decided stop was overridden, and the characters told."""
    decided, told = {}, 0
    for what, _, id, characters in marks[session.marks_counted :]:
        if what in ("shown", "stopped", "stopped edit"):
            tx.tallies.add("shown", [id])
            tx.tallies.add("stopped", [id], what != "shown")
            told += int(characters) if characters.isdecimal() else 0
        elif what in ("obeyed", "overridden"):
            tx.tallies.add("obeyed" if what == "obeyed" else "overridden", [id])
            decided[id] = what == "overridden"
    session.marks_counted = len(marks)
    return decided, told


def note_overrides(stores: OwnStores, now: datetime, session: str, decided: dict[str, bool]) -> None:
    """Keep each lesson's run of overriding sessions, in its own store. One session that obeys ends the run."""
    for id, was_overridden in decided.items():
        if found := stores.locate(id, now):
            with found[0].write(now) as tx:
                runs = dict(tx.get_meta(meta.OVERRIDES))
                run = list(dict.fromkeys([*runs.pop(id, []), path_key(session)]))
                tx.set_meta(meta.OVERRIDES, runs | {id: run} if was_overridden else runs)
                tx.changes.told_differently(urgently=len(run) >= OVERRIDES_TO_MUTE)


def muted_lessons(tx: Transaction) -> set[str]:
    """Return the ids whose trigger no longer stops a call."""
    return {id for id, sessions in tx.get_meta(meta.OVERRIDES).items() if len(sessions) >= OVERRIDES_TO_MUTE}


def delete_old_marks(store: Store) -> None:
    for path in _folder(store).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > (KEPT_DAYS - 1) * 86_400:  # before the session's record goes
                path.unlink()


def _folder(store: Store) -> Path:
    return store.folder / hooks.MARKS_FOLDER
