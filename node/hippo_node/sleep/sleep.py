"""Sleep from end to end: learn, archive, fold and flag, consolidate, share, sync."""

from dataclasses import dataclass, field

from hippo_node.agents import spool
from hippo_node.indexing import index_all, indexes
from hippo_node.services.choice import chosen
from hippo_node.services.writer import Writer
from hippo_node.sharing.outbox import Summary
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.sharing.sharing import share_due
from hippo_node.sleep.archiving import archive
from hippo_node.sleep.comparing import Pair, compare_new
from hippo_node.sleep.consolidating import Merge, consolidate
from hippo_node.sleep.extracting import extract
from hippo_node.sleep.learning import learn_from_git
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_peer.sync.rounds import sync_all
from hippo_peer.views import SyncReport
from hippo_proto.errors import InvalidInputError, UnavailableError

LAST_SLEEP = "last_sleep"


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

    @property
    def shared(self) -> list[str]:
        return [decision.id for decision in self.decisions if decision.circles]


def sleep(call: Call, *, dry_run: bool, learn: bool = True, share: bool = True) -> SleepReport:
    report, workspace = SleepReport(), call.workspace
    if not dry_run:
        spool.before_sleep(call)
    share = share and call.reader_if_any() is not None
    index_all(call, indexes(workspace))
    writer = _writer(call, dry_run)
    for real in workspace.stores():
        if not dry_run:
            sign_retractions(call, real)
        with real.long_job(dry_run=dry_run) as store:
            if learn and store.settings.learn and not workspace.is_user_wide(store):
                _learn(call, store, report)
            _consolidate(call, store, report, writer)
            if share:
                _share(call, store, report, dry_run)
            with store.write(call.now) as tx:
                tx.note(LAST_SLEEP, call.now.isoformat())
    report.model_tokens = writer.spent if writer else 0
    if share and not dry_run:
        report.sync = _sync(call)
    return report


def dedup(call: Call, *, dry_run: bool, threshold: float = 0.0) -> SleepReport:
    """Only the comparing stage of sleep."""
    if not 0 <= threshold <= 1:
        raise InvalidInputError(f"The threshold is {threshold}. Make it a number from 0 to 1.")
    index_all(call, [call.store.index])
    with call.store.long_job(dry_run=dry_run) as store:
        compared = compare_new(call, store, threshold)
    return SleepReport(duplicates=compared.duplicates, conflicts=compared.conflicts)


def _learn(call: Call, store: Store, report: SleepReport) -> None:
    try:
        learned = learn_from_git(call, store)
    except UnavailableError as error:
        call.notice(str(error))
        return
    report.learned += [lesson.id for lesson in learned.lessons]
    report.invalidated += learned.invalidated


def _writer(call: Call, dry_run: bool) -> Writer | None:
    choice = chosen(call, "llm")
    if choice and dry_run:
        call.notice(f"A dry run sends nothing. A real sleep would ask {choice} for facts and wordings.")
    return Writer(call, choice) if choice and not dry_run else None


def _consolidate(call: Call, store: Store, report: SleepReport, writer: Writer | None) -> None:
    report.archived += archive(call, store)
    index_all(call, [store.index])
    compared = compare_new(call, store)
    report.duplicates += compared.duplicates
    report.conflicts += compared.conflicts
    report.merged += consolidate(call, store, writer)
    if writer:
        report.extracted += extract(call, store, writer)
    index_all(call, [store.index])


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
