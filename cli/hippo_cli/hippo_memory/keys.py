"""JSON documents under hippo-memory's keys."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from hippo_cli.session import project_or_notes
from hippo_client.connection import whole
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub
from hippo_proto.wire import plain

Json = dict[str, Any]

_VALENCES = {"critical": "critical", "error": "negative", "success": "positive", "win": "positive"}
# Columns with no counterpart here, at the value that means "not used".
_UNUSED_COLUMNS = {
    **dict.fromkeys(("trace_outcome", "extracted_from", "dag_parent_id", "dag_level_3_built_at")),
    **dict.fromkeys(("earliest_at", "latest_at", "last_rebuilt_at")),
    **dict.fromkeys(("dag_level", "descendant_count", "summary_dirty", "rebuild_count"), 0),
    "starred": False,
    "schema_fit": 0.5,
    "tenantId": "default",
}


def recall_json(found: pb.Recollection, work: pb.Briefing | None, *, why: bool) -> Json:
    """Return a recall with hippo-memory's keys.

    Filters run inside the search, and nothing is swapped in or suppressed after it, so most counts are 0.
    """
    document = plain(found)
    del document["text"]
    for hit in document["results"] if why else ():
        labels = {name: hit[name] for name in ("kind", "scope", "owner", "artifact_ref", "confidence", "source")}
        hit["envelope"] = labels | {"session_id": hit["session"]}
        hit |= {"source": "local" if hit["origin"] == "project" else "global", "cosine": hit["cosine"] or 0}
    counts = {"totalCandidates": found.candidates, "droppedByBudget": max(0, found.candidates - found.total)}
    never = ("droppedPreRank", "summarySubstitutionsAdded", "freshTailAdded", "suppressedByInterference")
    document["suppressionSummary"] = counts | dict.fromkeys(never, 0)
    if work:
        document |= {"continuity": _work_json(work.continuity), "continuityTokens": work.tokens}
    return document


def context_json(briefing: pb.Briefing) -> Json:
    memories = [plain(hit) | {"global": hit.origin == "global"} for hit in briefing.memories]
    return {"query": briefing.query, **_work_json(briefing.continuity), "memories": memories, "tokens": briefing.tokens}


def _work_json(work: pb.Continuity) -> Json:
    return {
        "activeSnapshot": plain(work)["snapshot"],
        "sessionHandoff": handoff_json(work),
        "recentSessionEvents": events_json(work),
    }


def handoff_json(work: pb.Continuity) -> Json | None:
    if not work.HasField("handoff"):
        return None
    values = plain(work.handoff)
    renamed = {"sessionId": "session_id", "nextAction": "next_action", "taskId": "task_id", "updatedAt": "created_at"}
    same = {name: values[name] for name in ("id", "summary", "artifacts", "scope")}
    where = {"version": 1, "repoRoot": str(project_or_notes().root)}
    return where | same | {theirs: values[ours] for theirs, ours in renamed.items()}


def events_json(work: pb.Continuity) -> list[Json]:
    return [plain(event) | {"metadata": {}} for event in work.events]


def note_json(entry: pb.Memory) -> Json:
    values = plain(entry)
    renamed = {"sessionId": "session", "taskId": "task", "createdAt": "created", "updatedAt": "last_retrieved"}
    same = {name: values[name] for name in ("id", "scope", "importance", "content")}
    return same | {theirs: values[ours] for theirs, ours in renamed.items()} | {"metadata": {}}


def exporter(node: NodeStub) -> Callable[[pb.Memory], Json]:
    """Return a function that gives a memory the columns of hippo-memory's export beside our own."""
    project = project_or_notes().name.lower()
    rivals: dict[str, list[str]] = defaultdict(list)
    for conflict in whole(node.ListConflicts(pb.ConflictsRequest()), pb.ConflictList).conflicts:
        rivals[conflict.memory_a_id].append(conflict.memory_b_id)
        rivals[conflict.memory_b_id].append(conflict.memory_a_id)

    def row(memory: pb.Memory) -> Json:
        values, balance = plain(memory), memory.outcome_positive - memory.outcome_negative
        derived = {
            "emotional_valence": next((word for tag, word in _VALENCES.items() if tag in memory.tags), "neutral"),
            "outcome_score": balance // abs(balance) if balance else None,
            "conflicts_with": rivals.get(memory.id, []),
            "source_session_id": values["session"],
            "valid_from": values["created"],
            "origin_project": project,
        }
        return values | derived | _UNUSED_COLUMNS

    return row
