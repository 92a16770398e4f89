"""The commands that hippo-memory's hooks run, so that settings which still name them keep working."""

from contextlib import suppress

import click

from hippo_cli.output import example, say
from hippo_engine.local.hooks import LAST_SLEEP_FILE
from hippo_engine.local.places import home_folder, nearest_project
from hippo_hook.cold import own_project
from hippo_hook.main import fire

_log_option = click.option("--log-file", expose_value=False, help="Ignored: the node keeps its own log.")


@click.command("session-end", epilog=example("hippo session-end < payload.json"))
@_log_option
def session_end() -> None:
    """For a hook: have the node capture the transcript and sleep."""
    _fire("SessionEnd", reason="other")


@click.command("pre-compact", epilog=example("hippo pre-compact < payload.json"))
@_log_option
def pre_compact() -> None:
    """For a hook: save the task before compaction."""
    _fire("PreCompact", trigger="manual")


@click.command("compact-resume", epilog=example("hippo compact-resume < payload.json"))
def compact_resume() -> None:
    """For a hook: print the rules and the task after compaction."""
    if context := _fire("SessionStart", source="compact"):
        say(context)


@click.command("last-sleep", epilog=example("hippo last-sleep --keep"))
@click.option("--path", expose_value=False, help="Ignored: the report is kept with the project's store.")
@click.option("--keep", is_flag=True, help="Print it again next time.")
def last_sleep(keep: bool) -> None:
    """Print, once, what the sleep after the last session did."""
    found = nearest_project(".")
    project = found and own_project(found, home_folder())
    if project and (path := project.store / LAST_SLEEP_FILE).exists():
        say(path.read_text("utf-8"))
        if not keep:
            path.unlink(missing_ok=True)


def _fire(event: str, **defaults: str) -> str:
    """Fire a Claude Code event, and return its context.

    The defaults make it work with no payload, which is how hippo-memory's OpenCode plugin calls it.
    """
    with suppress(OSError):
        return str(fire("claude-code", event, defaults)[1].get("context", ""))
    return ""
