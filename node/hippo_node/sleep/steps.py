"""Sleep from end to end. `Sleep.run` has the steps for the whole machine, and `_steps` those for each store."""

from collections.abc import Callable, Sized
from dataclasses import dataclass, field, replace

from hippo_engine.local import hooks
from hippo_engine.local.files import atomic_file
from hippo_node.caller import Caller
from hippo_node.learning.catch_up.backlog import Backlog
from hippo_node.learning.git.commits import head
from hippo_node.learning.git.learn import LearnReport, learn_from_git
from hippo_node.project.citing import cite_as_written, let_fade_without_code
from hippo_node.sessions.spool import Spool
from hippo_node.sharing.mesh import Mesh
from hippo_node.sharing.outbox import Candidate
from hippo_node.sharing.share import Sharing
from hippo_node.sleep.archive import archive
from hippo_node.sleep.catch_up import catch_up
from hippo_node.sleep.compare import Pair, compare_new
from hippo_node.sleep.consolidate import Merge, consolidate
from hippo_node.sleep.extract import LanguageModel, extract
from hippo_node.sleep.failures import LEARNING, FailureLog, clear_failure, describe
from hippo_node.store import meta
from hippo_node.store.indexer import Indexer
from hippo_node.store.meta import StepFailure
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, OwnStores
from hippo_peer.views import SyncReport
from hippo_proto.errors import InvalidInputError

_SHARING, _SYNCING = "sharing", "syncing"
_USER_WIDE = " (user-wide notes)"


@dataclass
class SleepReport:
    learned: list[str] = field(default_factory=list)
    invalidated: list[str] = field(default_factory=list)
    archived: list[str] = field(default_factory=list)
    duplicates: list[Pair] = field(default_factory=list)
    conflicts: list[Pair] = field(default_factory=list)
    merged: list[Merge] = field(default_factory=list)
    extracted: list[str] = field(default_factory=list)
    model_tokens: int = 0
    decisions: list[Candidate] = field(default_factory=list)
    kept_home: int = 0
    sync: SyncReport | None = None
    skipped_commits: list[str] = field(default_factory=list)
    failures: list[StepFailure] = field(default_factory=list)

    @property
    def shared(self) -> list[str]:
        return [each.memory.id for each in self.decisions if each.decision.send]


@dataclass
class _Run:
    """One sleep: what it may do, and what it has done."""

    caller: Caller
    dry_run: bool
    learns: bool
    shares: bool = False
    model: LanguageModel | None = None
    report: SleepReport = field(default_factory=SleepReport)


@dataclass
class Sleep:
    _stores: OwnStores
    _shared: GlobalStore
    _indexer: Indexer
    _spool: Spool
    _sharing: Sharing
    _mesh: Mesh
    _follow_changes: Callable[[Store, Caller], object]
    _choose_model: Callable[[Caller, bool], LanguageModel | None]  # given whether it is a dry run
    _backlog: Backlog
    _import_notes: Callable[[Caller], None]

    def run(self, caller: Caller, *, dry_run: bool = False, learn: bool = True, share: bool = True) -> SleepReport:
        """Run every step on the project's store and the user's. One that fails is reported, and stops no other.

        Raises InvalidInputError if the settings cannot be read, since they say which steps may run.
        """
        project = self._stores.project
        run, log = _Run(caller, dry_run, project.settings.learn and learn), FailureLog(caller, project.log_file)
        stores = [project]
        if not dry_run:
            with log.attempt("reading hook events"):
                self._spool.before_sleep(caller.now)
        with log.attempt("opening the user-wide notes"):
            stores = self._stores.all()
        with log.attempt("opening the global store"):
            run.shares = share and self._shared.reader_if_any(caller) is not None
            self._indexer.finish(caller, shared=True)
        with log.attempt("choosing the language model"):
            run.model = self._choose_model(caller, dry_run)
        if run.learns and not dry_run:
            with log.attempt("reading Claude Code's notes"):
                self._import_notes(caller)
        for store in stores:
            self._sleep_store(run, log, store)
        if run.learns and run.model:  # last, since it takes all the tokens that are left
            with log.attempt("catching up"):
                run.report.extracted += catch_up(self._stores, self._backlog, caller, run.model)
        if not dry_run:
            if run.shares:
                with log.attempt(_SYNCING):
                    run.report.sync = self._mesh.sync(caller)
                    self._indexer.finish(caller, shared=True)
            left_out = [] if run.shares else [_SHARING, _SHARING + _USER_WIDE, _SYNCING]
            with log.attempt("recording the sleep"), project.write(caller.now) as tx:
                log.save(tx, left_out if learn else [*left_out, LEARNING])
        run.report.model_tokens, run.report.failures = run.model.spent if run.model else 0, log.failures
        caller.notices[:0] = describe(log.failures)  # first, since only a few notices reach the caller
        return run.report

    def run_if_due(self, caller: Caller) -> bool:
        """Sleep if a session has ended since the last sleep, and leave word of it for `hippo last-sleep`."""
        store = self._stores.project
        with store.read(caller.now) as tx:
            if not (due := tx.get_meta(meta.SLEEP_DUE)):
                return False
        with store.write(caller.now) as tx:
            tx.set_meta(meta.SLEEP_DUE, None)  # or a sleep whose first step fails would start again at every hook
        summary = _summary(self.run(replace(caller, now=max(caller.now, due))))
        with atomic_file(store.folder / hooks.LAST_SLEEP_FILE, durable=False) as file:
            file.write(summary.encode(errors="replace"))
        return True

    def _sleep_store(self, run: _Run, log: FailureLog, real: Store) -> None:
        whose = "" if real is self._stores.project else _USER_WIDE
        if not run.dry_run:
            with log.attempt("retracting" + whose):
                self._follow_changes(real, run.caller)
        with log.attempt("indexing" + whose):
            self._index(run, real)
        with log.attempt("using the store" + whose), real.long_job(dry_run=run.dry_run) as store:
            for name, step in self._steps():
                with log.attempt(name + whose):
                    step(run, store)
            with store.write(run.caller.now) as tx:
                tx.set_meta(meta.LAST_SLEEP, run.caller.now)

    def _steps(self) -> list[tuple[str, Callable[[_Run, Store], None]]]:
        return [
            ("checking citations", _cite),
            (LEARNING, _learn),
            ("archiving", _archive),
            ("indexing", self._index),
            ("comparing", _compare),
            ("consolidating", _consolidate),
            ("extracting facts", _extract),
            ("indexing", self._index),
            (_SHARING, self._share),
        ]

    def _index(self, run: _Run, store: Store) -> None:
        self._indexer.finish(run.caller, store)

    def _share(self, run: _Run, store: Store) -> None:
        for candidate in self._sharing.share_due(store, run.caller, dry_run=run.dry_run) if run.shares else ():
            if candidate.decision.send or candidate.decision.ask:
                run.report.decisions.append(candidate)
            elif candidate.decision.outcome != "share":
                run.report.kept_home += 1


def learn_alone(real: Store, caller: Caller, days: float | None, *, dry_run: bool) -> LearnReport:
    """Run only the step that learns from git. A failure is a notice and part of the report, so that `init` goes on."""
    if days is not None and not days > 0:
        raise InvalidInputError(f"The number of days is {days:g}. Make it more than 0.")
    report, log = LearnReport(), FailureLog(caller, real.log_file)
    with log.attempt(LEARNING), real.long_job(dry_run=dry_run) as store:
        if head(caller.checkout) is None:
            caller.notice("There are no git commits here to learn from.")
        learn_from_git(store, caller, report, days)
        if days is None:  # another window may leave out what sleep fails on
            with store.write(caller.now) as tx:
                clear_failure(tx, LEARNING)
    for failure in log.failures:
        report.error = failure.error
        caller.notice(f"Learning from git failed. {failure.error}")
    return report


def _learn(run: _Run, store: Store) -> None:
    if not run.learns or store.is_user_wide:
        return
    learned = LearnReport()
    try:
        learn_from_git(store, run.caller, learned)
    finally:  # what was stored before a failure stays
        run.report.learned += [lesson.id for lesson in learned.lessons]
        run.report.invalidated += learned.invalidated
        run.report.skipped_commits += learned.skipped


def _cite(run: _Run, store: Store) -> None:
    if not store.is_user_wide:
        cite_as_written(store, run.caller)
        let_fade_without_code(store, run.caller)


def _archive(run: _Run, store: Store) -> None:
    run.report.archived += archive(store, run.caller)


def _compare(run: _Run, store: Store) -> None:
    compared = compare_new(store, run.caller)
    run.report.duplicates += compared.duplicates
    run.report.conflicts += compared.conflicts


def _consolidate(run: _Run, store: Store) -> None:
    run.report.merged += consolidate(store, run.caller, run.model)


def _extract(run: _Run, store: Store) -> None:
    if run.model:
        run.report.extracted += extract(store, run.caller, run.model)


def _summary(report: SleepReport) -> str:
    """Word a sentence of counts and names of steps alone, so that `forget` has nothing to erase from it."""
    done: dict[str, Sized] = {
        "learned from git": report.learned,
        "skipped in git": report.skipped_commits,
        "archived": report.archived,
        "folded": report.duplicates,
        "in conflict": report.conflicts,
        "merged": report.merged,
        "shared": report.shared,
    }
    counts = ", ".join(f"{len(items)} {what}" for what, items in done.items() if items)
    if report.failures:
        failed = ", ".join(failure.step for failure in report.failures)
        also = f" The other steps ran: {counts}." if counts else ""
        return f"Hippo's sleep after the last session failed at {failed}. `hippo status` says why.{also}"
    return f"Hippo slept after the last session: {counts or 'nothing to do'}."
