"""`hippo circle`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo_cli.commands.peering import first_steps
from hippo_cli.commands.peering.machine import this_machine
from hippo_cli.output import confirm, example, is_interactive, json_option, report, say, say_json
from hippo_cli.session import project_here
from hippo_engine.local.agent_shell import require_person
from hippo_proto.errors import NotFoundError

if TYPE_CHECKING:
    from hippo_peer.views import ProjectRef

_remote_option = click.option("--remote", metavar="GLOB", help="Every project whose git origin matches, not this one.")


@click.group(epilog=example("hippo circle create acme", "hippo circle use acme --remote 'github.com/acme/*'"))
def circle() -> None:
    """Make and use circles: a team, or your own machines."""


@circle.command(epilog=example("hippo circle create acme --remote 'github.com/acme/*' --folder ~/Drive/hippo"))
@click.argument("name")
@first_steps.person_option
@click.option("--remote", "remotes", metavar="GLOB", multiple=True, help="Projects whose git origin matches take part.")
@click.option("--folder", metavar="DIR", type=first_steps.PATH, help="Sync through this shared folder.")
@click.option("--address", "addresses", metavar="HOST:PORT", multiple=True, help="Where members reach this machine.")
@json_option
def create(
    name: str,
    person: str | None,
    remotes: tuple[str, ...],
    folder: Path | None,
    addresses: tuple[str, ...],
    as_json: bool,
) -> None:
    """Make a team's circle, which this machine owns. Invites carry its remotes, folder and addresses.

    Without --person it asks for your name, or takes git's where there is no terminal.
    """
    from hippo_peer.circles import joining, settings
    from hippo_peer.circles.cards import own_card, update_card
    from hippo_peer.sync import folder as folders

    require_person("make a circle")
    remotes = tuple(map(settings.checked_glob, remotes))
    if folder:
        folders.require_folder(folder)
    with this_machine() as machine:
        joining.check_new_name(machine.store.circles(), name)
        if person is None:
            person = first_steps.ask_name(machine)
        if person is None:
            person = own_card(machine).body.person or first_steps.git_user_name()
        card = update_card(machine, person=person, addresses=addresses or None).body
        made = joining.create(machine, name)
        settings.use_remotes(machine, name, remotes)
        if folder:
            folders.remember_folder(machine, made.id, folder)
            first_steps.warn_of_failures(folders.sync_folders(machine, made.id, lambda *_: None))
        owner_file = machine.keys.owner_file(made.id)
    if as_json:
        say_json({"id": made.id.hex(), "name": name, "owner_key_file": str(owner_file)})
        return
    say(f"Made {name}. Invite members with `hippo peer invite CARD --circle {name}`.")
    first_steps.say_remotes(name, remotes)
    if addresses:
        say("Run `hippo peer serve` here before they join.", dim=True)
    say(f"Members will know you as {card.name}. To change that: hippo peer card --person NAME", dim=True)
    say(f"Back up its owner key, which cannot be replaced: {owner_file}", dim=True)


@circle.command(epilog=example("hippo circle use acme", "hippo circle use acme --only --remote 'github.com/acme/*'"))
@click.argument("name")
@_remote_option
@click.option("--only", is_flag=True, help="Keep these projects out of the personal circle.")
@json_option
def use(name: str, remote: str | None, only: bool, as_json: bool) -> None:
    """Have this project read from a circle and publish to it."""
    from hippo_peer.circles import settings

    require_person("choose a project's circles")
    with this_machine() as machine:
        settings.use(machine, name, _projects(remote), only=only)
    if as_json:
        say_json({"circle": name, "remote": remote, "only": only})
    else:
        say(f"{_label(remote)} now uses {name}{', and not personal' if only and name != 'personal' else ''}.")


@circle.command(epilog=example("hippo circle unuse acme"))
@click.argument("name")
@_remote_option
@json_option
def unuse(name: str, remote: str | None, as_json: bool) -> None:
    """Undo `use`. What was already shared stays shared."""
    from hippo_peer.circles import settings

    require_person("choose a project's circles")
    with this_machine() as machine:
        settings.stop_using(machine, name, _projects(remote))
    report(as_json, {"circle": name, "remote": remote}, f"{_label(remote)} no longer uses {name}.")


@circle.command(epilog=example("hippo circle hold acme", "hippo circle hold acme --off"))
@click.argument("name")
@click.option("--off", is_flag=True, help="Hold only risky lessons again.")
@json_option
def hold(name: str, off: bool, as_json: bool) -> None:
    """Hold every lesson from a circle's other members for `hippo review`."""
    from hippo_peer.circles import settings

    if off:
        require_person("let a circle's lessons in unreviewed")
    with this_machine() as machine:
        settings.hold_all(machine, name, not off)
    if as_json:
        say_json({"circle": name, "hold_all": not off})
    else:
        say(f"From {name}, {'only risky lessons wait' if off else 'every lesson waits'} for review on this machine.")


@circle.command(epilog=example("hippo sync && hippo circle leave acme"))
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask, even on a terminal.")
@json_option
def leave(name: str, yes: bool, as_json: bool) -> None:
    """Erase a circle from this machine. The others keep your lessons.

    Sync first, so that your last retractions reach them.
    """
    from hippo_peer.circles import joining

    require_person("leave a circle")
    with this_machine() as machine:
        machine.circle(name)  # so that a mistyped name is refused before the question
        question = f"Erase {name} from this machine? To return, you need an invite."
        if is_interactive() and not yes and not confirm(question):
            raise click.Abort
        joining.leave(machine, name)
    report(as_json, {"left": name}, f"Left {name}. This machine's key stays a member until an admin revokes it.")


@circle.command("list", epilog=example("hippo circle list"))
@json_option
def list_circles(as_json: bool) -> None:
    """List this machine's circles, and which of them this project uses."""
    from hippo_peer.circles import settings

    with this_machine() as machine:
        used = settings.circles_for(machine, project) if (project := _this_project()) else []
        rows = [(one, one in used, settings.origin_globs(machine, one)) for one in settings.all_circles(machine)]
    if as_json:
        say_json({"circles": [asdict(one) | {"used_here": here, "remotes": globs} for one, here, globs in rows]})
        return
    width = max(len(one.name) for one, _, _ in rows)
    for one, here, globs in rows:
        remarks = [one.role or "revoked", "used here" * here, "holds everything for review" * one.hold_all, *globs]
        say(f"{one.name:{width}}  {', '.join(filter(None, remarks))}")


def _this_project() -> "ProjectRef | None":
    from hippo_peer.identity.projects import project_ref

    return project_ref(project) if (project := project_here()) else None


def _projects(remote: str | None) -> "ProjectRef | str":
    projects = _this_project() if remote is None else remote
    if projects is None:
        raise NotFoundError("This is no project. Run this in one, after `hippo init`, or give --remote GLOB.")
    return projects


def _label(remote: str | None) -> str:
    return f"Every project from {remote}" if remote else "This project"
