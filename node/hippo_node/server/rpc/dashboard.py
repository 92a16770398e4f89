"""RPCs that only the dashboard makes: browsing, editing, undoing a decision and previewing what an agent is told."""

from dataclasses import replace

from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.memory import write
from hippo_node.memory.edit import Edit, edit
from hippo_node.memory.undo import past_decisions
from hippo_node.project.citing import cite_anew, normalised
from hippo_node.providers.reranking import refined_search
from hippo_node.recall import wording
from hippo_node.recall.browsing import PAGE_SIZE, Browser, Choice
from hippo_node.recall.ranking import Found
from hippo_node.recall.recall import USUAL_LIMIT, check_query
from hippo_node.recall.search import MAX_RESULTS
from hippo_node.server.node import Node
from hippo_node.server.rpc.memories import own_memory
from hippo_node.server.rpc.routes import memory_message, rpc
from hippo_node.store.memories import no_such_memory
from hippo_proto.errors import RefusedError
from hippo_proto.limits import check_size
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1 import overview_pb2

ROW_CHARACTERS = 400


@rpc("Browse", "reads")
def browse(node: Node, caller: Caller, request: overview_pb2.BrowseRequest) -> overview_pb2.BrowsePage:
    choice = Choice(request.shelf or "active", request.kind, request.tag, request.sort or "newest", request.page)
    browser, query = Browser(node.stores, node.retriever, caller, choice), request.query.strip()
    if query:
        page = browser.found(
            check_query(query),
            lambda filters: refined_search(node.stores, node.retriever, caller, filters, query, USUAL_LIMIT),
        )
    else:
        page = browser.listed()
    return overview_pb2.BrowsePage(
        rows=map(_row, page.found),
        page=page.number,
        page_size=PAGE_SIZE,
        total=page.total,
        is_cut=bool(query) and page.total == MAX_RESULTS,
        shelves=browser.counts(),
    )


@rpc("Edit", "changes")
def edit_memory(node: Node, caller: Caller, request: overview_pb2.EditRequest) -> pb.Memory:
    store, old = own_memory(node, caller, request.id)
    triggers = {name: tuple(getattr(request, name)) for name in ("before", "unless", "after", "paths")}
    cites = normalised(request.cites, caller.checkout)
    wanted = Edit(request.content, cites=cites, declared=request.declared or None, **triggers)
    target = node.stores.pick(request.user_wide) if request.HasField("user_wide") else store
    if target is not store and old.lesson_key:
        raise RefusedError(f"{old.id} belongs to the repository. For a copy of your own, remember it with --global.")
    with node.repository.editing(caller, old) as filing:
        new = edit(store, caller, old, wanted)
        if target is not store:
            new = write.move(store, target, caller, new)
        if (new.id != old.id or target is not store) and not target.is_user_wide:
            filing.written = cite_anew(target, caller, new.id, [cite for cite in cites if cite not in old.cites])
    return memory_message(filing.written or new)


@rpc("ListUndoable", "reads")
def list_undoable(node: Node, caller: Caller, request: pb.Empty) -> overview_pb2.UndoableList:
    found = overview_pb2.UndoableList()
    for store in node.stores.all():
        with store.read(caller.now) as tx:
            decisions = list(past_decisions(tx))
        for about, outcome, memories in decisions:
            content = " / ".join(excerpt(memory.content, ROW_CHARACTERS) for memory in memories[:2])
            if outcome != "settled":
                found.decisions.add(undo={"id": about}, outcome=outcome, content=content)
            elif store is node.store:  # a conflict's number means something only in its own store
                found.decisions.add(undo={"conflict": int(about)}, outcome=outcome, content=content)
    reader = node.shared.reader(caller.now)
    for outcome, approved in (("hidden", False), ("let in", True)):
        for entry in reader.reviewed(approved=approved):
            found.decisions.add(undo={"id": entry.id}, outcome=outcome, content=excerpt(entry.content, ROW_CHARACTERS))
    return found


@rpc("Undo", "changes")
def undo(node: Node, caller: Caller, request: overview_pb2.UndoRequest) -> pb.Empty:
    from hippo_node.sharing import review  # the gate is slow to import

    if caller.by_agent:
        raise RefusedError("Only a person can undo a decision, since that may share a lesson or let one in.")
    store, about = node.store, str(request.conflict)
    if request.WhichOneof("about") != "conflict":
        if not (found := node.stores.locate(request.id, caller.now)):
            if not node.shared.reader(caller.now).review(request.id, approve=None):
                raise no_such_memory(request.id)
            return pb.Empty()
        store, about = found[0], found[1].id
    with node.repository.undoing(caller):
        made = review.undo(store, caller, node.sharing.outbox(store, caller), about)
    synced = [(peer.circle, peer.last_success) for peer in node.mesh.peers() if peer.last_success]
    if circles := sorted(
        {copy.circle for copy in made for circle, at in synced if circle == copy.circle and at >= copy.at}
    ):
        caller.notice(f"A sync has already taken it to {', '.join(circles)}. The next one erases it there.")
    return pb.Empty()


@rpc("Preview", "reads")
def preview(node: Node, caller: Caller, request: overview_pb2.PreviewRequest) -> overview_pb2.Told:
    check_size("prompt", request.prompt)
    node.changes.write_hook_files(node.store, caller.now, insist=True)  # for a preview of a command or a file
    opening, at_prompt = node.handlers.preview(caller, request.prompt.strip())
    return overview_pb2.Told(opening=opening, at_prompt=at_prompt)


def _row(found: Found) -> overview_pb2.BrowseRow:
    memory = replace(found.memory, content=found.memory.content[:ROW_CHARACTERS])
    row = overview_pb2.BrowseRow(memory=memory_message(memory), category=found.category, disputed=bool(found.rivals))
    if found.match:
        row.MergeFrom(
            overview_pb2.BrowseRow(score=found.score, breakdown=found.breakdown, reason=wording.reason(found))
        )
    return row
