"""What each import added, so that it can be undone, and which document has which pieces."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from sqlalchemy import exists, select

from hippo_node.store.tables import Rows, imported_rows, imports, memories, metadata
from hippo_node.store.tables import document_pieces as pieces

RowKind = Literal["memories", "decisions", "conflicts", "snapshots", "handoffs", "session_events"]

_HOLD = pieces.insert().prefix_with("OR REPLACE")
_IS_HELD = pieces.c.dropped_by.is_(None)


class PastImport(NamedTuple):
    id: int
    at: datetime
    format: str
    source: str
    finished: bool


class Imports(Rows):
    def all(self) -> list[PastImport]:
        return [PastImport(*row) for row in self._sql.execute(imports.select().order_by(imports.c.id))]

    def begin(self, format: str, source: str) -> int:
        """Return a new import's id. One that was cut off goes on under its own, so that one undo takes back all."""
        same = {"format": format, "source": source, "finished": False}
        cut_off: int | None = self._sql.scalar(select(imports.c.id).filter_by(**same))
        return cut_off or self._add_numbered(imports, same | {"at": self._now})

    def end(self, id: int, *, finished: bool) -> bool:
        """Say whether there is anything to undo. If not, the import leaves no record."""
        added, dropped = exists().where(imported_rows.c.import_id == id), exists().where(pieces.c.dropped_by == id)
        if not self._sql.scalar(select(added | dropped)):
            self._sql.execute(imports.delete().filter_by(id=id))
            return False
        self._sql.execute(imports.update().filter_by(id=id).values(finished=finished))
        return True

    def add_rows(self, id: int, rows: Iterable[tuple[RowKind, int]]) -> None:
        self._add_missing(imported_rows, [{"table_name": kind, "row": row, "import_id": id} for kind, row in rows])

    def follow_rewrite(self, old_doc: int, new_doc: int) -> None:
        """Have a rewritten memory belong to the import that first brought it."""
        self._sql.execute(imported_rows.update().filter_by(table_name=memories.name, row=old_doc).values(row=new_doc))

    def delete(self, id: int) -> None:
        """Delete an import's record, and all that it added but memories."""
        self._sql.execute(pieces.update().filter_by(dropped_by=id).values(dropped_by=None))
        for kind in set(get_args(RowKind)) - {memories.name}:
            table, rows = metadata.tables[kind], select(imported_rows.c.row).filter_by(import_id=id, table_name=kind)
            self._sql.execute(table.delete().where(table.c.id.in_(rows)))
        self._sql.execute(imports.delete().filter_by(id=id))

    def documents(self) -> set[str]:
        return set(self._sql.scalars(select(pieces.c.document).where(_IS_HELD).distinct()))

    def hold_piece(self, document: str, doc: int, reading: str) -> None:
        self._sql.execute(_HOLD, {"document": document, "doc": doc, "reading": reading})

    def drop_pieces(self, id: int, document: str, *, but_reading: str = "") -> None:
        """Note that an import found a document's pieces gone, except those that this reading of it met."""
        gone = pieces.update().where(pieces.c.document == document, pieces.c.reading != but_reading, _IS_HELD)
        self._sql.execute(gone.values(dropped_by=id))
