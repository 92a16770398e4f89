"""Sleep's first stage, and `learn --git`: lessons from fixes, and doubt from migrations."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select

from hippo_engine.database import among
from hippo_engine.secrets import redact
from hippo_node.history import Commit, Migration, head, lesson_of, migrations_of, outdates, read_commits, still_in_use
from hippo_node.logs import log_failure
from hippo_node.memory.admission import admit
from hippo_node.memory.correcting import open_to_doubt
from hippo_node.memory.model import GIT_TAG, PROGRAM, new_memory
from hippo_node.sleep.steps import LEARNING, ask_for_report, clear_failure, explain
from hippo_node.store.schema import learned_commits
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, StoreError, UnavailableError
from hippo_proto.text import excerpt

FIRST_DAYS = 30
MAX_DAYS = 36_500
BATCH = 200
NAMED_SKIPS = 3
KEPT_TIPS = 8  # one for each branch or worktree in use
_CURSOR = "git_cursor"


@dataclass(frozen=True)
class CommitLesson:
    commit: str
    content: str
    id: str


@dataclass(frozen=True)
class CommitMigration:
    commit: str
    old: str
    new: str
    invalidated: list[str]


@dataclass
class LearnReport:
    commits: int = 0
    lessons: list[CommitLesson] = field(default_factory=list)
    migrations: list[CommitMigration] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def invalidated(self) -> list[str]:
        return [id for migration in self.migrations for id in migration.invalidated]

    def skip(self, commit: str, error: Exception) -> None:
        log_failure(f"Learning from commit {commit}", error)
        self.skipped.append(commit)


def learn(call: Call, *, dry_run: bool, days: float | None = None) -> LearnReport:
    """Learn from git. A failure is a notice and part of the report, so that `init` goes on."""
    if days is not None and not days > 0:
        raise InvalidInputError(f"The number of days is {days:g}. Make it more than 0.")
    report = LearnReport()
    try:
        with call.store.long_job(dry_run=dry_run) as store:
            if head(call.checkout) is None:
                call.notice("There are no git commits here to learn from.")
            learn_from_git(call, store, report, days)
            if days is None:  # another window may leave out what sleep fails on
                clear_failure(call, store, LEARNING)
    except Exception as error:
        report.error = explain(call, LEARNING, error)
        call.notice(f"Learning from git failed. {report.error}")
    return report


def learn_from_git(call: Call, store: Store, report: LearnReport, days: float | None = None) -> None:
    """Fill the report. Without `days`, it reads what is new since the last time. No commit is ever taken twice."""
    tip = head(call.checkout)
    with store.read(call.now) as tx:
        cursor = tx.noted(_CURSOR) or {"since": (call.now - timedelta(days=FIRST_DAYS)).isoformat(), "tips": []}
    if tip is None or (days is None and tip in cursor["tips"]):
        return
    if days is None:
        since, known = datetime.fromisoformat(cursor["since"]), cursor["tips"]
    else:
        since, known = call.now - timedelta(days=min(days, MAX_DAYS)), []
    for batch in _batches(read_commits(call.checkout, since=since, exclude=known, skip=report.skip)):
        _take_or_skip(call, store, batch, report)
        call.progress("Reading commits", report.commits, 0)
    if days is None:
        with store.write(call.now) as tx:
            tx.note(_CURSOR, cursor | {"tips": [tip, *cursor["tips"]][:KEPT_TIPS]})
    if skipped := report.skipped:
        some = ", ".join(commit[:10] for commit in skipped[:NAMED_SKIPS])
        call.notice(f"Commits skipped because of a bug: {len(skipped):,}, such as {some}. {ask_for_report(call)}")


def _batches(commits: Iterator[Commit]) -> Iterator[list[Commit]]:
    """The commits that came before git gave up are a batch too."""
    batch: list[Commit] = []
    try:
        for commit in commits:
            batch.append(commit)
            if len(batch) == BATCH:
                yield batch
                batch = []
    except UnavailableError:
        yield batch
        raise
    yield batch


def _take_or_skip(call: Call, store: Store, batch: Sequence[Commit], report: LearnReport) -> None:
    """A batch that fails is taken again one by one, to find the commit at fault."""
    try:
        _take(call, store, batch, report)
    except (StoreError, UnavailableError, OSError):
        raise  # no commit is at fault, so none may be passed over
    except Exception as error:
        if len(batch) == 1:
            report.skip(batch[0].hash, error)
        else:
            for commit in batch:
                _take_or_skip(call, store, [commit], report)


def _take(call: Call, store: Store, batch: Sequence[Commit], report: LearnReport) -> None:
    with store.read(call.now) as tx:
        known = select(learned_commits).where(among(learned_commits.c.hash, (commit.hash for commit in batch)))
        taken = set(tx.sql.scalars(known))
    read = [(commit, lesson_of(commit), migrations_of(commit)) for commit in batch if commit.hash not in taken]
    found = LearnReport()  # apart, since the transaction may be rolled back
    with store.write(call.now) as tx:
        for commit, lesson, migrations in read:
            for migration in migrations:
                old, new = (excerpt(redact(name).text) for name in (migration.old, migration.new))
                doubted = _invalidate(
                    call, tx, commit, migration, f"replaced {old} with {new}" if new else f"removed {old}"
                )
                found.migrations.append(CommitMigration(commit.hash, old, new, doubted))
            if lesson and (kept := _keep(tx, commit, lesson)):
                found.lessons.append(kept)
        tx.add_missing(learned_commits, [{"hash": commit.hash} for commit, _, _ in read])
    report.commits += len(read)
    report.lessons += found.lessons
    report.migrations += found.migrations


def _keep(tx: Transaction, commit: Commit, lesson: str) -> CommitLesson | None:
    memory = new_memory(
        lesson,
        tx.now,
        id="mem_" + hashlib.sha256(commit.hash.encode()).hexdigest()[:12],  # a dry run gives the same
        tags=("error", GIT_TAG),
        recorded_confidence="observed",
        written_by=PROGRAM,
        source="git-learn",
        owner=excerpt(commit.author),
        artifact_ref=f"git:{commit.hash}",
        created=min(commit.time, tx.now),  # a wrong clock must not keep it the newest for ever
        last_retrieved=tx.now,
    )
    try:
        admission = admit(tx, memory)
    except InvalidInputError:  # all of it was private
        return None
    if admission.outcome != "added":
        return None
    tx.audit("learn", [memory.id], commit.hash)
    return CommitLesson(commit.hash, admission.memory.content, memory.id)


def _invalidate(call: Call, tx: Transaction, commit: Commit, migration: Migration, what: str) -> list[str]:
    """What was written after the commit knew of it, and is left alone."""
    candidates = {memory.id: memory for term in migration.search_terms for memory in open_to_doubt(tx, term)}
    outdated = [m for m in candidates.values() if m.created < commit.time and outdates(migration, m.content)]
    if not outdated or still_in_use(call.checkout, migration):
        return []
    tx.save(*(memory.invalidated(commit.hash, f"commit {commit.hash[:10]} {what}") for memory in outdated))
    tx.audit("invalidate", [memory.id for memory in outdated], commit.hash)
    return [memory.id for memory in outdated]
