"""Running and undoing an import. It is streamed in batches that each commit whole, so a killed one resumes.

The readers and their parsers are imported on use, so that a node pays nothing for them until then.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from hippo_engine.local.text import printable
from hippo_node.caller import Caller
from hippo_node.importers import editions
from hippo_node.importers.batch import REDACTED, Batch, Fail, ImportReport, Item, Keep, Skip, Write
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.forget import erase, with_derived
from hippo_node.model import split_tags
from hippo_node.store import meta, where
from hippo_node.store.imports import PastImport
from hippo_node.store.store import Store
from hippo_proto.errors import HippoError, InvalidInputError, LimitError, NotFoundError, UnavailableError

BATCH_ITEMS = 600
BATCH_CHARACTERS = 1024**2
BATCH_SECONDS = 1.0
NAME_CHARACTERS = 200
SLACK_PULL = "slack-pull"


class Undone(NamedTuple):
    past: PastImport
    removed: int
    kept: int  # since remembered or pinned by the user
    restored: int


def import_file(source: Source, format: str, tags: Sequence[str]) -> ImportReport:
    """Import a file, a folder or an archive. With no format, it is recognised."""
    from hippo_node.importers.formats import choose

    with closing(source):
        format, read = choose(source, format)
        source.done = 0  # recognising it was no progress
        return _run(source, format, read(source), tags)


def import_pasted(source: Source, text: str, tags: Sequence[str]) -> ImportReport:
    from hippo_node.importers.documents import read_pasted
    from hippo_node.importers.formats import JSON_START

    if JSON_START.match(text):
        raise InvalidInputError("The input looks like JSON, not a pasted list. Save it to a file, and import that.")
    return _run(source, "paste", read_pasted(text, source), tags)


def pull_slack(
    source: Source, token: str, api_url: str | None, channels: Sequence[str], tags: Sequence[str], *, full: bool
) -> ImportReport:
    try:
        from hippo_node.importers.slack.pull import Pull
    except ModuleNotFoundError:
        raise UnavailableError("Pulling from Slack needs an extra. In a clone: pip install '.[slack]'") from None
    return _run(source, SLACK_PULL, Pull(source, token, api_url, tuple(channels), full).items(), tags)


def undo_import(real: Store, caller: Caller, id: int | None, *, dry_run: bool) -> Undone:
    """Erase what an import added, with its patterns, and restore what it retired. By default, the latest import."""
    with real.long_job(dry_run=dry_run) as store:
        with store.read(caller.now) as tx:
            if not (past := next((each for each in reversed(tx.imports.all()) if id in (None, each.id)), None)):
                raise NotFoundError("There is no such import to undo. `hippo import --list` shows them.")
            kept = tx.memories.count(where.brought_by(past.id), where.CLAIMED)
        removed = 0
        for docs in store.batches(caller, where.brought_by(past.id) & ~where.CLAIMED, "Undoing", size=500):
            with store.write(caller.now) as tx:
                doomed = with_derived(tx, list(tx.memories.by_doc(docs).values()))
                erase(tx, doomed, bury=False)
                removed += len(doomed)
        with store.write(caller.now) as tx:
            restored = editions.bring_back(tx, where.dropped_by(past.id))
            tx.imports.delete(past.id)
            if past.format == SLACK_PULL:  # or the next pull would begin after what is now gone
                tx.set_meta(meta.SLACK_CURSORS, {})
            tx.changes.forgotten()
    return Undone(past, removed, kept, restored)


def _run(source: Source, format: str, items: Iterator[Item], tags: Sequence[str]) -> ImportReport:
    caller, report, cleaned_tags = source.caller, ImportReport(format), Cleaner().labels("tag", tuple(tags))
    with source.store.long_job(dry_run=source.dry_run) as store:
        with store.write(caller.now) as tx:
            name = Cleaner().text("path", printable(str(source.path))[-NAME_CHARACTERS:])
            id, finished = tx.imports.begin(format, name), False
        try:
            for gathered in _batches(items):
                with store.write(caller.now) as tx:
                    _take(gathered, Batch(tx, report, id, split_tags(cleaned_tags)))
                caller.progress("Importing", min(source.done, source.total), source.total)
            report.retired = editions.retire_dropped(store, caller, id)
            finished = True
        finally:
            with store.write(caller.now) as tx:
                can_be_undone = tx.imports.end(id, finished=finished)
    report.id = id if can_be_undone and not source.dry_run else None
    if report.redacted:
        caller.notice(REDACTED)
    if not report.handled:
        if report.failed:
            raise InvalidInputError(f"Nothing could be imported. {report.errors[0]}")
        caller.notice("The source is empty, or holds nothing to import.")
    return report


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    """Gather items before their transaction begins, so that a slow source never holds the write lock."""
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
