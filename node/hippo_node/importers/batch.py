"""One transaction of an import: it writes, counts, and records what an undo must take back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Table

from hippo_node.importers.schema import imported_rows
from hippo_node.memory.admission import Admission, admit
from hippo_node.memory.forgetting import erase, with_derived
from hippo_node.memory.model import Memory, new_lesson_id, union
from hippo_node.store.schema import memories
from hippo_node.store.transaction import Transaction
from hippo_proto.text import excerpt, printable

REPORTED_ERRORS = 10
PREVIEWED = 10


@dataclass
class ImportReport:
    """The fields are described in memories.proto."""

    format: str
    id: int | None = None
    imported: int = 0
    updated: int = 0
    erased: int = 0
    retired: int = 0
    failed: int = 0
    skipped_because: Counter[str] = field(default_factory=Counter)
    also_imported: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    preview: list[str] = field(default_factory=list)
    redacted: bool = False

    @property
    def skipped(self) -> int:
        return self.skipped_because.total()

    @property
    def handled(self) -> int:
        """Everything but the failures."""
        return self.imported + self.updated + self.erased + self.retired + self.skipped + self.also_imported.total()


class Batch:
    def __init__(self, tx: Transaction, report: ImportReport, import_id: int, tags: tuple[str, ...]) -> None:
        self.tx = tx
        self.import_id = import_id
        self._report = report
        self._tags = tags
        self._added: list[str] = []
        self._rows: list[dict[str, object]] = []

    def keep(self, memory: Memory, *, own_id: bool = False) -> Admission:
        admission = self._admit(memory, own_id)
        if admission.outcome == "added":
            self._report.imported += 1
            self._added.append(memory.id)
            self._record(memories, admission.memory.doc)
            if len(self._report.preview) < PREVIEWED:
                self._report.preview.append(excerpt(admission.memory.content))
        return admission

    def rewrite(self, old: Memory, new: Memory) -> None:
        """For a text that was edited at its source. It still belongs to the import that first brought it."""
        self._erase([old])
        self._report.updated += 1
        admission = self._admit(replace(new, lesson_id=new_lesson_id()), own_id=True)
        if admission.outcome == "added":
            self.flush()
            was = (imported_rows.c.table_name == memories.name) & (imported_rows.c.row == old.doc)
            self.tx.sql.execute(imported_rows.update().where(was).values(row=admission.memory.doc))

    def erase(self, deleted: Sequence[Memory]) -> None:
        """For texts that were deleted at their source."""
        if deleted:
            self._erase(deleted)
            self._report.erased += len(deleted)

    def wrote(self, table: Table, row: int, what: str) -> None:
        """Count a new row that is no memory under a plural such as "handoffs", and have an undo delete it."""
        self.count(what)
        self._record(table, row)

    def count(self, what: str) -> None:
        """Count something new that an undo leaves."""
        self._report.also_imported[what] += 1

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self._report.skipped_because[reason] += count

    def fail(self, where: str, why: str) -> None:
        self._report.failed += 1
        if len(self._report.errors) < REPORTED_ERRORS:
            self._report.errors.append(printable(why if why.startswith(where) else f"{excerpt(where, 200)}: {why}"))

    def flush(self) -> None:
        self.tx.audit("import", self._added)
        self.tx.add_missing(imported_rows, self._rows)
        self._added, self._rows = [], []

    def _admit(self, memory: Memory, own_id: bool) -> Admission:
        tagged = replace(memory, tags=union(memory.tags, self._tags)) if self._tags else memory
        admission = admit(self.tx, tagged, own_id=own_id)
        self._report.redacted |= bool(admission.removed)
        if admission.outcome != "added":
            self.skip(admission.outcome)
        return admission

    def _erase(self, doomed: Sequence[Memory]) -> None:
        erase(self.tx, with_derived(self.tx, doomed), bury=False)

    def _record(self, table: Table, row: int) -> None:
        self._rows.append({"table_name": table.name, "row": row, "import_id": self.import_id})
