"""The repository's lessons."""

import os
import sys
from pathlib import Path

import click

from hippo_cli.arguments import ID
from hippo_cli.output import confirm, count, example, is_interactive, json_option, report, say, say_json, say_row
from hippo_cli.session import finished, node, project_here
from hippo_engine.local.clock import current_time
from hippo_engine.local.places import folders_to_top
from hippo_engine.local.project import find_project
from hippo_engine.local.text import printable
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import node_pb2 as pb


@click.group(epilog=example("hippo repo init", 'hippo remember "Use pnpm here" --repo --before "npm install"'))
def repo() -> None:
    """Keep lessons in .lessons/, which git carries to every clone."""


@repo.command(epilog=example("hippo repo init", "hippo repo init packages/api"))
@click.argument("package", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
def init(package: Path | None, as_json: bool) -> None:
    """Create .lessons/, at the top of the project or in one PACKAGE of it.

    From then on, a lesson that is saved with --repo becomes a file there, for you to review and commit.
    """
    stub = node()
    made = finished(stub.RepoInit(pb.RepoPath(path=_from_top(package) if package else "")), pb.RepoFolder)
    if as_json:
        say_json(made)
        return
    say(f"{'Created' if made.created else 'Found'} {made.folder}/. Commit it. Each teammate then runs `hippo init`.")
    if made.waiting:
        say(f"\nSaved with --repo so far, and in this clone only: {count(len(made.waiting), 'lesson')}.")
        for memory in made.waiting:
            say_row(memory.id, memory.content)
        ids = [memory.id for memory in made.waiting]
        if is_interactive() and confirm("Write them there? The repository may be public."):
            say(_written(finished(stub.RepoAdd(pb.RepoAddRequest(ids=ids)), pb.MemoryList)))
        else:
            say(f"To write them there: hippo repo add {' '.join(ids)}", dim=True)


@repo.command(epilog=example("hippo repo add mem_1a2b3c"))
@click.argument("ids", metavar="ID...", nargs=-1, required=True, type=ID)
@json_option
def add(ids: tuple[str, ...], as_json: bool) -> None:
    """Move memories to .lessons/. Read them first: the repository may be public."""
    added = finished(node().RepoAdd(pb.RepoAddRequest(ids=ids)), pb.MemoryList)
    report(as_json, added, _written(added))


@repo.command(epilog=example("hippo repo approve .lessons/reset-the-database.md"))
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def approve(file: Path, as_json: bool) -> None:
    """Let a lesson that was skipped as risky reach your agents, until its file changes."""
    lesson = node().RepoApprove(pb.RepoPath(path=_from_top(file)))
    report(as_json, lesson, f"Approved {lesson.lesson_file}:\n{lesson.content}")


@repo.command(epilog=example("hippo repo check"))
@json_option
def check(as_json: bool) -> None:
    """Exit with 1 if a lesson file cannot be read, holds a secret or cites code that is gone.

    It is for CI and pre-commit hooks, and needs no store, node or model.
    """
    from hippo_node.sharing.repo.check import check_lessons

    start = project.checkout if (project := project_here()) else Path.cwd()
    top = start.joinpath(*folders_to_top(str(start))[-1:]).resolve()
    index = os.environ.get("GIT_INDEX_FILE")  # `git commit -a` stages into one of its own
    found = check_lessons(top, current_time(), top / index if index else None)
    if as_json:
        say_json(vars(found))
    else:
        for label, problems in (("warning", found.warnings), ("error", found.errors)):
            for path, why in problems.items():
                say(printable(f"{path}: {label}: {why}"))
        say(f"Checked {count(found.files, 'lesson')}: {count(len(found.errors), 'error')}.")
    if found.errors:
        sys.exit(1)


def _written(added: pb.MemoryList) -> str:
    return "\n".join(f"{memory.id} is in {memory.lesson_file}" for memory in added.memories)


def _from_top(path: Path) -> str:
    top, full = find_project(Path.cwd()).checkout, Path(os.path.normpath(Path.cwd() / path))
    if not full.is_relative_to(top):
        raise InvalidInputError(f"{path} is outside the project. Give a path inside {top}.")
    return full.relative_to(top).as_posix()
