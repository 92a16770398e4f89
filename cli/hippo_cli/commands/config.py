"""Commands for settings and shell completion."""

from dataclasses import asdict
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from hippo_cli.output import example, from_home, json_option, json_text, report, say, say_json
from hippo_cli.session import project_here
from hippo_engine.local.agent_shell import require_person
from hippo_engine.local.project import find_home, find_project
from hippo_engine.local.settings import RULES, Settings, change_setting, check_key, load_settings, sends_more
from hippo_proto.errors import InvalidInputError

_machine_option = click.option("--global", "machine", is_flag=True, help="For every project on this machine.")
_key_argument = click.argument(
    "key", shell_complete=lambda ctx, param, typed: [k for k in RULES if k.startswith(typed)]
)

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.group(epilog=example("hippo config set share false", "hippo config set decay clock --global"))
def config() -> None:
    """Show or change the settings of this project or this machine."""


@config.command("list", epilog=example("hippo config list"))
@_machine_option
@json_option
def list_settings(machine: bool, as_json: bool) -> None:
    """Show every setting as it applies here."""
    values = _in_force(machine)
    if as_json:
        say_json(values)
        return
    for key, value in values.items():
        default = getattr(Settings, key)
        changed = "" if value == default else f"  (default: {json_text(default)})"
        say(f"{key} = {json_text(value)}{changed}", bold=bool(changed))
        say(f"    {RULES[key].about}", dim=True)


@config.command("get", epilog=example("hippo config get decay"))
@_key_argument
@_machine_option
@json_option
def get_setting(key: str, machine: bool, as_json: bool) -> None:
    """Show one setting as it applies here."""
    check_key(key, "on the command line")
    value = _in_force(machine)[key]
    report(as_json, {key: value}, value if isinstance(value, str) else json_text(value))


@config.command("set", epilog=example("hippo config set mirror false", "hippo config set llm off --global"))
@_key_argument
@click.argument("value")
@_machine_option
@json_option
def set_setting(key: str, value: str, machine: bool, as_json: bool) -> None:
    """Change a setting. It holds from the next command on."""
    if not machine and key in RULES and RULES[key].home_only:
        raise InvalidInputError(f"A project cannot set {key!r}, or a clone could turn on a service. Add --global.")
    if sends_more(key, value):
        require_person("let more leave a project")
    path, stored = change_setting(find_home() if machine else _project_store(), key, value)
    report(as_json, {key: stored}, f"Set {key} = {json_text(stored)} in {from_home(path)}")


def _project_store() -> Path:
    from hippo_engine.relocation import relocate

    project = find_project(Path.cwd())
    relocate(project, find_home())
    return project.store


def _in_force(machine: bool) -> dict[str, object]:
    project = None if machine else project_here()
    return asdict(load_settings(find_home(), project.store if project else None))


@click.command(
    epilog=example(
        "hippo completion bash >> ~/.bashrc",
        "hippo completion zsh >> ~/.zshrc",
        "hippo completion fish > ~/.config/fish/completions/hippo.fish",
    )
)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script with which a shell completes commands and flags."""
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "hippo", "_HIPPO_COMPLETE").source())
