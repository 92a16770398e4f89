"""Every host on this machine at once."""

import click

from hippo_cli.commands.installing import conclude, new_installer, replace_option
from hippo_cli.hosts.catalog import all_hosts
from hippo_cli.output import example, json_option
from hippo_cli.session import dry_run_option


@click.command(epilog=example("hippo setup --dry-run"))
@click.option("--all", "every_host", is_flag=True, help="Also the hosts that are not on this machine yet.")
@click.option("--no-schedule", is_flag=True, help="Do not add the daily run to your crontab.")
@replace_option
@dry_run_option
@json_option
def setup(every_host: bool, no_schedule: bool, replace: bool | None, dry_run: bool, as_json: bool) -> None:
    """Connect this machine's coding agents, for all projects.

    `hippo init` does this too. Run it after you upgrade or move hippo, or install another agent.
    """
    installer = new_installer(dry_run, replace)
    for host in all_hosts() if every_host else installer.present_hosts():
        installer.install(host)
    if not no_schedule:
        installer.schedule()
    conclude(installer, as_json, "Nothing to change.")
