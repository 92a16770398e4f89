"""Getting search by meaning ready."""

import click

from hippo_cli.output import count, example, json_option, report
from hippo_cli.session import finished, node
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("hippo import --jsonl notes.jsonl && hippo embed"))
@click.option("--status", is_flag=True, help="Only say how far it has come.")
@json_option
def embed(status: bool, as_json: bool) -> None:
    """Wait until everything can be found by meaning.

    The node does this in the background anyway. It downloads the model if that is missing.
    """
    if status:
        state = node().Status(pb.Empty())
        facts = {"model": state.model, "search": state.search, "unembedded": state.unembedded}
        waiting = count(state.unembedded, "text waits", "texts wait")
        report(as_json, facts, f"Search is {state.search}, with the model {state.model}. {waiting} for a vector.")
        return
    done = finished(node().Embed(pb.Empty()), pb.EmbedReport)
    report(as_json, done, f"Every memory and lesson has its vector ({done.embedded:,} new).")
