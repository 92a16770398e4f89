"""The one command that sets everything up."""

import os
import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import click

from hippo_cli.commands.catch_up import page_request
from hippo_cli.commands.imports import import_path, summary
from hippo_cli.commands.install import changes_json, new_installer, replace_option, say_changes
from hippo_cli.hippo_memory.moving import import_old_option, should_import
from hippo_cli.install.installer import Installer
from hippo_cli.output import (
    confirm,
    count,
    example,
    from_home,
    is_interactive,
    json_option,
    progress,
    say,
    say_dry_run,
    say_json,
    warn,
)
from hippo_cli.session import dry_run_option, finished, node, project_here, visit
from hippo_engine.git import git
from hippo_engine.local.places import STORE
from hippo_engine.local.project import (
    Project,
    create_project,
    find_home,
    find_project,
    has_user_project,
    ignored_folder,
    user_project,
)
from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_engine.relocation import follow_rename
from hippo_hosts import claude_code, host_named
from hippo_proto.errors import HippoError, NotFoundError, UnavailableError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub

SCAN_DEPTH = 4
_NOT_PROJECTS = ("node_modules", "vendor", "site-packages", "Library")


@dataclass
class Store:
    """What became of one folder."""

    project: str
    store: Path
    created: bool
    learned: int = 0
    imported: int = 0
    waiting_prompts: int = 0  # in earlier transcripts
    waiting_pages: int = 0


@click.command(epilog=example("cd my-project && hippo init", "hippo init --scan ~/code --dry-run"))
@click.option(
    "--scan",
    metavar="[DIR]",
    type=click.Path(path_type=Path),
    is_flag=False,
    flag_value="~",
    help=f"Every git repository up to {SCAN_DEPTH} levels under DIR, or under your home.",
)
@click.option("--no-hooks", is_flag=True, help="Leave coding agents and their instruction files alone.")
@click.option("--no-schedule", is_flag=True, help="Do not schedule the daily run.")
@click.option("--no-learn", is_flag=True, help="Do not learn from git history or Claude Code's memory.")
@click.option("--days", type=float, help="How much git history to learn from.  [default: 30]")
@click.option("--global", "user_wide", is_flag=True, help="Set up only your own cross-project notes.")
@import_old_option
@replace_option
@dry_run_option
@json_option
def init(
    scan: Path | None,
    no_hooks: bool,
    no_schedule: bool,
    no_learn: bool,
    days: float | None,
    user_wide: bool,
    import_old: bool | None,
    replace: bool | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give this folder a memory, and connect your coding agents to it.

    It lists all that it changes, and `hippo uninstall` undoes it. The first time on a machine, it downloads
    the search model (23 MB) from Hugging Face.
    """
    if user_wide and scan:
        raise click.UsageError("Give --global or --scan, not both.")
    installer = new_installer(dry_run, replace)
    learn = None if no_learn else pb.LearnRequest(days=days)
    stores: dict[Path, Store] = {}
    home, had_notes = find_home(), has_user_project(find_home())
    if user_wide:
        stores[home] = _user_store(dry_run)
    elif scan:
        for folder in _repositories_under(scan.expanduser().resolve()):
            try:
                stores[folder] = _project_store(folder, learn, import_old, dry_run, in_passing=True)
            except (HippoError, OSError) as error:
                installer.problems.append(f"{folder}: {error}")
    else:
        folder = _meant_folder(Path.cwd(), may_ask=not dry_run and is_interactive())
        stores[folder] = _project_store(folder, learn, import_old, dry_run)
    if should_import(home.parent, import_old, is_new=not had_notes, dry_run=dry_run, user_wide=True):
        with visit(user_project(home)) as stub:
            _import(stub, home.parent, "hippo", user_wide=True)
    if not user_wide and not dry_run and host_named("openclaw").is_present():
        for folder in stores:  # without one, hippo-memory's plugin would file the project's facts as the user's own
            ignored_folder(folder)
    if stores and not user_wide and not no_hooks:
        installer.connect(list(stores))
    if stores and not user_wide and not no_schedule:
        installer.schedule()
    _report(list(stores.values()), installer, as_json)


def _meant_folder(here: Path, *, may_ask: bool) -> Path:
    """Choose between this folder and its repository's top.

    A subfolder can have a store of its own, as in a monorepo, but more often one just happens to stand in it.
    """
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    if top in (here, Path.home()) or _project_at(here):
        return here
    inside = f"This folder is inside the repository {top}."
    if may_ask:
        return top if confirm(f"{inside} Set up all of that instead?", default=True) else here
    warn(f"{inside} Its memory will be separate.")
    warn("For one memory in the whole repository, run `hippo init` there instead.")
    return here


def _project_store(
    folder: Path, learn: pb.LearnRequest | None, import_old: bool | None, dry_run: bool, *, in_passing: bool = False
) -> Store:
    if dry_run:
        found = _project_at(folder)
        project = found or Project("", folder, folder)
        should_import(project.root / ".hippo", import_old, is_new=found is None, dry_run=True)
        return Store(project.name, project.store, created=found is None)
    follow_rename(folder.resolve())
    project, is_new = create_project(folder, find_home())
    store = Store(project.name, project.store, is_new)
    with visit(project) if in_passing else nullcontext(node(project)) as stub:
        with progress() as show:
            show(f"Opening {project.name}", 0, 0)
            stub.Status(pb.Empty())  # a store that cannot be opened fails here, and is no mere warning
        store.store = project.store  # opening it may have moved it
        if should_import(project.root / ".hippo", import_old, is_new=is_new, dry_run=False):
            store.imported += _import(stub, project.root / ".hippo", "hippo")
        if learn is not None:
            store.learned = len(finished(stub.Learn(learn), pb.LearnReport).lessons)
            if claude_memory := claude_code.HOST.memory_folder(project.root):
                store.imported += _import(stub, claude_memory, "claude")
            waiting = finished(stub.CatchUp(page_request(project.root, count_only=True)), pb.CatchUpPage).waiting
            store.waiting_prompts, store.waiting_pages = waiting.prompts, waiting.pages
        _embed(stub)
    return store


def _user_store(dry_run: bool) -> Store:
    store = Store("user", find_home() / "user" / STORE, not has_user_project(find_home()))
    if not dry_run:
        stub = node(user_project(find_home()))
        stub.Status(pb.Empty())
        _embed(stub)
    return store


def _import(stub: NodeStub, folder: Path, form: str, *, user_wide: bool = False) -> int:
    """A source that cannot be read does not stop the rest of the set-up."""
    try:
        report = import_path(stub, folder, form, user_wide=user_wide)
    except HippoError as error:
        warn(f"{folder} was not imported. {error}")
        return 0
    if report.id or report.failed or form == "hippo":
        warn("\n".join([f"From {folder}: {summary(report)}", *report.errors]))
    return report.imported


def _embed(stub: NodeStub) -> None:
    try:
        finished(stub.Embed(pb.Empty()), pb.EmbedReport)
    except UnavailableError as error:
        warn(str(error))


def _project_at(folder: Path) -> Project | None:
    with suppress(NotFoundError):
        project = find_project(folder)
        return project if project.checkout == folder else None
    return None


def _repositories_under(top: Path) -> list[Path]:
    found = []
    for name, folders, files in os.walk(top):
        is_repository = ".git" in (*folders, *files) and name != str(Path.home())  # a home in git is dotfiles
        if is_repository:
            found.append(Path(name))
        is_end = is_repository or len(Path(name).relative_to(top).parts) == SCAN_DEPTH
        folders[:] = [] if is_end else sorted(f for f in folders if f[0] != "." and f not in _NOT_PROJECTS)
    if not found:
        raise NotFoundError(f"There is no git repository up to {SCAN_DEPTH} levels under {top}. Give another folder.")
    return found


def _about_lessons(here: Path) -> str:
    """Say that the repository's lessons are in use, or in a team's repository that there could be some."""
    project = project_here()
    if project and (project.checkout / LESSONS_FOLDER).is_dir():
        return f"Your agents now get the repository's lessons, from {LESSONS_FOLDER}/."
    authors = set((git(here, "log", "-200", "--format=%aN") or "").splitlines()) if project else set()
    is_a_team = sum(not author.endswith("[bot]") for author in authors) > 1
    return "Several people work here. `hippo repo init` lets lessons reach them all, by git." if is_a_team else ""


def _report(stores: list[Store], installer: Installer, as_json: bool) -> None:
    if as_json:
        rows = [vars(store) | {"store": str(store.store)} for store in stores]
        say_json((rows[0] if len(rows) == 1 else {}) | {"projects": rows} | changes_json(installer))
    else:
        for store in stores:
            verb = "Found" if not store.created else "Would create" if installer.dry_run else "Created"
            say(f"{verb} the store of {store.project} in {from_home(store.store)}")
            if store.learned:
                say(f"Learned {count(store.learned, 'lesson')} from git.")
            if store.waiting_prompts:
                prompts, pages = count(store.waiting_prompts, "prompt"), count(store.waiting_pages, "page")
                say(f'Waiting in earlier sessions: {prompts}, on {pages}. Tell your agent: "Run `hippo catch-up`."')
        if len(stores) == 1 and stores[0].project != "user" and (advice := _about_lessons(Path.cwd())):
            say(advice)
        say_changes(installer)
        if installer.dry_run:
            say_dry_run()
        elif installer.changes:
            say("\nNext: start your agent here and work as usual. `hippo uninstall` undoes all this.", dim=True)
        elif stores:
            say('Next: hippo remember "what you learned", then hippo recall "a question"', dim=True)
    for problem in installer.problems:
        warn(problem)
    if not stores:
        sys.exit(1)
