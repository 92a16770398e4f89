"""Taking a file in: streamed, in batches that each commit whole, so that running it again after a kill resumes it."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from hippo_node.importers import jsonl
from hippo_node.importers.files import open_text
from hippo_node.memory.admission import admit
from hippo_node.memory.model import check_choice, union
from hippo_node.store.schema import decisions
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.text import printable

BATCH_ROWS = 250
BATCH_CHARACTERS = 1024**2
REPORTED_ERRORS = 10


@dataclass
class ImportReport:
    imported: int = 0
    failed: int = 0
    skipped_because: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return self.skipped_because.total()


def import_file(
    call: Call,
    *,
    path: bytes,
    format: str,
    tags: tuple[str, ...],
    user_wide: bool,
    dry_run: bool,
    encoding: str | None = None,
) -> ImportReport:
    check_choice("format", format, ["jsonl"])
    source, report = Path(os.fsdecode(path)), ImportReport()
    with open_text(source, encoding) as file, call.store_for(user_wide).long_job(dry_run=dry_run) as store:
        if encoding is None and not file.encoding.startswith("utf"):
            call.notice(f"The file is not UTF-8, and was read as {file.encoding}. If that is wrong, give --encoding.")
        for batch in _batches(jsonl.lines(file), source):
            with store.write(call.now) as tx:
                added = [id for number, line in batch if (id := _take(call, tx, number, line, tags, report))]
                tx.audit("import", added)
            call.progress("Importing", file.buffer.tell(), source.stat().st_size)
    if report.failed and not report.imported + report.skipped:
        raise InvalidInputError(f"No line of {printable(source.name)} is a memory. {report.errors[0]}")
    return report


def _batches(lines: Iterator[tuple[int, str]], source: Path) -> Iterator[list[tuple[int, str]]]:
    batch: list[tuple[int, str]] = []
    size = 0
    try:
        for number, line in lines:
            if number == 1 and line.lstrip().startswith(("[", "PK\x03\x04", "SQLite format")):
                kind = {"[": "a JSON array", "P": "a ZIP archive", "S": "a SQLite database"}[line.lstrip()[0]]
                raise InvalidInputError(
                    f"{printable(source.name)} looks like {kind}, not JSON Lines. "
                    "`hippo export --format jsonl` writes those."
                )
            batch.append((number, line))
            size += len(line)
            if len(batch) >= BATCH_ROWS or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except UnicodeError as error:
        raise InvalidInputError(f"The file is cut off or in another encoding ({error}). Give --encoding.") from None
    yield batch


def _take(
    call: Call, tx: Transaction, number: int, line: str, tags: tuple[str, ...], report: ImportReport
) -> str | None:
    try:
        memory, own_id = jsonl.parse(line, tx.now, tx.calendar)
        admission = admit(tx, replace(memory, tags=union(memory.tags, tags)), own_id=own_id)
    except (InvalidInputError, LimitError) as error:
        report.failed += 1
        report.errors += [f"Line {number}: {error}"][: REPORTED_ERRORS - len(report.errors)]
        return None
    if admission.removed:
        call.notice("Secrets or <private> spans were left out of some rows.")
    if admission.outcome != "added":
        report.skipped_because[admission.outcome] += 1
        return None
    if memory.source == "decision":
        tx.add_missing(decisions, [{"doc": admission.memory.doc}])
    report.imported += 1
    return memory.id
