"""`hippo sync`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo_cli.commands.peering.first_steps import PATH
from hippo_cli.commands.peering.machine import this_machine
from hippo_cli.output import count, example, json_option, progress, say, say_json, warn
from hippo_engine.local.agent_shell import require_person
from hippo_proto.errors import UnavailableError

if TYPE_CHECKING:
    from hippo_peer.views import SyncReport


@click.command(
    epilog=example("hippo sync", "hippo sync --folder ~/Drive/hippo --circle acme", "hippo sync --export my.bundle")
)
@click.option("--export", "export_to", metavar="FILE", type=PATH, help="Write one circle's records to a bundle.")
@click.option("--import", "import_from", metavar="FILE", type=PATH, help="Take in a bundle.")
@click.option(
    "--folder", metavar="DIR", type=PATH, help="Sync one circle through a shared folder, now and from now on."
)
@click.option("--forget-folder", metavar="DIR", type=PATH, help="Stop using a folder, and take our bundle out of it.")
@click.option("--circle", metavar="NAME", default="personal", show_default=True, help="For --export and the folders.")
@click.option("--cross-project", is_flag=True, hidden=True, expose_value=False)  # hippo-memory's; recall does it anyway
@json_option
def sync(
    export_to: Path | None,
    import_from: Path | None,
    folder: Path | None,
    forget_folder: Path | None,
    circle: str,
    as_json: bool,
) -> None:
    """Exchange lessons with your peers and shared folders. `hippo sleep` does this too."""
    from hippo_peer.sync import bundle, rounds
    from hippo_peer.sync import folder as folders

    if sum(map(bool, (export_to, import_from, folder, forget_folder))) > 1:
        raise click.UsageError("Give only one of --export, --import, --folder and --forget-folder.")
    if folder or export_to:
        require_person("choose where a circle's lessons are written")
    with this_machine() as machine, progress() as report_progress:
        circle_id = machine.circle(circle).id
        if folder:
            folders.remember_folder(machine, circle_id, folder)
        if forget_folder:
            folders.forget_folder(machine, circle_id, forget_folder)
        if export_to:
            report = bundle.export_bundle(machine, circle_id, export_to)
        elif import_from:
            report = bundle.import_bundle(machine, import_from, report_progress)
        else:
            report = rounds.sync_all(machine, report_progress)
    if (folder or export_to) and not as_json:
        say(f"The bundle is encrypted to the present members of the circle {circle}.", dim=True)
    if export_to and not as_json:
        say(f"Wrote {count(report.sent, 'record')} to {export_to}. On another member: hippo sync --import FILE")
    else:
        _tell(report, as_json)


def _tell(report: "SyncReport", as_json: bool) -> None:
    reached = [peer.name for peer in report.peers if peer.ok]
    problems = "\n".join(f"{peer.name}: {peer.error}" for peer in report.peers if peer.error)
    if as_json:
        say_json(asdict(report))
    elif not report.peers:
        say("There is no peer or folder to dial from here. If this is the machine that serves, sync on the others.")
        say("See `hippo peer --help` to pair, or use --folder.", dim=True)
    elif reached or report.sent or report.received:
        rejected = f", rejected {report.rejected:,}" if report.rejected else ""
        via = f" ({', '.join(reached)})" if reached else ""
        say(f"Sent {count(report.sent, 'record')}, received {report.received:,}{rejected}{via}.")
    if report.peers and not reached:
        raise UnavailableError(problems)
    if problems:
        warn(problems)
