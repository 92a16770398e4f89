"""The RPC that hands out pages of earlier transcripts."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hippo_node.caller import Caller
from hippo_node.importers.host_notes import follow_notes
from hippo_node.learning.catch_up import wording
from hippo_node.learning.catch_up.backlog import Item, count_pages, follow_transcripts
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc
from hippo_proto.v1 import node_pb2 as pb


@rpc("CatchUp", "adds")
def catch_up(node: Node, caller: Caller, request: pb.CatchUpRequest) -> pb.CatchUpPage:
    with node.store.write(caller.now) as tx:
        follow_transcripts(tx, list(map(os.fsdecode, request.transcripts)))
        if request.notes:
            follow_notes(tx, Path(os.fsdecode(request.notes)), is_imported=request.count_only)
    if not node.store.adopted:
        caller.notice("This store came from elsewhere, so no transcript is read for it. See `hippo adopt`.")
    backlog = node.backlog.get()
    with backlog.lock:
        page = backlog.next_page(caller, again=request.again)
        if request.count_only:
            return pb.CatchUpPage(waiting=_waiting([*page.items, *page.rest]))
        backlog.hand_out(caller, page)
    known = wording.fitting(backlog.known(caller, node.stores.all())) if page.items else []
    reply = pb.CatchUpPage(
        known=[pb.ListedMemory(id=memory.id, text=memory.content[: wording.KNOWN_BYTES]) for memory in known],
        waiting=_waiting(page.rest),
        text=wording.page_text(page.items, known, count_pages(page.rest)),
    )
    for item in page.items:
        times, sessions = item.times, len(item.files)
        if item.kind == "prompt":
            reply.prompts.add(text=item.text, day=item.day, times=times, sessions=sessions, typed=item.origin == "user")
        elif item.kind == "failure":
            reply.failures.add(
                error=item.text, command=item.command, then_worked=item.then_worked, times=times, sessions=sessions
            )
        else:
            reply.leads.add(id=item.id, text=item.text)
    return reply


def _waiting(items: Sequence[Item]) -> pb.Waiting:
    kinds = Counter(item.kind for item in items)
    return pb.Waiting(prompts=kinds["prompt"], failures=kinds["failure"], leads=kinds["lead"], pages=count_pages(items))
