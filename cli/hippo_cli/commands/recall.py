"""Retrieval: recall, explain and context."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hippo_cli.arguments import COUNT, TextCommand
from hippo_cli.output import example, json_option, say, say_json, say_note, warn
from hippo_cli.session import active_scope, node, text_of
from hippo_engine.local.clock import parse_time
from hippo_engine.local.project import find_home, user_project
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub
from hippo_proto.wire import plain

F = TypeVar("F", bound=Callable[..., None])

_LIMIT, _RECALL_BUDGET = 10, 4000
_BUDGET = "At most this many tokens (of four characters) of text."
_scope_option = click.option(
    "--scope", "prefer_scope", help="Prefer this scope, and show it even if private. Default: HIPPO_SCOPE."
)
_only_scope_option = click.option("--only-scope", "scope", help="Only memories with this scope.")
_no_reinforce_option = click.option("--no-reinforce", is_flag=True, help="Do not strengthen what is found.")


def _search_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--as-of", metavar="TIME", help="Search what was known at an ISO 8601 time."),
        click.option("--layer", type=click.Choice(["buffer", "episodic", "semantic"]), help="Only this layer."),
        _only_scope_option,
        _scope_option,
        click.option("--include-superseded", "superseded", is_flag=True, help="Search superseded memories too."),
        click.option("--archived", is_flag=True, help="Search the archive too."),
        click.option("--limit", type=COUNT, help=f"At most this many results.  [default: {_LIMIT}]"),
        click.option("--budget", type=COUNT, help=f"{_BUDGET}  [default: {_RECALL_BUDGET}]"),
        click.argument("query", nargs=-1, required=True),
    ):
        command = option(command)
    return command


@click.command(cls=TextCommand, epilog=example('hippo recall "HTTP call hangs" --why'))
@_search_options
@click.option("--why", is_flag=True, help="Show each factor of each rank.")
@click.option("--min-results", type=COUNT, help="Give this many matches whole, even past the budget.")
@click.option("--continuity", is_flag=True, help="Also show where unfinished work stands.")
@click.option("--global", "user_wide", is_flag=True, help="Only your own notes and personal circle, from any folder.")
@_no_reinforce_option
@click.option("--framing", hidden=True, expose_value=False)  # plugins written for hippo-memory pass it
def recall(user_wide: bool, no_reinforce: bool, continuity: bool, as_json: bool, **options: Any) -> None:
    """Search this project, your own notes and shared lessons."""
    request = _request(reinforce=not no_reinforce, **options)
    if options["limit"] is None and request.min_results > _LIMIT:
        request.limit = request.min_results
    stub = node(user_project(find_home()) if user_wide else None)
    found, work = search_with_work(stub, request) if continuity else (stub.Recall(request), None)
    if as_json:
        from hippo_cli.hippo_memory.keys import recall_json

        say_json(recall_json(found, work, why=request.why))
        return
    if work and work.text:
        say(work.text.removesuffix("\n"))
    _print(found)


@click.command(cls=TextCommand, epilog=example('hippo explain "flaky test"'))
@_search_options
def explain(as_json: bool, **options: Any) -> None:
    """Show why each result has its rank, and strengthen nothing."""
    found = node().Recall(_request(reinforce=False, why=True, **options))
    if not as_json:
        _print(found)
        return
    results = [{"rank": rank, **plain(hit)} for rank, hit in enumerate(found.results, 1)]
    summary = {"query": found.query, "mode": found.mode, "candidates": found.candidates, "returned": found.total}
    say_json(summary | {"results": results})


@click.command(cls=TextCommand, epilog=example("hippo context --auto --budget 1500"))
@click.argument("query", nargs=-1)
@click.option("--auto", is_flag=True, help="Take the task from the branch, the diff and recent commits.")
@click.option("--budget", type=COUNT, help=f"{_BUDGET}  [default: 1500]")
@click.option("--limit", type=COUNT, help="At most this many memories.  [default: 20]")
@click.option(
    "--framing",
    type=click.Choice(["observe", "suggest", "assert"]),
    help="Date what is not verified (the default), word it all as something to check, or state it bare.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "json", "additional-context"]),
    help="The last is the JSON of a Claude Code hook.  [default: markdown]",
)
@click.option("--pinned-only", is_flag=True, help="Only the rules.")
@click.option("--include-recent", type=COUNT, metavar="N", help="Also the N newest memories, relevant or not.")
@click.option("--cross-project", is_flag=True, help="Also other projects' lessons that do not fit this one's stack.")
@_scope_option
@_only_scope_option
@_no_reinforce_option
@json_option
def context(query: tuple[str, ...], form: str | None, no_reinforce: bool, as_json: bool, **options: Any) -> None:
    """Print what an agent should know now, or nothing."""
    options["prefer_scope"] = active_scope(options["prefer_scope"])
    request = pb.ContextRequest(query=text_of(query), reinforce=not no_reinforce, **options)
    briefing = node(anywhere=request.pinned_only).Context(request)
    if as_json or (form == "json" and briefing.text):
        from hippo_cli.hippo_memory.keys import context_json

        say_json(context_json(briefing))
    elif form == "additional-context" and briefing.text:
        say_json({"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": briefing.text}})
    elif briefing.text:
        say(briefing.text.rstrip("\n"))


def search_with_work(stub: NodeStub, request: pb.RecallRequest) -> tuple[pb.Recollection, pb.Briefing]:
    """Search, and fetch unfinished work too. Unfinished work may take a third of the budget."""
    budget = request.budget if request.HasField("budget") else _RECALL_BUDGET
    work = stub.Context(pb.ContextRequest(limit=0, budget=budget // 3, reinforce=False))
    request.budget = budget - work.tokens
    found = stub.Recall(request)
    found.budget = budget
    return found, work


def _request(query: tuple[str, ...], as_of: str | None, prefer_scope: str | None, **options: Any) -> pb.RecallRequest:
    request = pb.RecallRequest(query=text_of(query), prefer_scope=active_scope(prefer_scope), **options)
    if as_of is not None:
        request.as_of.FromDatetime(parse_time(as_of, "--as-of"))
    return request


def _print(found: pb.Recollection) -> None:
    if not found.results:
        warn("No memories found.")
    for line in found.text.splitlines():
        if line.startswith("    "):
            say_note(line.removeprefix("    "))
        else:
            say(line)
