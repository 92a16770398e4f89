"""Retrieval: recall, explain and context."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hippo_cli.output import example, json_option, say, say_json, warn
from hippo_cli.session import COUNT, node, text_of
from hippo_proto.clock import parse_time
from hippo_proto.mapping import plain
from hippo_proto.v1 import node_pb2 as pb

F = TypeVar("F", bound=Callable[..., None])

_BUDGET = "At most this many tokens (of four characters) of text."
_scope_option = click.option("--scope", help="Only memories with this scope.")
_no_reinforce_option = click.option("--no-reinforce", is_flag=True, help="Do not strengthen what is found.")


def _search_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--as-of", metavar="TIME", help="Search what was known at an ISO 8601 time."),
        click.option("--layer", type=click.Choice(["buffer", "episodic", "semantic"]), help="Only this layer."),
        _scope_option,
        click.option("--include-superseded", "superseded", is_flag=True, help="Search superseded memories too."),
        click.option("--archived", is_flag=True, help="Search the archive too."),
        click.option("--limit", type=COUNT, help="At most this many results.  [default: 10]"),
        click.option("--budget", type=COUNT, help=f"{_BUDGET}  [default: 4000]"),
        click.argument("query", nargs=-1, required=True),
    ):
        command = option(command)
    return command


@click.command(epilog=example('hippo recall "HTTP call hangs" --why'))
@_search_options
@click.option("--why", is_flag=True, help="Show each factor of each rank.")
@_no_reinforce_option
@click.option("--framing", hidden=True, expose_value=False)  # plugins written for hippo-memory pass it
def recall(no_reinforce: bool, as_json: bool, **options: Any) -> None:
    """Search this project, your own notes and shared lessons."""
    found = _search(reinforce=not no_reinforce, **options)
    if as_json:
        say_json({key: value for key, value in plain(found).items() if key != "text"})
    else:
        _print(found)


@click.command(epilog=example('hippo explain "flaky test"'))
@_search_options
def explain(as_json: bool, **options: Any) -> None:
    """Show why each result has its rank, and strengthen nothing."""
    found = _search(reinforce=False, why=True, **options)
    if not as_json:
        _print(found)
        return
    results = [{"rank": rank, **plain(hit)} for rank, hit in enumerate(found.results, 1)]
    summary = {"query": found.query, "mode": found.mode, "candidates": found.candidates, "returned": found.total}
    say_json(summary | {"results": results})


@click.command(epilog=example("hippo context --auto --budget 1500"))
@click.argument("query", nargs=-1)
@click.option("--auto", is_flag=True, help="Take the task from the branch, the diff and recent commits.")
@click.option("--budget", type=COUNT, help=f"{_BUDGET}  [default: 1500]")
@click.option("--limit", type=COUNT, help="At most this many memories.  [default: 20]")
@click.option(
    "--framing",
    type=click.Choice(["observe", "suggest", "assert"]),
    help="Date what is not verified (the default), word it all as something to check, or state it bare.",
)
@click.option("--format", "form", type=click.Choice(["markdown", "json", "additional-context"]), default="markdown")
@click.option("--pinned-only", is_flag=True, help="Only the rules.")
@_scope_option
@_no_reinforce_option
@json_option
def context(query: tuple[str, ...], form: str, no_reinforce: bool, as_json: bool, **options: Any) -> None:
    """Print what an agent should know now, or nothing."""
    request = pb.ContextRequest(query=text_of(query), reinforce=not no_reinforce, **options)
    briefing = node(anywhere=request.pinned_only).Context(request)
    if as_json or (form == "json" and briefing.text):
        say_json(_context_json(briefing))
    elif form == "additional-context" and briefing.text:
        say_json({"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": briefing.text}})
    elif briefing.text:
        say(briefing.text.rstrip("\n"))


def _search(query: tuple[str, ...], as_of: str | None, **options: Any) -> pb.Recollection:
    request = pb.RecallRequest(query=text_of(query), **options)
    if as_of is not None:
        request.as_of.FromDatetime(parse_time(as_of, "--as-of"))
    return node().Recall(request)


def _print(found: pb.Recollection) -> None:
    if not found.results:
        warn("No memories found.")
    for line in found.text.splitlines():
        say(line, dim=line.startswith("    "))


def _context_json(briefing: pb.Briefing) -> dict[str, Any]:
    from hippo_cli.commands.continuity import handoff_json

    work = plain(briefing.continuity)
    return {
        "query": briefing.query,
        "activeSnapshot": work["snapshot"],
        "sessionHandoff": handoff_json(briefing.continuity),
        "recentSessionEvents": work["events"],
        "memories": [plain(hit) | {"global": hit.origin == "global"} for hit in briefing.memories],
        "tokens": briefing.tokens,
    }
