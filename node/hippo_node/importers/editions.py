"""Following a document from one import to the next, so that advice which was edited out stops being given.

A piece that no document has any longer is superseded, and not erased. It returns with its text, or with an undo.
"""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from sqlalchemy import ColumnElement, exists, select

from hippo_node.importers.batch import Batch
from hippo_node.importers.schema import document_pieces as pieces
from hippo_node.importers.schema import is_claimed
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.model import Memory
from hippo_node.memory.retiring import retire
from hippo_node.store.schema import UNCOMPARED, memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.text import printable

_HOLD = pieces.insert().prefix_with("OR REPLACE")
_IS_OURS = memories.c.source.startswith("import:") & ~memories.c.pinned
_IS_RETIRED = (memories.c.state == "superseded") & memories.c.superseded_by.is_(None)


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
        if admission.memory.state == "superseded" and bring_back(batch.tx, pieces.c.doc == doc):
            batch.count("pieces that came back")
        batch.tx.sql.execute(_HOLD, {"document": self._document, "doc": doc, "reading": self._reading})

    def close(self, batch: Batch) -> None:
        """Only for a document that was read to its end, since a failure proves no absence."""
        _drop(batch, pieces.c.document == self._document, pieces.c.reading != self._reading)


def drop_deleted(source: Source, batch: Batch) -> None:
    """The documents that the imported folder or archive once had."""
    known = set(batch.tx.sql.scalars(select(pieces.c.document).where(pieces.c.dropped_by.is_(None)).distinct()))
    for document in known - {_name(source, file.location) for file in source.files}:
        location = source.call.checkout / document
        if location.is_relative_to(source.path) and _is_gone(location, source):
            _drop(batch, pieces.c.document == document)


def retire_dropped(call: Call, store: Store, import_id: int) -> int:
    """After all documents were read, since a piece may have moved from one to another. Returns how many."""
    dropped = memories.c.doc.in_(select(pieces.c.doc).where(pieces.c.dropped_by == import_id))
    held = exists().where(pieces.c.doc == memories.c.doc, pieces.c.dropped_by.is_(None))
    stands = (memories.c.state != "superseded") | memories.c.folded
    retired = 0
    for docs in store.batches(call.now, dropped & ~held & stands & _IS_OURS & ~is_claimed, call.progress, "Retiring"):
        with store.write(call.now) as tx:
            for doc in docs:
                for piece in tx.by_doc([doc]).values():
                    # What sleep folded into it may still be in a document, or be the user's own.
                    _revive(tx, tx.find(memories.c.superseded_by == piece.id, memories.c.folded))
                    retire(tx, piece.revived(), by=None)
                    tx.audit("supersede", [piece.id], f"no longer in its document, by import {import_id}")
                    retired += 1
    return retired


def bring_back(tx: Transaction, which: ColumnElement[bool]) -> int:
    """Those of these pieces that an import has retired. Returns how many."""
    dropped = memories.c.doc.in_(select(pieces.c.doc).where(which, pieces.c.dropped_by.is_not(None)))
    found = tx.find(dropped, _IS_RETIRED, _IS_OURS)
    _revive(tx, found)
    tx.audit("restore", [piece.id for piece in found])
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
        tx.save(*(memory.revived() for memory in found))
        tx.mark([memory.doc for memory in found], compared=UNCOMPARED)


def _drop(batch: Batch, *which: ColumnElement[bool]) -> None:
    still_held = pieces.c.dropped_by.is_(None)
    batch.tx.sql.execute(pieces.update().where(*which, still_held).values(dropped_by=batch.import_id))


def _name(source: Source, location: Path) -> str:
    """Within the project it is relative, so that a worktree or a moved checkout has the same documents."""
    if not source.user_wide and location.is_relative_to(source.call.checkout):
        location = location.relative_to(source.call.checkout)
    return Cleaner().text("path", printable(str(location)))
