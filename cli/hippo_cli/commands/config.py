"""Reading and changing settings. It needs no node, so it can mend a setting that stops one."""

from dataclasses import asdict
from pathlib import Path

import click

from hippo_cli.output import example, from_home, json_option, json_text, report, say, say_json
from hippo_cli.session import project_here
from hippo_proto.caller import require_person
from hippo_proto.errors import InvalidInputError
from hippo_proto.home import find_home
from hippo_proto.project import find_project
from hippo_proto.settings import RULES, Settings, change_setting, check_key, load_settings, sends_more

_machine_option = click.option("--global", "machine", is_flag=True, help="For every project on this machine.")
_key_argument = click.argument(
    "key", shell_complete=lambda ctx, param, typed: [k for k in RULES if k.startswith(typed)]
)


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
