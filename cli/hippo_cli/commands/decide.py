"""Decisions."""

import click

from hippo_cli.arguments import COUNT, TextCommand
from hippo_cli.output import example, json_option, report, when
from hippo_cli.session import finished, node, text_of
from hippo_engine.local.text import excerpt
from hippo_proto.v1 import node_pb2 as pb


@click.command(
    cls=TextCommand,
    epilog=example(
        'hippo decide "Use PostgreSQL for billing" --context "We need row locks"',
        "hippo decide list",
        "hippo decide get 2",
        "hippo decide close 2",
    ),
)
@click.argument("text", nargs=-1, required=True)
@click.option("--context", help="Why it was decided.")
@click.option("--supersedes", metavar="ID", help="The decision's number, or the memory, that it replaces.")
@click.option("--status", type=click.Choice(["active", "superseded", "closed", "all"]), help="For `list`.")
@click.option("--limit", type=COUNT, help="For `list`: the newest this many.  [default: 100]")
@json_option
def decide(
    text: tuple[str, ...],
    context: str | None,
    supersedes: str | None,
    status: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Record a decision, which has a half-life of 90 days. Or list, get or close decisions."""
    match text:
        case ("list",):
            found = finished(node().ListDecisions(pb.DecisionsRequest(status=status, limit=limit)), pb.DecisionList)
            lines = [f"{_heading(decision)}  {excerpt(decision.content)}" for decision in found.decisions]
            report(as_json, found, "\n".join(lines) or "No decisions.")
        case ("get", number):
            request = pb.DecisionsRequest(id=COUNT(number))
            (decision,) = finished(node().ListDecisions(request), pb.DecisionList).decisions
            report(as_json, decision, f"{_heading(decision)}\n{decision.content}")
        case ("close", number):
            decision = node().CloseDecision(pb.DecisionId(id=COUNT(number)))
            report(as_json, decision, f"Decision {decision.id} is {decision.status}.")
        case ("list" | "get" | "close" as verb, *_):
            expected = "no more words" if verb == "list" else "one decision's number"
            raise click.UsageError(f"`{verb}` takes {expected}. To record a decision that starts so, quote it.")
        case _:
            decision = node().Decide(pb.DecideRequest(text=text_of(text), context=context, supersedes=supersedes))
            report(as_json, decision, f"Remembered [{decision.memory_id}] as decision {decision.id}")


def _heading(decision: pb.Decision) -> str:
    return f"{decision.id}  {decision.status:<10}  {when(decision.created_at)}  {decision.memory_id}"
