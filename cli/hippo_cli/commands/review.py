"""A person's word on the lessons that wait."""

import re
import sys
from typing import Any

import click

from hippo_cli.arguments import COUNT, ID
from hippo_cli.output import example, json_option, report, say, say_json
from hippo_cli.session import finished, node
from hippo_engine.local.text import visible
from hippo_proto.errors import HippoError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub

PAGE = 100

_QUOTED_BY_GATE = re.compile(r'"(.+)" in its ')


@click.group(invoke_without_command=True, epilog=example("hippo review", "hippo review approve mem_3f9a --generalised"))
@click.option("--list", "only_list", is_flag=True, help="Ask nothing, even on a terminal.")
@click.option("--limit", type=COUNT, help=f"The oldest in each direction; 0 for all.  [default: {PAGE}; all in JSON]")
@json_option
@click.pass_context
def review(ctx: click.Context, only_list: bool, limit: int | None, as_json: bool) -> None:
    """Go through the lessons that wait for a person, on their way out or in."""
    if ctx.invoked_subcommand:
        return
    if limit is None:
        limit = 0 if as_json else PAGE
    stub = node(anywhere=True)
    queue = finished(stub.ListReview(pb.ReviewLimit(limit=limit)), pb.ReviewQueue)
    if as_json:
        say_json(queue)
        return
    asks = sys.stdin.isatty() and sys.stdout.isatty() and not only_list
    items, total = [*queue.outgoing, *queue.incoming], queue.outgoing_total + queue.incoming_total
    if total > 1:
        say(f"{total:,} lessons wait: {queue.outgoing_total:,} to go out, {queue.incoming_total:,} to come in.\n")
    for item in items:
        _show(item)
        if asks and not _ask(stub, item):
            return
    if total > len(items):
        say(f"Those were the oldest {len(items):,}. Run it again once they are decided, or raise --limit.")
    if not items:
        say("Nothing waits for review.")
    elif not asks:
        say("Decide with: hippo review approve ID [--generalised | --text TEXT], or hippo review reject ID", dim=True)


@review.command(epilog=example('hippo review approve mem_3f9a --text "Flush the ledger before the nightly job"'))
@click.argument("id", type=ID)
@click.option("--generalised", "--generalized", is_flag=True, help="Send the suggested wording, without the names.")
@click.option("--text", "wording", help="Send this wording. The memory itself stays as it is.")
@json_option
def approve(as_json: bool, **options: Any) -> None:
    """Let a lesson out, private names and all unless you reword it, or let one in."""
    done = node(anywhere=True).Review(pb.ReviewRequest(approve=True, **options))
    report(as_json, done, _outcome(done))


@review.command(epilog=example("hippo review reject g_81c2"))
@click.argument("id", type=ID)
@json_option
def reject(id: str, as_json: bool) -> None:
    """Keep a lesson home, or keep one out of sight."""
    done = node(anywhere=True).Review(pb.ReviewRequest(id=id, approve=False))
    report(as_json, done, _outcome(done))


def _show(item: pb.ReviewItem) -> None:
    say(f"{item.id}  " + (f"from {item.author}" if item.author else f"to {', '.join(item.circles)}"), bold=True)
    offending = [quoted[1] for reason in item.reasons if (quoted := _QUOTED_BY_GATE.match(reason))]
    _quote("|", _marked(item.content, offending))
    _quote("tags:", _marked(", ".join(item.tags), offending))
    _quote("error:", _marked(item.error_signature, offending))
    for reason in item.reasons:
        say(f"  held: {reason}", dim=True)
    _quote("generalised:", item.suggestion)
    say()


def _marked(text: str, words: list[str]) -> str:
    """The text with «marks» around these words. Unlike colour, marks survive a pipe."""
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", r"«\g<0>»", text) if words else text


def _quote(label: str, text: str) -> None:
    """Print someone's text under a label. Every line has the label, so that none of them can pass for ours."""
    for line in visible(text).split("\n") if text else ():
        say(f"  {label} {line}")


def _ask(stub: NodeStub, item: pb.ReviewItem) -> bool:
    """Ask about one item, and say whether the person wants to go on."""
    choices = ["approve", *(["generalised"] if item.suggestion else []), *([] if item.author else ["edit"])]
    choices += ["reject", "skip", "quit"]
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    answers = click.Choice([*(choice[0] for choice in choices), *choices], case_sensitive=False)
    key = click.prompt(question, type=answers, default="s", show_choices=False)[0]
    wording = click.edit(item.suggestion or item.content) if key == "e" else None
    if key == "e" and not wording:
        say("No wording was saved, so it still waits.")
    if key in "agr" or wording:
        request = pb.ReviewRequest(
            id=item.id, approve=key != "r", generalised=key == "g", wording=wording, if_waiting=True
        )
        try:
            say(_outcome(stub.Review(request)))
        except HippoError as error:
            say(str(error))
    say()
    return bool(key != "q")


def _outcome(done: pb.Reviewed) -> str:
    if done.direction == "incoming":
        return f"{done.id} is now {'offered' if done.approved else 'hidden'} on this machine."
    if done.circles:
        return f"Shared {done.id} with {', '.join(done.circles)}. It leaves at the next sync."
    return f"{done.id} will not be sent."
