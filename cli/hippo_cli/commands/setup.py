"""Making a folder a project, and getting its search ready."""

from pathlib import Path

import click

from hippo_cli.output import count, example, json_option, say, say_json, warn
from hippo_cli.session import finished, node
from hippo_proto.errors import UnavailableError
from hippo_proto.home import find_home
from hippo_proto.project import create_project, user_project
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("cd my-project && hippo init"))
@click.option("--no-learn", is_flag=True, help="Do not learn from the last 30 days of git history.")
@click.option("--global", "user_wide", is_flag=True, help="Set up only your own cross-project notes.")
# Scripts pass these to keep init from touching anything outside the project, which it does not.
@click.option("--no-hooks", is_flag=True, hidden=True, expose_value=False)
@click.option("--no-schedule", is_flag=True, hidden=True, expose_value=False)
@json_option
def init(no_learn: bool, user_wide: bool, as_json: bool) -> None:
    """Give this folder a memory, in .hippo/.

    The first time on a machine, this downloads the search model (23 MB) from Hugging Face.
    """
    project, is_new = (user_project(find_home()), False) if user_wide else create_project(Path.cwd(), find_home())
    stub = node(project)
    stub.Status(pb.Empty())  # a store that cannot be opened fails here, and is no mere warning
    lessons = 0
    if not no_learn and not user_wide:
        lessons = len(finished(stub.Learn(pb.LearnRequest()), pb.LearnReport).lessons)
    try:
        finished(stub.Embed(pb.Empty()), pb.EmbedReport)
    except UnavailableError as error:
        warn(str(error))
    if as_json:
        say_json({"project": project.name, "store": str(project.store), "created": is_new, "learned": lessons})
        return
    say(f"{'Created' if is_new else 'Found'} the store of {project.name} in {project.store}")
    if lessons:
        say(f"Learned {count(lessons, 'lesson')} from git.")
    say('Next: hippo remember "what you learned", then hippo recall "a question"', dim=True)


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
