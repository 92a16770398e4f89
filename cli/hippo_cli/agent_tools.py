"""The one catalogue of an agent's tools, under hippo-memory's names, for the MCP server and the JavaScript plugins.

A tool's schema comes from its function's signature. Pairing, trust and approval are for a person, so they are not here.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, SkipJsonSchema

from hippo_cli.commands.catch_up import page_request
from hippo_cli.commands.recall import search_with_work
from hippo_cli.output import count
from hippo_cli.session import active_scope, paths_from_top, project_or_notes
from hippo_client.connection import Connection, whole
from hippo_engine.local.project import Project, find_home
from hippo_engine.local.text import excerpt, printable
from hippo_proto.errors import HippoError, InvalidInputError
from hippo_proto.limits import check_encoding
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub

LISTED = 20

Budget = Annotated[int, Field(ge=0, lt=2**62, description="At most this many tokens of text.")]
Scope = Annotated[str | None, Field(description="Only memories with this scope.")]
# Models often give one text where a list is asked for.
Words = Annotated[Sequence[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]
_DECLARED: dict[object, str | None] = {
    **dict.fromkeys((None, "user", "repository")),
    **dict.fromkeys((True, "universal"), "universal"),
    **dict.fromkeys((False, "project"), "local"),
}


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


def hippo_context(
    node: NodeStub, budget: Budget = 1500, scope: Scope = None, framing: SkipJsonSchema[str] = "observe"
) -> str:
    """Get the user's rules, unfinished work and the memories that bear on the current branch and changes."""
    request = pb.ContextRequest(auto=True, budget=budget, scope=scope, prefer_scope=active_scope(), framing=framing)
    return node.Context(request).text or "Nothing relevant is stored."


def hippo_remember(
    node: NodeStub,
    text: Annotated[str, Field(description="One lesson that stands alone, with its cause.")],
    quote: Annotated[str, Field(description="The user's exact words, if they said it. That makes it a rule.")] = "",
    audience: Annotated[
        Literal["project", "repository", "user", "universal"] | None,
        Field(
            description="project: this user, here. repository: everyone who works in this code. user: this user, in "
            "all projects. universal: anyone with these tools; then name no people, hosts, money or incidents."
        ),
    ] = None,
    before: Annotated[Words, Field(description="Stop once before a command that starts so: 'npm install'.")] = (),
    unless: Annotated[Words, Field(description="Not if that command has this text: 'APP_ENV='.")] = (),
    after: Annotated[Words, Field(description="Not if this command has run since the last edit: 'make fmt'.")] = (),
    path: Annotated[Words, Field(description="Tell it at these files, and only there: 'src/api/', '*.css'.")] = (),
    cite: Annotated[Words, Field(description="Code that it depends on, as PATH or PATH:SYMBOL.")] = (),
    replaces: Annotated[str, Field(description="The id of a lesson that it supersedes.")] = "",
    error: Annotated[bool, Field(description="It is the fix for a failure.")] = False,
    universal: bool | None = None,
    pin: bool = False,
    tag: str | None = None,
) -> str:
    """Save a correction, a convention or a trap for later sessions."""
    request = pb.RememberRequest(
        content=text,
        quote=quote,
        user_wide=audience == "user",
        for_repo=audience == "repository",
        declared=_DECLARED[audience or universal],
        before=before,
        unless=unless,
        after=after,
        paths=paths_from_top(path),
        cites=cite,
        replaces=replaces,
        tags=[tag] if tag else [],
        error=error,
        pinned=pin,
        source="mcp",
        scope=active_scope(),
    )
    saved = node.Remember(request)
    return f"Remembered [{saved.id}]{' as a rule' * saved.pinned}{f' in {saved.lesson_file}' * bool(saved.lesson_file)}"


def hippo_catch_up(
    node: NodeStub,
    lessons: Annotated[
        str,
        BeforeValidator(lambda given: given if isinstance(given, str) else json.dumps(given or [])),
        Field(description="Those of the last page, as it says."),
    ] = "",
    again: Annotated[bool, Field(description="Repeat the last page.")] = False,
) -> str:
    """When asked to catch up: get the next page of earlier sessions, to draw lessons from."""
    answers = save_lessons(lessons, project := _project())
    return "\n".join([*answers, whole(node.CatchUp(page_request(project.root, again=again)), pb.CatchUpPage).text])


def save_lessons(text: str, project: Project) -> list[str]:
    """Call `hippo_remember` on each of some JSON objects, and answer for each. One that is refused stops no other.

    Raises InvalidInputError, with nothing saved, if the text is not JSON.
    """
    lessons, end = [], 0
    while start := re.compile(r"[^\s,]").search(text, end):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            line = text.count("\n", 0, start.start()) + 1
            raise InvalidInputError(
                f"Line {line} of the lessons is not JSON. Nothing was saved: send all again."
            ) from None
        lessons += value if isinstance(value, list) else [value]
    answers = []
    for number, lesson in enumerate(lessons, 1):
        try:
            answer = TOOLS["hippo_remember"].call(json.dumps(lesson).encode(), project)
        except HippoError as error:
            answer = f"Not saved. {error}"
        answers.append(f"{number}. {' '.join(answer.split())}")
    return answers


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


@dataclass(frozen=True)
class Tool:
    function: Callable[..., str]
    # Strengthening what is recalled is bookkeeping, like an access time, so it counts as reading.
    effect: Literal["reads", "adds", "erases", "publishes"]
    label: str = ""  # the plugins offer those that have one

    @property
    def name(self) -> str:
        return self.function.__name__

    def connected(self, project: Project | None = None) -> Callable[..., str]:
        """The function without its first argument.

        It finds the project at each call, since `init` may run meanwhile.
        """

        @wraps(self.function)
        def call(**arguments: Any) -> str:
            notices: list[str] = []
            for name, value in arguments.items():
                check_encoding(name, str(value))
            reached = Connection(project or _project(), find_home(), notices.append, for_agent=True, cwd=_folder())
            with closing(reached) as connection:
                return printable("\n".join([self.function(connection.node, **arguments), *notices]))

        whole_signature = signature(self.function)
        call.__signature__ = whole_signature.replace(parameters=list(whole_signature.parameters.values())[1:])  # type: ignore[attr-defined]
        return call

    def definition(self) -> dict[str, Any]:
        """The tool as a plugin registers it."""
        schema = self._arguments().model_json_schema(schema_generator=_PlainSchema)
        return {"name": self.name, "label": self.label, "description": self.function.__doc__, "parameters": schema}

    def call(self, arguments: bytes, project: Project | None = None) -> str:
        """Run it on a JSON object of arguments. Raises InvalidInputError if they do not fit."""
        try:
            given = self._arguments().model_validate_json(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in error.errors())
            raise InvalidInputError(f"{self.name} was called wrongly. {'; '.join(problems)}.") from None
        return self.connected(project)(**dict(given))

    def _arguments(self) -> type[BaseModel]:
        parameters = signature(self.connected()).parameters.values()
        declared: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
        }
        return create_model(self.name, **declared)


class _PlainSchema(GenerateJsonSchema):
    """A schema without titles, defaults and null, which cost tokens and which some model vendors refuse."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {"required": [], **self.generate_inner(schema["schema"])}


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(hippo_recall, "reads", "Recall"),
        Tool(hippo_context, "reads", "Memory context"),
        Tool(hippo_remember, "adds", "Remember"),
        Tool(hippo_outcome, "adds", "Outcome"),
        Tool(hippo_status, "reads", "Memory status"),
        Tool(hippo_peers, "reads"),
        Tool(hippo_conflicts, "reads"),
        Tool(hippo_resolve, "erases"),
        Tool(hippo_catch_up, "adds", "Catch up"),
        Tool(hippo_learn, "adds"),
        Tool(hippo_share, "publishes"),
    )
}


def _project() -> Project:
    return project_or_notes(_folder())


def _folder() -> Path:
    """Return where the session works. Hosts start a user-wide server in any folder, and some say by a variable."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR") or ".")
