"""The MCP server's tools, under hippo-memory's names. Pairing, trust and approval are for a person, so not here."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from hippo_cli.commands.recall import search_with_work
from hippo_cli.hippo_memory import nearest
from hippo_cli.hippo_memory.framing import unframe_stdin
from hippo_cli.output import count
from hippo_cli.session import active_scope, project_or_notes
from hippo_client.connection import Connection, whole
from hippo_proto import __version__
from hippo_proto.errors import HippoError
from hippo_proto.home import find_home
from hippo_proto.limits import check_encoding
from hippo_proto.project import Project
from hippo_proto.text import excerpt, printable
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub

INSTRUCTIONS = (
    "Memory that lasts between sessions and is shared between projects. Call hippo_context when you start a task, and "
    "hippo_recall before you debug an error. Call hippo_remember when you learn something that the code does not show, "
    "above all the cause and the fix of a mistake. Call hippo_outcome once you know whether what you recalled helped."
)
LISTED = 20

Budget = Annotated[int, Field(ge=0, lt=2**62, description="At most this many tokens of text.")]
Scope = Annotated[str | None, Field(description="Only memories with this scope.")]
Tool = Callable[..., str]

# Strengthening what is recalled is bookkeeping, like an access time, so it counts as reading.
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_ERASES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_PUBLISHES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)


def hippo_recall(
    node: NodeStub,
    query: Annotated[str, Field(description="A question, some keywords or an error message.")],
    budget: Budget = 4000,
    scope: Scope = None,
    include_continuity: Annotated[bool, Field(description="Also show where unfinished work stands.")] = False,
) -> str:
    """Search this project's memories, the user's notes and the lessons that other projects have shared."""
    request = pb.RecallRequest(query=query, budget=budget, scope=scope, prefer_scope=active_scope())
    found, work = search_with_work(node, request) if include_continuity else (node.Recall(request), pb.Briefing())
    return work.text + (found.text or "No memories found.")


def hippo_context(node: NodeStub, budget: Budget = 1500, scope: Scope = None) -> str:
    """Get the user's rules, unfinished work and the memories that bear on the current branch and changes."""
    request = pb.ContextRequest(auto=True, budget=budget, scope=scope, prefer_scope=active_scope())
    return node.Context(request).text or "Nothing relevant is stored."


def hippo_remember(
    node: NodeStub,
    text: Annotated[str, Field(description="One lesson or fact that stands alone. For a mistake: cause and fix.")],
    universal: Annotated[
        bool | None,
        Field(
            description="Always say. true: it would help in an unrelated project with the same tools. "
            "false: it holds only here. A universal lesson must not mention people, customers, private names, money, "
            "dates, incidents or anything about 'us'."
        ),
    ] = None,
    error: Annotated[bool, Field(description="It records a mistake, and should fade more slowly.")] = False,
    pin: Annotated[bool, Field(description="It is a lasting rule that the user gave.")] = False,
    tag: Annotated[str | None, Field(description="One label to file it under.")] = None,
) -> str:
    """Store a lesson or a fact for later sessions. Secrets are taken out. A universal lesson may be shared."""
    declared = None if universal is None else "universal" if universal else "local"
    request = pb.RememberRequest(
        content=text,
        tags=[tag] if tag else [],
        error=error,
        pinned=pin,
        declared=declared,
        source="mcp",
        scope=active_scope(),
    )
    return f"Remembered [{node.Remember(request).id}]"


def hippo_outcome(
    node: NodeStub,
    good: Annotated[bool, Field(description="true if they helped, false if they misled.")],
    ids: Annotated[list[str] | None, Field(description="Default: all that the last recall returned.")] = None,
) -> str:
    """Say whether recalled memories helped. That changes how fast they fade, and tells a shared lesson's author."""
    changed = node.Outcome(pb.OutcomeRequest(good=good, ids=ids)).ids
    return f"Recorded a {'good' if good else 'bad'} outcome for {count(len(changed), 'memory')}."


def hippo_status(node: NodeStub) -> str:
    """Count what is stored, and what waits for the user."""
    state = node.Status(pb.Empty())
    lines = [
        f"Project {state.project}: {state.memories} active, {state.pinned} pinned, {state.archived} archived.",
        f"Shared lessons in reach: {state.global_lessons}. Search: {state.search}.",
        f"Open conflicts: {state.open_conflicts}.",
        f"Waiting for the user's `hippo review`: {state.review_outgoing + state.review_incoming}.",
    ]
    return "\n".join([*lines, *state.problems])


def hippo_peers(node: NodeStub) -> str:
    """List the circles that this project shares with, and how syncing with each peer goes."""
    state = node.Status(pb.Empty())
    lines = [f"Circles: {', '.join(state.circles) or 'none'}. Shared from this project: {state.shared}."]
    for peer in state.peers[:LISTED]:
        synced = f"synced {peer.last_success.ToDatetime():%Y-%m-%d}" if peer.HasField("last_success") else "not synced"
        lines.append(f"- {excerpt(peer.name)!r} in {peer.circle}: {synced}")
    return "\n".join(lines)


def hippo_conflicts(node: NodeStub) -> str:
    """List the pairs of memories that cannot both hold."""
    found = whole(node.ListConflicts(pb.ConflictsRequest()), pb.ConflictList).conflicts
    listed = (
        f"Conflict {c.id}: {c.reason}\n  {c.memory_a_id}: {c.memory_a}\n  {c.memory_b_id}: {c.memory_b}"
        for c in found[:LISTED]
    )
    return "\n".join([f"{count(len(found), 'open conflict')}.", *listed])


def hippo_resolve(
    node: NodeStub,
    conflict_id: Annotated[int, Field(ge=0, lt=2**62, description="From hippo_conflicts.")],
    keep: Annotated[str, Field(description="The id of the memory that holds.")],
    forget: Annotated[bool, Field(description="Erase the other for good, and not only supersede it.")] = False,
    rejectLoser: Annotated[bool, Field(description="The same as forget.")] = False,
) -> str:
    """Settle a conflict between two memories."""
    forget = forget or rejectLoser
    done = node.Resolve(pb.ResolveRequest(conflict=conflict_id, keep=keep, forget=forget))
    return f"Kept {done.kept[0]}, and {'forgot' if forget else 'superseded'} {(done.forgotten or done.superseded)[0]}."


def hippo_learn(
    node: NodeStub, days: Annotated[float | None, Field(description="How far back. Default: what is new.")] = None
) -> str:
    """Take lessons from the fix commits in this repository's history."""
    report = whole(node.Learn(pb.LearnRequest(days=days)), pb.LearnReport)
    return f"Learned {count(len(report.lessons), 'lesson')} from {count(report.commits, 'new commit')}."


def hippo_share(
    node: NodeStub,
    id: Annotated[str, Field(description="The memory's id.")],
    force: Annotated[bool, Field(description="Ignore a low transfer score. The privacy gate still applies.")] = False,
) -> str:
    """Share a memory with the user's other projects and circles."""
    found = node.Share(pb.ShareRequest(id=id, force=force))
    if found.circles:
        return f"Shared {found.id} with {', '.join(found.circles)}."
    return f"{found.id} was not sent: {'; '.join(found.reasons)}."


TOOLS: dict[Tool, ToolAnnotations] = {
    hippo_recall: _READS,
    hippo_context: _READS,
    hippo_remember: _ADDS,
    hippo_outcome: _ADDS,
    hippo_status: _READS,
    hippo_peers: _READS,
    hippo_conflicts: _READS,
    hippo_resolve: _ERASES,
    hippo_learn: _ADDS,
    hippo_share: _PUBLISHES,
}


class _Server(MCPServer[Any]):
    async def run_stdio_async(self) -> None:
        unframe_stdin()
        await super().run_stdio_async()

    async def call_tool(self, name: str, *args: Any, **kwargs: Any) -> Any:
        if name in nearest.TOOLS:
            raise ToolError(nearest.missing(name, nearest.TOOLS[name]))
        return await super().call_tool(name, *args, **kwargs)


def build_server() -> MCPServer[Any]:
    server = _Server("hippo-mesh", instructions=INSTRUCTIONS, version=__version__, log_level="ERROR")
    for tool, annotations in TOOLS.items():
        server.add_tool(_connected(tool), annotations=annotations, structured_output=False)
    return server


def _project() -> Project:
    """Hosts start a user-wide server in any folder, and some say by a variable where the project is."""
    return project_or_notes(Path(os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR") or "."))


def _connected(tool: Tool) -> Tool:
    """Supply the first argument. The project is looked up at each call, since `hippo init` may have run meanwhile."""

    @wraps(tool)
    def call(**arguments: Any) -> str:
        notices: list[str] = []
        try:
            for name, value in arguments.items():
                check_encoding(name, str(value))
            with closing(Connection(_project(), find_home(), notices.append, for_agent=True)) as connection:
                return printable("\n".join([tool(connection.node, **arguments), *notices]))
        except HippoError as error:
            raise ToolError(printable(str(error))) from error

    whole_signature = signature(tool)
    call.__signature__ = whole_signature.replace(parameters=list(whole_signature.parameters.values())[1:])  # type: ignore[attr-defined]
    return call
