"""What making a circle and joining one share: the person's name, the projects, the folder and the first sync."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo_cli.output import confirm, is_interactive, say, warn
from hippo_engine.git import git
from hippo_engine.local.text import printable

if TYPE_CHECKING:
    from hippo_peer.machine import Machine
    from hippo_peer.views import SyncReport

PATH = click.Path(path_type=Path, readable=False)

person_option = click.option("--person", metavar="NAME", help="Your name, shown beside your lessons.")


def git_user_name() -> str:
    from hippo_peer.records.bodies import MAX_NAME_CHARACTERS

    name = git(Path.cwd(), "config", "--get", "user.name") or ""
    return "".join(filter(str.isprintable, name)).strip()[:MAX_NAME_CHARACTERS]


def ask_name(machine: "Machine") -> str | None:
    """Ask a person at a terminal for their name, unless this machine's card has one."""
    from hippo_peer.circles.cards import own_card

    if own_card(machine).body.person or not is_interactive():
        return None
    default = git_user_name()
    name: str = click.prompt("Your name, shown beside your lessons", default, show_default=bool(default), err=True)
    return name.strip()


def agreed_remotes(circle: str, remotes: Sequence[str]) -> list[str]:
    """Return the remotes that an invite proposes, unless the person at the terminal declines them."""
    question = f"Have every project from {', '.join(remotes)} read from {circle} and publish to it?"
    return list(remotes) if remotes and (not is_interactive() or confirm(question, default=True)) else []


def find_folders(circle_id: bytes, proposed: Sequence[str]) -> list[Path]:
    """Find an invite's folders on this machine. Only one that holds the circle's bundles is taken unasked."""
    from hippo_peer.sync.folder import has_bundles

    # Merely looking at a Windows network path logs in to the host that it names.
    paths = [_expanded(text) for text in proposed if not text.removeprefix("~/").replace("\\", "/").startswith("//")]
    found = [path for path in paths if path.is_absolute() and has_bundles(path, circle_id)]
    while proposed and not found and is_interactive():
        question = printable(f"Where is the shared folder {proposed[0]} on this machine? (Enter to skip)")
        if not (answer := click.prompt(question, "", show_default=False, err=True).strip(" '\"")):
            break
        if _expanded(answer).is_dir():
            return [_expanded(answer)]
        warn(f"There is no folder {answer}.")
    return found


def say_remotes(circle: str, remotes: Sequence[str]) -> None:
    if remotes:
        say(f"Every project from {', '.join(remotes)} uses {circle}.")
    elif circle != "personal":
        say(f"Run `hippo circle use {circle}` in each project that should take part.", dim=True)


def warn_of_failures(report: "SyncReport") -> None:
    for peer in report.peers:
        if peer.error:
            warn(f"{peer.name}: {peer.error}")


def _expanded(text: str) -> Path:
    return Path.home() / text[2:] if text.startswith("~/") else Path(text)
