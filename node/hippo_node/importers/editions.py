"""Following a document from one import to the next, so that advice which was edited out stops being given.

A piece that no document has any longer is superseded, and not erased. It returns with its text, or with an undo.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from hippo_engine.local.text import printable
from hippo_node.caller import Caller
from hippo_node.importers.batch import Batch
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.retire import retire
from hippo_node.model import Memory
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.tables import UNCOMPARED
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition

_IS_OURS = where.starts_with("source", "import:") & ~where.PINNED


class Edition:
    """One reading of one document."""

    def __init__(self, source: Source, location: Path) -> None:
        self._document = _name(source, location)
        self._reading = uuid4().hex

    def keep(self, piece: Memory, batch: Batch) -> None:
        admission = batch.keep(piece)
        if admission.outcome == "forgotten before":
            return
        doc = admission.memory.doc
        if admission.memory.state == "superseded" and bring_back(batch.tx, where.equal(doc=doc) & where.dropped_by()):
            batch.count("pieces that came back")
        elif piece.paths and not admission.memory.paths and admission.memory.source == piece.source:
            # Version 0.1.0 kept a rule's globs in its text alone.
            batch.tx.memories.save(replace(admission.memory, paths=Cleaner().labels("path", piece.paths)))
        batch.tx.imports.hold_piece(self._document, doc, self._reading)

    def close(self, batch: Batch) -> None:
        """Drop the pieces that this reading did not meet. Only for a document that was read to its end."""
        batch.tx.imports.drop_pieces(batch.import_id, self._document, but_reading=self._reading)


def drop_deleted(source: Source, batch: Batch) -> None:
    """Drop the pieces of the documents that the imported folder or archive once had."""
    for document in batch.tx.imports.documents() - {_name(source, file.location) for file in source.files}:
        location = source.caller.checkout / document
        if location.is_relative_to(source.path) and _is_gone(location, source):
            batch.tx.imports.drop_pieces(batch.import_id, document)


def retire_dropped(store: Store, caller: Caller, import_id: int) -> int:
    """Retire the pieces that no document has any longer, and return how many.

    One may have moved, so this comes last.
    """
    dropped = where.dropped_by(import_id) & ~where.IN_A_DOCUMENT & (~where.SUPERSEDED | where.FOLDED)
    retired = 0
    for docs in store.batches(caller, dropped & _IS_OURS & ~where.CLAIMED, "Retiring"):
        with store.write(caller.now) as tx:
            for doc in docs:
                for piece in tx.memories.by_doc([doc]).values():
                    # What sleep folded into it may still be in a document, or be the user's own.
                    _revive(tx, tx.memories.find(where.equal(superseded_by=piece.id), where.FOLDED))
                    retire(tx, piece.revived(), by=None)
                    tx.audit.add("supersede", [piece.id], f"no longer in its document, by import {import_id}")
                    retired += 1
    return retired


def bring_back(tx: Transaction, which: Condition) -> int:
    """Restore those of these pieces that an import has retired, and return how many."""
    found = tx.memories.find(which, where.SUPERSEDED, where.equal(superseded_by=None), _IS_OURS)
    _revive(tx, found)
    tx.audit.add("restore", [piece.id for piece in found])
    return len(found)


def _is_gone(location: Path, source: Source) -> bool:
    try:
        location.stat()
    except NotADirectoryError:  # it was in an archive, which only an import of that archive has looked into
        return source.path.is_file()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _revive(tx: Transaction, found: Sequence[Memory]) -> None:
    if found:
        tx.memories.save(*(memory.revived() for memory in found))
        tx.memories.update([memory.doc for memory in found], compared=UNCOMPARED)


def _name(source: Source, location: Path) -> str:
    """A document's name.

    Within the project it is relative, so that a worktree or a moved checkout has the same documents.
    """
    if not source.store.is_user_wide and location.is_relative_to(source.caller.checkout):
        location = location.relative_to(source.caller.checkout)
    return Cleaner().text("path", printable(str(location)))
