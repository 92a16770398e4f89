"""A whole sync: every circle, with its servers and its folders."""

from dataclasses import replace

from hippo_peer.circles.publishing import retract_returned
from hippo_peer.machine import Machine
from hippo_peer.sync.client import Dialler
from hippo_peer.sync.folder import sync_folders
from hippo_peer.sync.servers import Progress, ServerSync
from hippo_peer.views import SyncReport


def sync_everything(machine: Machine, dial: Dialler, progress: Progress) -> SyncReport:
    report = _round(machine, dial, progress)
    if retract_returned(machine):
        report = replace(report, peers=[]) + _round(machine, dial, progress)
    return report


def _round(machine: Machine, dial: Dialler, progress: Progress) -> SyncReport:
    report = SyncReport()
    for circle in machine.store.circles():
        report += ServerSync(machine, circle.id, dial, progress).run()
        report += sync_folders(machine, circle.id, progress)
    return report
