"""Withdrawing trust."""

from dataclasses import asdict

import click

from hippo_cli.commands.peering.machine import circle_option, this_machine
from hippo_cli.output import count, example, json_option, report, say, say_json
from hippo_engine.local.agent_shell import require_person

SHOWN_EXPOSURES = 10


@click.command(epilog=example("hippo peer revoke 3fa9c1d27be0 --circle acme --keep-lessons"))
@click.argument("key")
@circle_option
@click.option("--keep-lessons", is_flag=True, help="Keep its lessons, its decisions and the people it invited.")
@click.option("--keep-decisions", is_flag=True, help="Keep only an admin's revokes, vouches and retractions.")
@json_option
def revoke(key: str, circle: str | None, keep_lessons: bool, keep_decisions: bool, as_json: bool) -> None:
    """Put a machine out of a circle, and hide all that it signed.

    KEY is a key, its first 8 digits or more, or words of a name from `hippo peer list`. Use --keep-lessons for a
    colleague who leaves, and never for a stolen machine.
    """
    from hippo_peer.circles import members
    from hippo_peer.library.exposures import exposures

    require_person("revoke a member")
    with this_machine() as machine:
        done = members.revoke(machine, key, circle, keep_lessons=keep_lessons, keep_decisions=keep_decisions)
        is_own_key = done.key == machine.key.public.hex()
    exposed = exposures(machine.home, done.key)
    if as_json:
        say_json(asdict(done) | {"exposed": list(map(asdict, exposed))})
        return
    say(f"Revoked {done.name} in {done.circle}, which hides {count(done.hidden, 'lesson')}. Run `hippo sync` now.")
    if is_own_key:
        say("That was this machine's own key. The sync tells the others, and is then refused. See `hippo peer rotate`.")
    if done.also_out:
        say(f"Out too, since it invited them: {', '.join(done.also_out)}. Invite again those that you trust.")
    if done.back_in:
        say(f"Back in, since it revoked them: {', '.join(done.back_in)}.")
    if done.lapsed:
        say(f"{count(done.lapsed, 'decision')} that it made as an admin lapsed. To keep them, add --keep-decisions.")
    if exposed and not keep_lessons:
        say(f"On this machine its lessons were shown {count(len(exposed), 'time')}, most recently (--json lists all):")
        for seen in exposed[-SHOWN_EXPOSURES:]:
            say(f"  {seen.at.astimezone():%Y-%m-%d %H:%M}  {seen.lesson}  {seen.project}  {seen.session}")


@click.command(epilog=example("hippo peer retract 3fa9c1d27be0 5d41402abc4b2a76b9719d911017c592"))
@click.argument("key")
@click.argument("lesson_ids", metavar="[LESSON_ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All of the member's lessons, and its name.")
@circle_option
@json_option
def retract(key: str, lesson_ids: tuple[str, ...], everything: bool, circle: str | None, as_json: bool) -> None:
    """Take down another member's lessons for everyone. The owner erases them; an admin hides them.

    `hippo peers KEY` lists a member's lessons with their ids.
    """
    from hippo_peer.circles import members

    if everything == bool(lesson_ids):
        raise click.UsageError("Give lesson ids or --all.")
    require_person("take down a member's lessons")
    with this_machine() as machine:
        retracted, erased = members.take_down(machine, key, circle, lesson_ids)
    if as_json:
        say_json({"retracted": retracted, "erased": erased})
    else:
        say(f"{'Erased' if erased else 'Hid'} {count(retracted, 'lesson')}. Run `hippo sync` to tell the others.")


@click.command(epilog=example("hippo peer mute 3fa9c1d27be0"))
@click.argument("key")
@json_option
def mute(key: str, as_json: bool) -> None:
    """Hide a member's lessons and votes on this machine alone."""
    _set_muted(key, True, as_json)


@click.command(epilog=example("hippo peer unmute 3fa9c1d27be0"))
@click.argument("key")
@json_option
def unmute(key: str, as_json: bool) -> None:
    """Show a muted member's lessons again."""
    _set_muted(key, False, as_json)


def _set_muted(who: str, muted: bool, as_json: bool) -> None:
    from hippo_peer.circles import members

    if not muted:
        require_person("trust a member again")
    with this_machine() as machine:
        key = members.mute(machine, who, undo=not muted)
    report(as_json, {"key": key, "muted": muted}, f"{'Muted' if muted else 'Unmuted'} {key[:12]} on this machine.")
