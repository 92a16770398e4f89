"""RPCs that retrieve: recall, context and the list of rules."""

from datetime import UTC

from hippo_engine.local import hooks
from hippo_engine.local.opening import Line, lessons_section
from hippo_node.caller import Caller
from hippo_node.memory.read import attribution
from hippo_node.model import check_limit
from hippo_node.providers.reranking import refined_search
from hippo_node.recall import wording
from hippo_node.recall.budget import tokens
from hippo_node.recall.context import ContextOptions, build_context
from hippo_node.recall.lessons import line_of
from hippo_node.recall.ranking import Found
from hippo_node.recall.recall import USUAL_LIMIT, as_listing, check_query
from hippo_node.recall.search import Filters
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc, timestamp
from hippo_node.server.rpc.work import viewpoint_of, work_message
from hippo_proto.limits import MAX_MESSAGE_BYTES
from hippo_proto.v1 import capture_pb2
from hippo_proto.v1 import node_pb2 as pb

_RULES_BYTES = MAX_MESSAGE_BYTES // 3  # the reply holds each rule twice


@rpc("Recall", "retrieves")
def recall(node: Node, caller: Caller, request: pb.RecallRequest) -> pb.Recollection:
    budget = check_limit(request.budget if request.HasField("budget") else 4000, "budget")
    limit = check_limit(request.limit if request.HasField("limit") else USUAL_LIMIT)
    filters = Filters(
        scope=request.scope,
        layer=request.layer or None,
        archived=request.archived,
        superseded=request.superseded,
        as_of=request.as_of.ToDatetime(UTC) if request.HasField("as_of") else None,
        prefer_scope=request.prefer_scope,
        unadopted=True,
        cross_project=True,
    )
    ranked = refined_search(node.stores, node.retriever, caller, filters, check_query(request.query), limit)
    shown, text = as_listing(caller, ranked.found, budget, at_least=request.min_results, why=request.why)
    reinforce = request.reinforce or not request.HasField("reinforce")
    node.retriever.record(caller, shown, reinforce=reinforce and filters.as_of is None)
    return pb.Recollection(
        query=request.query,
        budget=budget,
        total=len(shown),
        results=map(_hit, shown),
        mode="hybrid" if node.model.ready else "keyword",
        candidates=ranked.candidates,
        text=text,
    )


@rpc("Context", "retrieves")
def context(node: Node, caller: Caller, request: pb.ContextRequest) -> pb.Briefing:
    usual = ContextOptions()
    options = ContextOptions(
        query=request.query,
        auto=request.auto,
        rules_only=request.pinned_only,
        budget=request.budget if request.HasField("budget") else usual.budget,
        limit=request.limit if request.HasField("limit") else usual.limit,
        framing=request.framing if request.HasField("framing") else usual.framing,
        lessons=request.auto and not request.pinned_only and not request.HasField("limit"),
        recent=request.include_recent,
    )
    filters = Filters(request.scope, prefer_scope=request.prefer_scope, cross_project=request.cross_project)
    with node.retriever.open(caller, filters) as stores:
        built = build_context(stores, viewpoint_of(node, caller), caller, options)
    reinforce = request.reinforce or not request.HasField("reinforce")
    node.retriever.record(caller, built.shown, reinforce=reinforce and not request.pinned_only)
    return pb.Briefing(
        query=built.query or "*",
        memories=map(_hit, [*built.shown, *built.listed]),
        continuity=work_message(built.work),
        tokens=tokens(built.text),
        text=built.text,
    )


@rpc("ListRules", "reads")
def list_rules(node: Node, caller: Caller, request: pb.Empty) -> capture_pb2.RuleList:
    with node.retriever.open(caller) as stores:
        found = {each.memory.id: each for each in stores.rules()}
    newest_first = sorted((each.memory for each in found.values()), key=lambda rule: rule.created, reverse=True)
    ids, text = lessons_section((Line(rule.id, line_of(rule), True, 0) for rule in newest_first), _RULES_BYTES)
    rules = [
        capture_pb2.StandingRule(
            id=rule.memory.id,
            content=hooks.cut(rule.memory.content, _RULES_BYTES // len(ids)),
            origin="global" if rule.pattern else rule.category,
            source=rule.memory.source,
            created=timestamp(rule.memory.created),
        )
        for rule in map(found.__getitem__, ids)
    ]
    return capture_pb2.RuleList(rules=rules, text=text)


def _hit(found: Found) -> pb.Hit:
    memory = found.memory
    return pb.Hit(
        id=memory.id,
        content=memory.content,
        strength=memory.strength,
        tags=memory.tags,
        layer=memory.layer,
        confidence=memory.confidence,
        vouched=memory.vouched,
        state=memory.state,
        pinned=memory.pinned,
        created=timestamp(memory.created),
        source=memory.source,
        kind=memory.kind,
        scope=memory.scope,
        owner=memory.owner,
        artifact_ref=memory.artifact_ref,
        session=memory.session,
        score=found.score,
        tokens=tokens(memory.content),
        origin="project" if found.category == "project" else "global",
        category=found.category,
        author=attribution(found.pattern.shown) if found.pattern else None,
        confirmations=found.confirmations,
        conflicts_with=found.rivals,
        truncated=found.truncated,
        bm25=found.match.keyword if found.match else 0.0,
        cosine=found.match.cosine if found.match else None,
        breakdown=found.breakdown,
        reason=wording.reason(found),
    )
