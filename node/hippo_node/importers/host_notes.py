"""Following the folder in which Claude Code keeps its own notes on a project."""

from pathlib import Path

from hippo_node.caller import Caller
from hippo_node.importers.run import import_file
from hippo_node.importers.source import Source
from hippo_node.model import digest
from hippo_node.store import meta
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction


def follow_notes(tx: Transaction, folder: Path, *, is_imported: bool) -> None:
    """Keep where the notes are, which only a client knows."""
    tx.set_meta(meta.NOTES_FOLDER, str(folder))
    if is_imported:
        tx.set_meta(meta.NOTES_IMPORTED, _state(folder))


def import_changed_notes(store: Store, caller: Caller) -> None:
    """Import the folder if it has changed. An import that was undone thus stays undone until then."""
    with store.read(caller.now) as tx:
        name, imported = tx.get_meta(meta.NOTES_FOLDER), tx.get_meta(meta.NOTES_IMPORTED)
    if name and store.adopted and (state := _state(Path(name))) not in ("", imported):
        import_file(Source(store, Caller(caller.now, caller.checkout), Path(name), dry_run=False), "claude", ())
        with store.write(caller.now) as tx:
            tx.set_meta(meta.NOTES_IMPORTED, state)


def _state(folder: Path) -> str:
    notes = sorted((str(path), path.stat().st_mtime_ns) for path in folder.rglob("*.md") if path.is_file())
    return digest(ascii(notes)) if notes else ""
