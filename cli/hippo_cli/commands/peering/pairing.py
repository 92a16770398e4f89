"""Bringing a machine into a circle. What is to be pasted goes alone to stdout, and advice to stderr."""

from dataclasses import asdict
from pathlib import Path

import click

from hippo_cli.arguments import pastes
from hippo_cli.commands.peering import first_steps
from hippo_cli.commands.peering.machine import ROLES, circle_option, this_machine
from hippo_cli.output import count, example, json_option, progress, say, say_json
from hippo_engine.local.agent_shell import require_person


@click.command(epilog=example("hippo peer card --name desktop --address desktop.local:7447"))
@click.option("--name", help="This machine's name. At first, its host name.")
@first_steps.person_option
@click.option("--address", "addresses", metavar="HOST:PORT", multiple=True, help="Where others reach this machine.")
@click.option("--no-address", is_flag=True, help="Have others stop dialling this machine.")
@json_option
def card(name: str | None, person: str | None, addresses: tuple[str, ...], no_address: bool, as_json: bool) -> None:
    """Print this machine's card, to be invited by. It holds no secret.

    The name and address are remembered, and reach your circles at the next sync.
    """
    from hippo_peer.circles.cards import card_text, update_card

    if addresses and no_address:
        raise click.UsageError("Give --address or --no-address, not both.")
    with this_machine() as machine:
        own = update_card(machine, name=name, person=person, addresses=() if no_address else addresses or None)
    if as_json:
        say_json({"card": card_text(own), "key": own.signer.hex(), "name": own.body.name})
        return
    say(card_text(own))
    _advise(f"The card of {own.body.name}, key {own.signer.hex()[:12]}.")
    _advise("Next, on a machine in the circle: hippo peer invite CARD")


@click.command(epilog=example("hippo peer invite hippo-card-... hippo-card-... --circle acme"))
@click.argument("cards", metavar="CARD...", nargs=-1, required=True)
@circle_option
@click.option("--role", type=ROLES, help="By default member; in the personal circle, admin.")
@click.option("--replaces", metavar="KEY", help="The machine's old key, which is revoked with its lessons kept.")
@json_option
def invite(cards: tuple[str, ...], circle: str | None, role: str | None, replaces: str | None, as_json: bool) -> None:
    """Admit machines to a circle, and print one invite for them all.

    It carries the circle's servers, shared folders and remotes, as this machine knows them.
    """
    from hippo_peer.circles import members
    from hippo_peer.sync.folder import sync_folders

    require_person("invite a machine")
    with this_machine() as machine:
        invited = members.invite(machine, pastes("card", cards), circle, role, replaces)
        is_own_card = machine.key.public.hex() in invited.names
        # Until a bundle is encrypted to the newcomers, they could read nothing in the folder.
        first_steps.warn_of_failures(sync_folders(machine, bytes.fromhex(invited.circle_id), lambda *_: None))
    if as_json:
        say_json(asdict(invited))
        return
    say(invited.invite)
    _advise(f"Invited to {invited.circle} (id {invited.circle_id[:12]}) as {invited.role}:")
    for key, name in invited.names.items():
        _advise(f"  {key[:12]}  {name}")
    if invited.remotes or invited.folders:
        _advise(f"The invite carries {', '.join(invited.remotes + invited.folders)}.")
    if is_own_card:
        _advise("That is this machine's own card. To add another machine, run `hippo peer card` there.")
    else:
        _advise("Next, there: hippo peer join INVITE")


@click.command(epilog=example("hippo peer join hippo-invite-...", "hippo peer join - < invite.txt"))
@click.argument("words", metavar="INVITE", nargs=-1, required=True)
@click.option("--as", "alias", metavar="NAME", help="Call the circle by another name on this machine.")
@click.option("--yes", is_flag=True, help="Move this machine's lessons into the personal circle that it joins.")
@first_steps.person_option
@click.option("--folder", metavar="DIR", type=first_steps.PATH, help="Where the shared folder is on this machine.")
@click.option("--no-setup", is_flag=True, help="Only join: leave the invite's remotes and folder, and do not sync.")
@json_option
def join(
    words: tuple[str, ...],
    alias: str | None,
    yes: bool,
    person: str | None,
    folder: Path | None,
    no_setup: bool,
    as_json: bool,
) -> None:
    """Join a circle, and so trust its members. Then use it for the invite's remotes, and sync.

    Joining holds even if no one can be reached yet.
    """
    from hippo_peer.circles import joining, settings
    from hippo_peer.circles.cards import update_card
    from hippo_peer.sync.folder import remember_folder, require_folder
    from hippo_peer.sync.rounds import sync_all
    from hippo_peer.views import SyncReport

    text, *others = pastes("invite", words)
    if others:
        raise click.UsageError("Give one invite at a time.")
    if folder and no_setup:
        raise click.UsageError("Give --folder or --no-setup, not both.")
    require_person("join a circle")
    invite = joining.read_invite(text)
    if folder:
        require_folder(folder)
    remotes, folders, report = [], [], SyncReport()
    with this_machine() as machine:
        if person is not None:
            update_card(machine, person=person)
        joined = joining.accept(machine, invite, alias=alias, move_lessons=yes)
        if not no_setup:
            if person is None and not invite.circle.personal and joined.role != "reader":
                update_card(machine, person=first_steps.ask_name(machine))
            remotes = first_steps.agreed_remotes(joined.circle, invite.remotes)
            settings.use_remotes(machine, joined.circle, remotes)
            folders = [folder] if folder else first_steps.find_folders(invite.circle.id, invite.folders)
            for path in folders:
                remember_folder(machine, invite.circle.id, path)
            with progress() as report_progress:
                report = sync_all(machine, report_progress, only=invite.circle.id)
    if as_json:
        say_json(asdict(joined) | {"remotes": remotes, "folders": list(map(str, folders)), "sync": asdict(report)})
        return
    moved = f", with {count(joined.moved, 'lesson')}" if joined.moved else ""
    say(f"Joined {joined.circle} (id {joined.circle_id[:12]}) as {joined.role}{moved}.")
    first_steps.say_remotes(joined.circle, remotes)
    if reached := [peer.name for peer in report.peers if peer.ok]:
        say(f"Sent {count(report.sent, 'record')}, received {report.received:,} ({', '.join(reached)}).")
    elif joined.servers:
        say(f"`hippo sync` will reach {', '.join(joined.servers)}.", dim=True)
    elif not invite.folders and not folders:
        say("No other member serves. Run `hippo peer serve` here, or use `hippo sync --folder`.", dim=True)
    if invite.folders and not folders:
        say(f"The inviter syncs through {invite.folders[0]}. Once you have that folder, say where it is:")
        say(f"  hippo sync --folder DIR --circle {joined.circle}")
    first_steps.warn_of_failures(report)


@click.command(epilog=example("export HIPPO_CREDENTIAL=$(hippo peer credential --circle acme --role reader)"))
@click.option("--circle", metavar="NAME", required=True)
@click.option("--role", type=ROLES, required=True)
@click.option("--name", default="ci", show_default=True, help="What members will see it as.")
@json_option
def credential(circle: str, role: str, name: str, as_json: bool) -> None:
    """Print a secret that, as HIPPO_CREDENTIAL, makes CI or a container a member."""
    from hippo_peer.circles.credentials import issue_credential

    require_person("issue a credential")
    with this_machine() as machine:
        issued = issue_credential(machine, circle, role, name)
    key = issued.key.public.hex()
    if as_json:
        say_json({"credential": issued.text(), "key": key})
        return
    say(issued.text())
    _advise(f"Keep it secret; it is not shown again. To end it: hippo peer revoke {key[:12]}")


@click.command(epilog=example("hippo sync && hippo peer rotate"))
@click.confirmation_option(prompt="Replace this machine's key? It cannot sync in others' circles until invited anew.")
@json_option
def rotate(as_json: bool) -> None:
    """Replace this machine's signing key. Its lessons stay, and it can still retract them."""
    from hippo_peer.circles import rekeying

    require_person("replace a key")
    with this_machine() as machine:
        rotated = rekeying.rotate(machine)
    if as_json:
        say_json(asdict(rotated))
        return
    done = f" Done in: {', '.join(rotated.done)}." if rotated.done else ""
    say(f"This machine's key is now {rotated.key[:12]}.{done}")
    for name in rotated.waiting:
        say(f"\nHave the owner or an admin of {name} run this, and join with the invite that it prints:")
        say(f"  hippo peer invite {rotated.card} --circle {name} --replaces {rotated.old_key[:12]}")


def _advise(text: str) -> None:
    say(text, dim=True, err=True)
