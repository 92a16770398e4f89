"""Sleep from end to end: learn, archive, fold and flag, consolidate, share, sync."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from hippo_node.agents import spool
from hippo_node.indexing import index_all
from hippo_node.services.choice import chosen
from hippo_node.services.writer import Writer
from hippo_node.sharing.outbox import Summary
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.sharing.sharing import share_due
from hippo_node.sleep.archiving import archive
from hippo_node.sleep.comparing import Pair, compare_new
from hippo_node.sleep.consolidating import Merge, consolidate
from hippo_node.sleep.extracting import extract
from hippo_node.sleep.learning import LearnReport, learn_from_git
from hippo_node.sleep.steps import LEARNING, StepFailure, Steps, describe
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_peer.sync.rounds import sync_all
from hippo_peer.views import SyncReport
from hippo_proto.errors import InvalidInputError

LAST_SLEEP = "last_sleep"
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
    decisions: list[Summary] = field(default_factory=list)
    kept_home: int = 0
    sync: SyncReport | None = None
    skipped_commits: list[str] = field(default_factory=list)
    failures: list[StepFailure] = field(default_factory=list)

    @property
    def shared(self) -> list[str]:
        return [decision.id for decision in self.decisions if decision.circles]


def sleep(call: Call, *, dry_run: bool, learn: bool = True, share: bool = True) -> SleepReport:
    """Run every step on the project's store and the user's. One that fails is reported, and stops no other.

    Raises InvalidInputError if the settings cannot be read, since they say which steps may run.
    """
    can_learn = call.store.settings.learn and learn
    report, steps = SleepReport(), Steps(call)
    stores, writer, can_share = [call.store], None, False
    if not dry_run:
        with steps.attempt("reading hook events"):
            spool.before_sleep(call)
    with steps.attempt("opening the user-wide notes"):
        stores = call.workspace.stores()
    with steps.attempt("opening the global store"):
        can_share = share and call.reader_if_any() is not None
        if library := call.workspace.open_library:
            index_all(call, [library])
    with steps.attempt("choosing the language model"):
        writer = _writer(call, dry_run)
    for store in stores:
        _sleep_store(call, store, steps, report, writer, dry_run=dry_run, learn=can_learn, share=can_share)
    report.model_tokens = writer.spent if writer else 0
    if not dry_run:
        if can_share:
            with steps.attempt(_SYNCING):
                report.sync = _sync(call)
        left_out = [] if can_share else [_SHARING, _SHARING + _USER_WIDE, _SYNCING]
        with steps.attempt("recording the sleep"), call.store.write(call.now) as tx:
            steps.save(tx, left_out if learn else [*left_out, LEARNING])
    report.failures = steps.failures
    call.notices[:0] = describe(report.failures)  # first, since only a few notices reach the caller
    return report


def dedup(call: Call, *, dry_run: bool, threshold: float = 0.0) -> SleepReport:
    """Only the comparing stage of sleep."""
    if not 0 <= threshold <= 1:
        raise InvalidInputError(f"The threshold is {threshold}. Make it a number from 0 to 1.")
    index_all(call, [call.store.index])
    with call.store.long_job(dry_run=dry_run) as store:
        compared = compare_new(call, store, threshold)
    return SleepReport(duplicates=compared.duplicates, conflicts=compared.conflicts)


def _sleep_store(
    call: Call,
    real: Store,
    steps: Steps,
    report: SleepReport,
    writer: Writer | None,
    *,
    dry_run: bool,
    learn: bool,
    share: bool,
) -> None:
    def step(name: str) -> AbstractContextManager[None]:
        return steps.attempt(name if real is call.store else name + _USER_WIDE)

    if not dry_run:
        with step("retracting"):
            sign_retractions(call, real)
    with step("indexing"):
        index_all(call, [real.index])
    with step("using the store"), real.long_job(dry_run=dry_run) as store:
        if learn and not call.workspace.is_user_wide(store):
            with step(LEARNING):
                _learn(call, store, report)
        with step("archiving"):
            report.archived += archive(call, store)
        with step("indexing"):
            index_all(call, [store.index])
        with step("comparing"):
            compared = compare_new(call, store)
            report.duplicates += compared.duplicates
            report.conflicts += compared.conflicts
        with step("consolidating"):
            report.merged += consolidate(call, store, writer)
        if writer:
            with step("extracting facts"):
                report.extracted += extract(call, store, writer)
        with step("indexing"):
            index_all(call, [store.index])
        if share:
            with step(_SHARING):
                _share(call, store, report, dry_run)
        with store.write(call.now) as tx:
            tx.note(LAST_SLEEP, call.now.isoformat())


def _learn(call: Call, store: Store, report: SleepReport) -> None:
    learned = LearnReport()
    try:
        learn_from_git(call, store, learned)
    finally:  # what was stored before a failure stays
        report.learned += [lesson.id for lesson in learned.lessons]
        report.invalidated += learned.invalidated
        report.skipped_commits += learned.skipped


def _writer(call: Call, dry_run: bool) -> Writer | None:
    choice = chosen(call, "llm")
    if choice and dry_run:
        call.notice(f"A dry run sends nothing. A real sleep would ask {choice} for facts and wordings.")
    return Writer(call, choice) if choice and not dry_run else None


def _share(call: Call, store: Store, report: SleepReport, dry_run: bool) -> None:
    for decision in share_due(call, store, dry_run=dry_run):
        if decision.circles or decision.waiting:
            report.decisions.append(decision)
        elif decision.decision != "share":
            report.kept_home += 1


def _sync(call: Call) -> SyncReport:
    library = call.workspace.library
    synced = sync_all(library.machine, call.progress)
    for peer in synced.peers:
        if peer.error:
            call.notice(f"{peer.name}: {peer.error}")
    library.follow(call.now)
    index_all(call, [library])
    return synced
