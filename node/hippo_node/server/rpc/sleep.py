"""RPCs for sleep, and for its steps on their own."""

from collections.abc import Iterable

from hippo_node.caller import Caller
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc
from hippo_node.server.rpc.sharing import candidate_message
from hippo_node.sleep.compare import Pair, compare_new
from hippo_node.sleep.steps import learn_alone
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import node_pb2 as pb


@rpc("Sleep", "changes")
def sleep(node: Node, caller: Caller, request: pb.SleepRequest) -> pb.SleepReport:
    learn, share = request.learn or not request.HasField("learn"), request.share or not request.HasField("share")
    report = node.sleep.run(caller, dry_run=request.dry_run, learn=learn, share=share)
    synced = None
    if sync := report.sync:
        peers = [pb.PeerOutcome(name=peer.name, ok=peer.ok, error=peer.error) for peer in sync.peers]
        synced = pb.SyncSummary(sent=sync.sent, received=sync.received, rejected=sync.rejected, peers=peers)
    return pb.SleepReport(
        learned=report.learned,
        invalidated=report.invalidated,
        archived=report.archived,
        duplicates=_pairs(report.duplicates),
        conflicts=_pairs(report.conflicts),
        merged=[pb.Merge(id=merge.id, parents=merge.parents) for merge in report.merged],
        shared=report.shared,
        decisions=map(candidate_message, report.decisions),
        kept_home=report.kept_home,
        sync=synced,
        extracted=report.extracted,
        model_tokens=report.model_tokens,
        skipped_commits=report.skipped_commits,
        failures=[pb.StepFailure(step=failure.step, error=failure.error) for failure in report.failures],
    )


@rpc("Dedup", "changes")
def dedup(node: Node, caller: Caller, request: pb.DedupRequest) -> pb.SleepReport:
    if not 0 <= request.threshold <= 1:
        raise InvalidInputError(f"The threshold is {request.threshold}. Make it a number from 0 to 1.")
    node.indexer.finish(caller, node.store)
    with node.store.long_job(dry_run=request.dry_run) as store:
        compared = compare_new(store, caller, request.threshold)
    return pb.SleepReport(duplicates=_pairs(compared.duplicates), conflicts=_pairs(compared.conflicts))


@rpc("Learn", "changes")
def learn(node: Node, caller: Caller, request: pb.LearnRequest) -> pb.LearnReport:
    report = learn_alone(
        node.store, caller, request.days if request.HasField("days") else None, dry_run=request.dry_run
    )
    return pb.LearnReport(
        commits=report.commits,
        lessons=[pb.CommitLesson(commit=each.commit, content=each.content, id=each.id) for each in report.lessons],
        migrations=[
            pb.CommitMigration(commit=each.commit, old=each.old, new=each.new, invalidated=each.invalidated)
            for each in report.migrations
        ],
        invalidated=report.invalidated,
        skipped=report.skipped,
        error=report.error,
    )


def _pairs(pairs: Iterable[Pair]) -> list[pb.Pair]:
    return [pb.Pair(first=pair.first, second=pair.second) for pair in pairs]
