"""Getting search by meaning ready."""

import click

from hippo_cli.output import example, json_option, say, say_json
from hippo_cli.session import finished, node
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("hippo import --jsonl notes.jsonl && hippo embed"))
@json_option
def embed(as_json: bool) -> None:
    """Wait until everything can be found by meaning.

    The node does this in the background anyway. It downloads the model if that is missing.
    """
    report = finished(node().Embed(pb.Empty()), pb.EmbedReport)
    if as_json:
        say_json(report)
    else:
        say(f"Every memory and lesson has its vector ({report.embedded:,} new).")
