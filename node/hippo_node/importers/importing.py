"""Running an import: streamed, in batches that each commit whole, so that running it again after a kill resumes it.

The readers and their parsers are imported on use, so that a node pays nothing for them until then.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hippo_node.importers import history
from hippo_node.importers.batch import Batch, ImportReport
from hippo_node.importers.items import REDACTED, Fail, Item, Keep, Reader, Skip, Source
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.forgetting import finish
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_proto.errors import HippoError, InvalidInputError, LimitError, UnavailableError

BATCH_ITEMS = 250
BATCH_CHARACTERS = 1024**2
BATCH_SECONDS = 1.0


@dataclass(frozen=True)
class _Job:
    call: Call
    tags: tuple[str, ...]
    user_wide: bool
    dry_run: bool

    def source(self, path: Path, encoding: str | None = None) -> Source:
        store = self.call.store_for(self.user_wide)
        with store.read(self.call.now) as tx:
            calendar = tx.calendar
        target = store.project, self.call.workspace.home, self.user_wide, self.dry_run
        return Source(path, self.call.now, calendar, *target, self.call.notice, encoding)

    def run(self, format: str, source: Source, read: Reader) -> ImportReport:
        report, tags = ImportReport(format), Cleaner().labels("tag", self.tags)
        with self.call.store_for(self.user_wide).long_job(dry_run=self.dry_run) as store:
            with store.write(self.call.now) as tx:
                id = history.begin(tx, format, source.path)
            try:
                for items in _batches(read(source)):
                    with store.write(self.call.now) as tx:
                        _take(items, Batch(tx, report, id, tags))
                        if report.erased or report.updated:
                            store.db.request_scrub()
                    self.call.progress("Importing", min(source.done, source.total), source.total)
            except BaseException:
                self._end(store, report, id, finished=False)
                raise
            self._end(store, report, id, finished=True)
        if report.redacted:
            self.call.notice(REDACTED)
        if report.failed and not (report.imported or report.skipped or report.updated or report.also_imported):
            raise InvalidInputError(f"Nothing could be imported. {report.errors[0]}")
        return report

    def _end(self, store: Store, report: ImportReport, id: int, *, finished: bool) -> None:
        with store.write(self.call.now) as tx:
            if history.end(tx, id, finished=finished) and not self.dry_run:
                report.id = id
        if (report.erased or report.updated) and not self.dry_run:
            finish(self.call, store, [])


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
    from hippo_node.importers.formats import choose

    job = _Job(call, tags, user_wide, dry_run)
    source = job.source(Path(os.fsdecode(path)), encoding)
    format, reader = choose(source, format)
    return job.run(format, source, reader)


def paste(call: Call, *, text: str, tags: tuple[str, ...], user_wide: bool, dry_run: bool) -> ImportReport:
    from hippo_node.importers.documents import read_pasted

    job = _Job(call, tags, user_wide, dry_run)
    return job.run("paste", job.source(Path("standard input")), partial(read_pasted, text))


def pull_slack(
    call: Call,
    *,
    token: str,
    channels: tuple[str, ...],
    full: bool,
    tags: tuple[str, ...],
    user_wide: bool,
    dry_run: bool,
    api_url: str | None = None,
) -> ImportReport:
    try:
        from hippo_node.importers.slack.pull import Pull
    except ModuleNotFoundError:
        raise UnavailableError("Pulling from Slack needs an extra. In a clone: pip install '.[slack]'") from None
    with call.store_for(user_wide).read(call.now) as tx:
        cursors = tx.noted(history.SLACK_CURSORS) or {}
    job, pull = _Job(call, tags, user_wide, dry_run), Pull(token, api_url, channels, full)
    return job.run(history.SLACK_PULL, job.source(Path("Slack")), partial(pull.items, cursors))


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    """Gathered before their transaction begins, so that a slow source never holds the write lock."""
    batch: list[Item] = []
    size, due = 0, time.monotonic() + BATCH_SECONDS
    try:
        for item in items:
            batch.append(item)
            size += len(item.memory.content) if isinstance(item, Keep) else 0
            if len(batch) >= BATCH_ITEMS or size >= BATCH_CHARACTERS or time.monotonic() > due:
                yield batch
                batch, size, due = [], 0, time.monotonic() + BATCH_SECONDS
    except HippoError:
        yield batch  # what was read before the failure is good
        raise
    yield batch


def _take(items: list[Item], batch: Batch) -> None:
    for item in items:
        if isinstance(item, Skip):
            batch.skip(item.reason, item.count)
        elif isinstance(item, Fail):
            batch.fail(item.where, item.why)
        else:
            try:
                batch.keep(item.memory, own_id=item.own_id) if isinstance(item, Keep) else item.run(batch)
            except (InvalidInputError, LimitError) as error:
                batch.fail(item.where, str(error))
    batch.flush()
