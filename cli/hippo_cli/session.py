"""What every command that talks to a node needs."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
from google.protobuf.message import Message

from hippo_cli.output import progress, warn
from hippo_client.connection import Connection, whole
from hippo_proto.errors import NotFoundError
from hippo_proto.home import find_home
from hippo_proto.limits import MAX_TEXT_BYTES
from hippo_proto.project import Project, find_project, user_project
from hippo_proto.text import detect

if TYPE_CHECKING:
    from hippo_proto.v1.node_pb2_grpc import NodeStub

M = TypeVar("M", bound=Message)

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
global_option = click.option("--global", "user_wide", is_flag=True, help="Your own notes, which every project reads.")


def node(project: Project | None = None, *, anywhere: bool = False) -> "NodeStub":
    return connect(project, anywhere=anywhere).node


def connect(project: Project | None = None, *, anywhere: bool = False) -> Connection:
    """To the current project's node. With `anywhere`, outside a project it is that of the user's own notes."""
    try:
        project = project or find_project(Path.cwd())
    except NotFoundError:
        if not anywhere:
            raise
        project = user_project(find_home())
    connection = Connection(project, find_home(), warn)
    click.get_current_context().call_on_close(connection.close)
    return connection


def finished(replies: Iterable[M], kind: type[M]) -> M:
    """A streamed reply, with a progress bar while it lasts."""
    with progress() as report:
        return whole(replies, kind, report)


def text_of(words: tuple[str, ...]) -> str:
    """Words as typed, or standard input for `-`. Only enough is read to tell that it is too long."""
    if words != ("-",):
        return " ".join(words)
    return str(detect(sys.stdin.buffer.read(4 * MAX_TEXT_BYTES + 8), "The input"))
