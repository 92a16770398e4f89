"""What a reader yields, and the transaction that takes a batch of it in."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hippo_engine.local.text import excerpt, printable
from hippo_node.memory.admission import Admission, admit
from hippo_node.memory.forget import erase, with_derived
from hippo_node.model import Memory, new_lesson_id, union
from hippo_node.store.imports import RowKind
from hippo_node.store.transaction import Transaction

REPORTED_ERRORS = 10
PREVIEWED = 10

REDACTED = "Secrets or <private> spans were left out."


@dataclass
class ImportReport:
    """What an import did. The fields are described in memories.proto."""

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
        """How many items were read, without the failures."""
        return self.imported + self.updated + self.erased + self.retired + self.skipped + self.also_imported.total()


class Batch:
    """One transaction of an import: it writes, counts, and records what an undo must take back."""

    def __init__(self, tx: Transaction, report: ImportReport, import_id: int, tags: tuple[str, ...]) -> None:
        self.tx = tx
        self.import_id = import_id
        self._report = report
        self._tags = tags
        self._added: list[str] = []
        self._rows: list[tuple[RowKind, int]] = []

    def keep(self, memory: Memory, *, own_id: bool = False) -> Admission:
        admission = self._admit(memory, own_id)
        if admission.outcome == "added":
            self._report.imported += 1
            self._added.append(memory.id)
            self._rows.append(("memories", admission.memory.doc))
            if len(self._report.preview) < PREVIEWED:
                self._report.preview.append(excerpt(admission.memory.content))
        return admission

    def rewrite(self, old: Memory, new: Memory) -> None:
        """Replace a text that was edited at its source. It still belongs to the import that first brought it."""
        self._erase([old])
        self._report.updated += 1
        admission = self._admit(replace(new, lesson_id=new_lesson_id()), own_id=True)
        if admission.outcome == "added":
            self.flush()
            self.tx.imports.follow_rewrite(old.doc, admission.memory.doc)

    def erase(self, deleted: Sequence[Memory]) -> None:
        """Erase texts that were deleted at their source."""
        if deleted:
            self._erase(deleted)
            self._report.erased += len(deleted)

    def wrote(self, kind: RowKind, row: int, what: str) -> None:
        """Count a new row that is no memory under a plural such as "handoffs", and have an undo delete it."""
        self.count(what)
        self._rows.append((kind, row))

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
        self.tx.audit.add("import", self._added)
        self.tx.imports.add_rows(self.import_id, self._rows)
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


@dataclass(frozen=True)
class Keep:
    where: str  # such as "Line 3", for the message if it is refused
    memory: Memory
    own_id: bool = False


@dataclass(frozen=True)
class Skip:
    reason: str  # fixed words, never a user's text
    count: int = 1


@dataclass(frozen=True)
class Fail:
    where: str
    why: str


@dataclass(frozen=True)
class Write:
    """Work that needs the store. If it raises InvalidInputError or LimitError, it counts as one failure."""

    where: str
    run: Callable[[Batch], object]


Item = Keep | Skip | Fail | Write
