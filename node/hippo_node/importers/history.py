"""Past imports, and undoing one."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Select, exists, select

from hippo_engine.database import among
from hippo_node.importers.editions import bring_back
from hippo_node.importers.schema import document_pieces, imported_rows, imports, is_claimed
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.forgetting import erase, finish, with_derived
from hippo_node.store.schema import memories, metadata
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import NotFoundError
from hippo_proto.text import printable

SLACK_PULL = "slack-pull"
SLACK_CURSORS = "slack_cursors"  # by workspace and user, then by channel: the newest message of the last whole pull
NAME_CHARACTERS = 200


@dataclass(frozen=True)
class PastImport:
    id: int
    at: datetime
    format: str
    source: str
    finished: bool
    memories: int


@dataclass(frozen=True)
class ImportList:
    imports: list[PastImport]


@dataclass(frozen=True)
class UndoImportReport:
    id: int
    source: str
    removed: int
    kept: int
    restored: int


def begin(tx: Transaction, format: str, path: Path) -> int:
    """An import that was cut off goes on under its own number, so that one undo takes back all of it."""
    source = Cleaner().text("path", printable(str(path))[-NAME_CHARACTERS:])
    same = (imports.c.format == format, imports.c.source == source, ~imports.c.finished)
    row = {"at": tx.now, "format": format, "source": source, "finished": False}
    return tx.sql.scalar(select(imports.c.id).where(*same)) or tx.sql.execute(imports.insert(), row).lastrowid


def end(tx: Transaction, id: int, *, finished: bool) -> bool:
    """Whether there is anything to undo. If not, the import leaves no record."""
    added, dropped = exists().where(imported_rows.c.import_id == id), exists().where(document_pieces.c.dropped_by == id)
    if not tx.sql.scalar(select(added | dropped)):
        tx.sql.execute(imports.delete().where(imports.c.id == id))
        return False
    tx.sql.execute(imports.update().where(imports.c.id == id).values(finished=finished))
    return True


def list_imports(call: Call, *, user_wide: bool) -> ImportList:
    with call.store_for(user_wide).read(call.now) as tx:
        rows = tx.sql.execute(imports.select().order_by(imports.c.id)).all()
        return ImportList(
            [PastImport(**row._asdict(), memories=tx.count(memories, _brought_by(row.id))) for row in rows]
        )


def undo_import(call: Call, *, user_wide: bool, dry_run: bool, id: int | None = None) -> UndoImportReport:
    """Erase what an import added, with its patterns, and restore what it retired. It can be imported again."""
    with call.store_for(user_wide).long_job(dry_run=dry_run) as store:
        with store.read(call.now) as tx:
            chosen = imports.select().where(*([] if id is None else [imports.c.id == id]))
            if not (past := tx.sql.execute(chosen.order_by(imports.c.id.desc())).first()):
                raise NotFoundError("There is no such import to undo. `hippo import --list` shows them.")
            kept = tx.count(memories, _brought_by(past.id), is_claimed)
        removed = 0
        for docs in store.batches(call.now, _brought_by(past.id) & ~is_claimed, call.progress, "Undoing", size=500):
            with store.write(call.now) as tx:
                doomed = with_derived(tx, tx.find(among(memories.c.doc, docs)))
                erase(tx, doomed, bury=False)
                removed += len(doomed)
                store.db.request_scrub()
        with store.write(call.now) as tx:
            dropped = document_pieces.c.dropped_by == past.id
            restored = bring_back(tx, dropped)
            tx.sql.execute(document_pieces.update().where(dropped).values(dropped_by=None))
            _delete_the_rest(tx, past.id)
            if past.format == SLACK_PULL:  # or the next pull would begin after what is now gone
                tx.note(SLACK_CURSORS, {})
            store.db.request_scrub()
        if not dry_run:
            finish(call, store, [])
    return UndoImportReport(past.id, past.source, removed, kept, restored)


def _delete_the_rest(tx: Transaction, id: int) -> None:
    names = set(tx.sql.scalars(select(imported_rows.c.table_name).where(imported_rows.c.import_id == id).distinct()))
    for table in metadata.tables.values():
        if table.name in names and table is not memories:
            (key,) = table.primary_key
            tx.sql.execute(table.delete().where(key.in_(_rows_of(id, table.name))))
    tx.sql.execute(imports.delete().where(imports.c.id == id))


def _brought_by(id: int) -> ColumnElement[bool]:
    return memories.c.doc.in_(_rows_of(id, memories.name))


def _rows_of(id: int, table: str) -> Select[int]:
    return select(imported_rows.c.row).where(imported_rows.c.import_id == id, imported_rows.c.table_name == table)
