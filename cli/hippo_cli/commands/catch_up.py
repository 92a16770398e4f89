"""Going through a project's earlier transcripts."""

import sys
from pathlib import Path

import click

from hippo_cli.output import example, json_option, say, say_json
from hippo_cli.session import finished, node, text_of
from hippo_engine.local.project import find_project
from hippo_hosts import all_hosts, claude_code
from hippo_proto.v1 import node_pb2 as pb


@click.command(
    "catch-up",
    epilog=example("hippo catch-up", """echo '{"text": "Use pnpm, not npm."}' | hippo catch-up --save"""),
)
@click.option("--save", is_flag=True, help="First save the lessons on stdin, a JSON object a line.")
@click.option("--again", is_flag=True, help="Give the last page once more.")
@json_option
def catch_up(save: bool, again: bool, as_json: bool) -> None:
    """Give an agent the next page of earlier prompts and failures, to draw lessons from.

    Each page is given once, so tell your agent to run this.
    """
    project, answers = find_project(Path.cwd()), list[str]()
    if save:
        if sys.stdin.isatty():
            raise click.UsageError("--save reads the lessons from stdin. Pipe them in.")
        from hippo_cli.agent_tools import save_lessons  # slow to import

        answers = save_lessons(text_of(("-",)), project)
    page = finished(node(project).CatchUp(page_request(project.root, again=again)), pb.CatchUpPage)
    page.text = "\n".join([*answers, page.text])
    if as_json:
        say_json(page)
    else:
        say(page.text)


def page_request(root: Path, *, again: bool = False, count_only: bool = False) -> pb.CatchUpRequest:
    """A request that tells the node where the hosts keep their files, by this process's environment."""
    notes = claude_code.HOST.notes_folder(root)
    return pb.CatchUpRequest(
        transcripts=[pattern for host in all_hosts() if (pattern := host.transcript_glob())],
        notes=bytes(notes) if notes else b"",
        again=again,
        count_only=count_only,
    )
