"""Running an import: streamed, in batches that each commit whole, so that running it again after a kill resumes it.

The readers and their parsers are imported on use, so that a node pays nothing for them until then.
"""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from hippo_node.importers import editions, history
from hippo_node.importers.batch import Batch, ImportReport
from hippo_node.importers.items import REDACTED, Fail, Item, Keep, Skip, Write
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.forgetting import finish
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_proto.errors import HippoError, InvalidInputError, LimitError, UnavailableError

BATCH_ITEMS = 600
BATCH_CHARACTERS = 1024**2
BATCH_SECONDS = 1.0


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

    source = Source(call, Path(os.fsdecode(path)), user_wide=user_wide, dry_run=dry_run, encoding=encoding)
    with closing(source):
        format, read = choose(source, format)
        source.done = 0  # recognising it was no progress
        return _run(source, format, read(source), tags)


def paste(call: Call, *, text: str, tags: tuple[str, ...], user_wide: bool, dry_run: bool) -> ImportReport:
    from hippo_node.importers.documents import read_pasted
    from hippo_node.importers.formats import JSON_START

    if JSON_START.match(text):
        raise InvalidInputError("The input looks like JSON, not a pasted list. Save it to a file, and import that.")
    source = Source(call, Path("standard input"), user_wide=user_wide, dry_run=dry_run)
    return _run(source, "paste", read_pasted(text, source), tags)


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
    source = Source(call, Path("Slack"), user_wide=user_wide, dry_run=dry_run)
    return _run(source, history.SLACK_PULL, Pull(source, token, api_url, channels, full).items(), tags)


def _run(source: Source, format: str, items: Iterator[Item], tags: tuple[str, ...]) -> ImportReport:
    call, report, tags = source.call, ImportReport(format), Cleaner().labels("tag", tags)
    with source.store.long_job(dry_run=source.dry_run) as store:
        with store.write(call.now) as tx:
            id, finished = history.begin(tx, format, source.path), False
        try:
            for gathered in _batches(items):
                with store.write(call.now) as tx:
                    _take(gathered, Batch(tx, report, id, tags))
                    if report.erased or report.updated:
                        store.db.request_scrub()
                call.progress("Importing", min(source.done, source.total), source.total)
            report.retired = editions.retire_dropped(call, store, id)
            finished = True
        finally:
            with store.write(call.now) as tx:
                can_be_undone = history.end(tx, id, finished=finished)
            if not source.dry_run:
                report.id = id if can_be_undone else None
                _follow_up(call, store, report)
    if report.redacted:
        call.notice(REDACTED)
    if not report.handled:
        if report.failed:
            raise InvalidInputError(f"Nothing could be imported. {report.errors[0]}")
        call.notice("The source is empty, or holds nothing to import.")
    return report


def _follow_up(call: Call, store: Store, report: ImportReport) -> None:
    """Carry what was taken out of the store to its other files and to peers."""
    if report.erased or report.updated:
        finish(call, store, [])
    elif report.retired:
        sign_retractions(call, store)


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
            continue
        try:
            match item:
                case Fail():
                    batch.fail(item.where, item.why)
                case Keep():
                    batch.keep(item.memory, own_id=item.own_id)
                case Write():
                    item.run(batch)
        except (InvalidInputError, LimitError) as error:
            batch.fail(item.where, str(error))
    batch.flush()
