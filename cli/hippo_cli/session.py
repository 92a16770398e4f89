"""What commands share: their project, the way to its node, and the text that they are given."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import click
from google.protobuf.message import Message

from hippo_cli.output import progress, warn
from hippo_client import launcher
from hippo_client.connection import Connection, whole
from hippo_engine.local.address import address_of
from hippo_engine.local.project import Project, find_home, find_project, has_user_project, user_project
from hippo_engine.local.text import decode
from hippo_proto.errors import NotFoundError
from hippo_proto.limits import MAX_TEXT_BYTES
from hippo_proto.v1.node_pb2_grpc import NodeStub

logging.getLogger("bs4").addHandler(logging.NullHandler())  # a library's warnings are not for the terminal

M = TypeVar("M", bound=Message)

_SCOPE_VARIABLES = ("HIPPO_SCOPE", "GSTACK_SKILL", "OPENCLAW_SKILL")

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
global_option = click.option("--global", "user_wide", is_flag=True, help="Your own notes, which every project reads.")


def project_here() -> Project | None:
    try:
        return find_project(Path.cwd())
    except NotFoundError:
        return None


def project_or_notes(folder: Path = Path()) -> Project:
    """Find the project, or outside any, the user's own notes if there are some.

    Not in a repository that has no store, whose facts would then reach every project.
    """
    try:
        return find_project(folder)
    except NotFoundError:
        upward = (folder.resolve(), *folder.resolve().parents)
        if any((above / ".git").exists() for above in upward) or not has_user_project(find_home()):
            raise
        return user_project(find_home())


def node(project: Project | None = None, *, anywhere: bool = False) -> NodeStub:
    return connect(project, anywhere=anywhere).node


def connect(project: Project | None = None, *, anywhere: bool = False) -> Connection:
    """Connect to the current project's node. With `anywhere`, outside a project it is that of the user's own notes."""
    if project is None and not anywhere and _is_at_home() and not project_here():
        warn("This folder is no project, so your own notes are used. Every project reads them.")
        anywhere = True
    if project is None:
        project = (project_here() or user_project(find_home())) if anywhere else find_project(Path.cwd())
    connection = Connection(project, find_home(), warn, cwd=Path.cwd())
    click.get_current_context().call_on_close(connection.close)
    return connection


def _is_at_home() -> bool:
    """Whether this is where plugins go for the user's own notes: the home folder, or HIPPO_HOME."""
    return Path.cwd() in (Path.home().resolve(), find_home().parent)


@contextmanager
def visit(project: Project) -> Iterator[NodeStub]:
    """Connect to one of many projects, and afterwards stop its node unless it was running before."""
    address = address_of(project, find_home())
    was_running = address.is_claimed()
    try:
        with closing(Connection(project, find_home(), warn)) as connection:
            yield connection.node
    finally:
        if not was_running:
            launcher.stop(address)


def finished(replies: Iterable[M], kind: type[M]) -> M:
    """A streamed reply, with a progress bar while it lasts."""
    with progress() as show:
        return whole(replies, kind, show)


def text_of(words: tuple[str, ...]) -> str:
    """Return the words as typed, or standard input for `-`. Only enough is read to tell that it is too long."""
    if words != ("-",):
        return " ".join(words)
    return decode(sys.stdin.buffer.read(4 * MAX_TEXT_BYTES + 8)).text


def paths_from_top(globs: Iterable[str]) -> list[str]:
    """Name paths from the top of the project, where they were given in full or from the current folder."""
    if not (globs := list(globs)) or not (project := project_here()):
        return globs
    named = []
    for glob in globs:
        full = Path(os.path.normpath(Path.cwd() / glob))
        is_relative_to_here = glob.startswith(".") and glob.partition("/")[0] in (".", "..")
        fixed = glob.partition("*")[0].rpartition("/")[0] if "*" in glob else glob
        is_here = is_relative_to_here or ((Path.cwd() / fixed).exists() and not (project.checkout / fixed).exists())
        if (is_here or Path(glob).is_absolute()) and full.is_relative_to(project.checkout):
            relative = full.relative_to(project.checkout).as_posix()
            named.append("**" if relative == "." else f"/{relative}")
        else:
            named.append(glob)
    return named


def active_scope(given: str | None = None) -> str | None:
    """Return the scope that applies.

    One of hippo-memory's tenants is a private scope here, so that the other tenants do not see its memories.
    """
    tenant = os.environ.get("HIPPO_TENANT", "").strip()
    if tenant in ("", "default"):
        return given or next(filter(None, (os.environ.get(name, "").strip() for name in _SCOPE_VARIABLES)), None)
    if given:
        raise click.UsageError("HIPPO_TENANT sets the scope. Unset it, or drop --scope.")
    return f"tenant:private:{tenant}"
