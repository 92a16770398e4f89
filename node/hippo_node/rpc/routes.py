"""Which use case serves each RPC. A request's fields are its keyword arguments, and an unset one takes the default."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from hippo_node import indexing, overview, status
from hippo_node.capture import routes as capture
from hippo_node.continuity import buffer, decisions, sessions
from hippo_node.failures import routes as failures
from hippo_node.importers import importing
from hippo_node.importers import routes as imports
from hippo_node.memory import conflicts, correcting, forgetting, junk, keeping, outcomes, reading
from hippo_node.recall import context, recall
from hippo_node.sharing import review, sharing
from hippo_node.sleep import learning, sleep
from hippo_proto.v1 import node_pb2, overview_pb2

UseCase = Callable[..., object]

_NODE: dict[str, UseCase] = {
    "Remember": keeping.remember,
    "Inspect": reading.inspect,
    "List": reading.list_memories,
    "Export": reading.export,
    "Import": importing.import_file,
    "Forget": forgetting.forget,
    "Audit": reading.audit_log,
    "FindJunk": junk.find_junk,
    "Recall": recall.recall,
    "Context": context.context,
    "Outcome": outcomes.outcome,
    "Pin": keeping.pin,
    "Restore": keeping.restore,
    "Promote": keeping.promote,
    "Supersede": keeping.supersede,
    "Invalidate": correcting.invalidate,
    "ListConflicts": conflicts.list_conflicts,
    "Resolve": correcting.resolve,
    "Sleep": sleep.sleep,
    "Dedup": sleep.dedup,
    "Learn": learning.learn,
    "Share": sharing.share,
    "ShareAll": sharing.share_all,
    "Unshare": sharing.unshare,
    "ListDepartures": sharing.list_departures,
    "ListReview": review.list_review,
    "ListOldestReview": review.list_review,
    "Review": review.review,
    "PushBuffer": buffer.push,
    "ReadBuffer": buffer.read,
    "ClearBuffer": buffer.clear,
    "SaveSnapshot": sessions.save_snapshot,
    "CreateHandoff": sessions.create_handoff,
    "LogEvent": sessions.log_event,
    "GetContinuity": sessions.get_continuity,
    "ClearContinuity": sessions.clear_continuity,
    "Decide": decisions.decide,
    "ListDecisions": decisions.list_decisions,
    "CloseDecision": decisions.close_decision,
    "Status": status.status,
    "Embed": indexing.embed,
    "RebuildMirror": status.rebuild_mirror,
}


@dataclass(frozen=True)
class Route:
    service: str
    name: str
    request: type[Message]
    reply: type[Message]
    streams: bool
    use_case: UseCase


def _routes(service: Any, use_cases: dict[str, UseCase]) -> dict[str, Route]:
    return {
        f"/{service.full_name}/{method.name}": Route(
            service.full_name,
            method.name,
            GetMessageClass(method.input_type),
            GetMessageClass(method.output_type),
            method.server_streaming,
            use_cases[method.name],
        )
        for method in service.methods
    }


# By the path that gRPC gives a method.
ROUTES = {
    **_routes(node_pb2.DESCRIPTOR.services_by_name["Node"], _NODE),
    **_routes(capture.SERVICE, capture.ROUTES),
    **_routes(failures.SERVICE, failures.ROUTES),
    **_routes(imports.SERVICE, imports.ROUTES),
    **_routes(
        overview_pb2.DESCRIPTOR.services_by_name["Overview"], {"Map": overview.mesh_map, "Value": overview.value}
    ),
}
