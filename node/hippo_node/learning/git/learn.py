"""Learning from commits: leads from fixes, and doubt from migrations."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from hippo_engine.local.text import excerpt
from hippo_engine.secrets import redact
from hippo_node.caller import Caller, ask_for_report, log_failure
from hippo_node.learning.git.commits import Commit, head, read_commits
from hippo_node.learning.git.leads import is_about_an_error, lesson_of
from hippo_node.learning.git.migrations import Migration, migrations_of, outdates, still_in_use
from hippo_node.learning.git.reverts import lift_doubts, mark_reverted, reverted_leads
from hippo_node.memory.admission import admit
from hippo_node.memory.correct import open_to_doubt
from hippo_node.model import GIT_TAG, PROGRAM, Memory, new_memory
from hippo_node.project.view import Checker
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, StoreError, UnavailableError

FIRST_DAYS = 30
MAX_DAYS = 36_500
BATCH = 200
NAMED_SKIPS = 3
KEPT_TIPS = 8  # one for each branch or worktree in use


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

    def has(self, id: str) -> bool:
        return any(lesson.id == id for lesson in self.lessons)

    def skip(self, commit: str, error: Exception) -> None:
        log_failure(f"Learning from commit {commit}", error)
        self.skipped.append(commit)


def learn_from_git(store: Store, caller: Caller, report: LearnReport, days: float | None = None) -> None:
    """Fill the report. Without `days`, it reads what is new since the last time. No commit is ever taken twice."""
    tip = head(caller.checkout)
    with store.read(caller.now) as tx:
        cursor = tx.get_meta(meta.GIT_CURSOR) or meta.GitCursor(caller.now - timedelta(days=FIRST_DAYS), [])
    if tip is None or (days is None and tip in cursor.tips):
        return
    if days is None:
        since, known = cursor.since, cursor.tips
    else:
        since, known = caller.now - timedelta(days=min(days, MAX_DAYS)), []
    for batch in _batches(read_commits(caller.checkout, since=since, exclude=known, skip=report.skip)):
        _take_or_skip(store, caller, batch, report)
        caller.progress("Reading commits", report.commits, 0)
    if days is None:
        with store.write(caller.now) as tx:
            tx.set_meta(meta.GIT_CURSOR, replace(cursor, tips=[tip, *cursor.tips][:KEPT_TIPS]))
    if skipped := report.skipped:
        some = ", ".join(commit[:10] for commit in skipped[:NAMED_SKIPS])
        caller.notice(
            f"Commits skipped because of a bug: {len(skipped):,}, such as {some}. {ask_for_report(store.log_file)}"
        )


def _batches(commits: Iterator[Commit]) -> Iterator[list[Commit]]:
    """Yield commits in batches. If git gives up, those that came before are a batch too."""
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


def _take_or_skip(store: Store, caller: Caller, batch: Sequence[Commit], report: LearnReport) -> None:
    """Take a batch in. If that fails, take its commits one by one, and skip those at fault."""
    try:
        _take(store, caller, batch, report)
    except (StoreError, UnavailableError, OSError):
        raise  # no commit is at fault, so none may be passed over
    except Exception as error:
        if len(batch) == 1:
            report.skip(batch[0].hash, error)
        else:
            for commit in batch:
                _take_or_skip(store, caller, [commit], report)


def _take(store: Store, caller: Caller, batch: Sequence[Commit], report: LearnReport) -> None:
    with store.read(caller.now) as tx:
        taken = tx.commits.among(commit.hash for commit in batch)
    read = {commit.hash: (lesson_of(commit), migrations_of(commit)) for commit in batch if commit.hash not in taken}
    found = LearnReport()  # apart, since the transaction may be rolled back
    with store.write(caller.now) as tx:
        for commit in batch:
            leads = reverted_leads(tx, commit)
            if commit.hash not in read:  # but a look further back may only now have found what it reverts
                mark_reverted(tx, commit, [lead for lead in leads if report.has(lead.id) or found.has(lead.id)])
                continue
            mark_reverted(tx, commit, leads)
            lift_doubts(tx, commit)
            lesson, migrations = read[commit.hash]
            for migration in migrations:
                old, new = (excerpt(redact(name).text) for name in (migration.old, migration.new))
                doubted = _invalidate(
                    caller, tx, commit, migration, f"replaced {old} with {new}" if new else f"removed {old}"
                )
                found.migrations.append(CommitMigration(commit.hash, old, new, doubted))
            if lesson and (kept := _keep(tx, commit, lesson)):
                found.lessons.append(kept)
        tx.commits.add(read)
    report.commits += len(read)
    report.lessons += found.lessons
    report.migrations += found.migrations


def _keep(tx: Transaction, commit: Commit, lesson: str) -> CommitLesson | None:
    memory = new_memory(
        lesson,
        tx.now,
        id="mem_" + hashlib.sha256(commit.hash.encode()).hexdigest()[:12],  # a dry run gives the same
        tags=("error", GIT_TAG) if is_about_an_error(commit) else (GIT_TAG,),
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
    tx.audit.add("learn", [memory.id], commit.hash)
    return CommitLesson(commit.hash, admission.memory.content, memory.id)


def _invalidate(caller: Caller, tx: Transaction, commit: Commit, migration: Migration, what: str) -> list[str]:
    """Mark what a migration outdates, and return the ids. What was written after the commit is left alone."""
    candidates = {m.id: m for term in migration.search_terms for m in open_to_doubt(tx, term, where.MAY_HOLD)}
    outdated = [m for m in candidates.values() if m.created < commit.time and outdates(migration, m.content)]
    # A citation follows its file by itself. A squashed or rebased commit takes the place of the one on its branch.
    outdated = [m for m in outdated if not _cites(m, migration.old) and not _is_outdated_here(caller, m)]
    if not outdated or still_in_use(caller.checkout, migration):
        return []
    tx.memories.save(*(memory.invalidated(commit.hash, f"commit {commit.hash[:10]} {what}") for memory in outdated))
    tx.audit.add("invalidate", [memory.id for memory in outdated], commit.hash)
    return [memory.id for memory in outdated]


def _cites(memory: Memory, path: str) -> bool:
    return any(f"{cite.partition(':')[0]}/".startswith(f"{path.rstrip('/')}/") for cite in memory.cites)


def _is_outdated_here(caller: Caller, memory: Memory) -> bool:
    return memory.invalidated_by is not None and Checker(caller.checkout).has_commit(memory.invalidated_by)
