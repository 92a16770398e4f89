"""Sleep's first stage, and `learn --git`: lessons from fixes, and doubt from migrations."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import select

from hippo_engine.database import among
from hippo_engine.secrets import redact
from hippo_node.history import Commit, Migration, head, lesson_of, migrations_of, outdates, read_commits, still_in_use
from hippo_node.memory.admission import admit
from hippo_node.memory.correcting import open_to_doubt
from hippo_node.memory.model import GIT_TAG, new_memory
from hippo_node.store.schema import learned_commits
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError
from hippo_proto.text import excerpt

FIRST_DAYS = 30
MAX_DAYS = 36_500
BATCH = 200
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

    @property
    def invalidated(self) -> list[str]:
        return [id for migration in self.migrations for id in migration.invalidated]


def learn(call: Call, *, dry_run: bool, days: float | None = None) -> LearnReport:
    if days is not None and not days > 0:
        raise InvalidInputError(f"The number of days is {days:g}. Make it more than 0.")
    with call.store.long_job(dry_run=dry_run) as store:
        if head(call.checkout) is None:
            call.notice("There are no git commits here to learn from.")
        return learn_from_git(call, store, days)


def learn_from_git(call: Call, store: Store, days: float | None = None) -> LearnReport:
    """Without `days`, it reads what is new since the last time. No commit is ever taken twice."""
    report, tip = LearnReport(), head(call.checkout)
    with store.read(call.now) as tx:
        cursor = tx.noted(_CURSOR) or {"since": (call.now - timedelta(days=FIRST_DAYS)).isoformat(), "tips": []}
    if tip is None or (days is None and tip in cursor["tips"]):
        return report
    if days is None:
        commits = read_commits(call.checkout, since=datetime.fromisoformat(cursor["since"]), exclude=cursor["tips"])
    else:
        commits = read_commits(call.checkout, since=call.now - timedelta(days=min(days, MAX_DAYS)))
    while batch := list(islice(commits, BATCH)):
        _take(call, store, batch, report)
        call.progress("Reading commits", report.commits, 0)
    if days is None:
        with store.write(call.now) as tx:
            tx.note(_CURSOR, cursor | {"tips": [tip, *cursor["tips"]][:KEPT_TIPS]})
    return report


def _take(call: Call, store: Store, batch: Sequence[Commit], report: LearnReport) -> None:
    with store.read(call.now) as tx:
        known = select(learned_commits).where(among(learned_commits.c.hash, (commit.hash for commit in batch)))
        taken = set(tx.sql.scalars(known))
    read = [(commit, lesson_of(commit), migrations_of(commit)) for commit in batch if commit.hash not in taken]
    with store.write(call.now) as tx:
        for commit, lesson, migrations in read:
            for migration in migrations:
                old, new = (excerpt(redact(name).text) for name in (migration.old, migration.new))
                doubted = _invalidate(
                    call, tx, commit, migration, f"replaced {old} with {new}" if new else f"removed {old}"
                )
                report.migrations.append(CommitMigration(commit.hash, old, new, doubted))
            if lesson and (kept := _keep(tx, commit, lesson)):
                report.lessons.append(kept)
        tx.add_missing(learned_commits, [{"hash": commit.hash} for commit, _, _ in read])
    report.commits += len(read)


def _keep(tx: Transaction, commit: Commit, lesson: str) -> CommitLesson | None:
    memory = new_memory(
        lesson,
        tx.now,
        id="mem_" + hashlib.sha256(commit.hash.encode()).hexdigest()[:12],  # a dry run gives the same
        tags=("error", GIT_TAG),
        recorded_confidence="observed",
        source="git-learn",
        owner=excerpt(commit.author),
        artifact_ref=f"git:{commit.hash}",
        created=commit.time,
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
