"""A whole sync: every circle, with its servers and its folders."""

from dataclasses import replace

from hippo_peer.circles.publishing import retract_returned
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.machine import Machine
from hippo_peer.sync.client import Dialler, dial
from hippo_peer.sync.folder import sync_folders
from hippo_peer.sync.servers import ServerSync
from hippo_peer.views import Progress, SyncReport


def sync_all(machine: Machine, progress: Progress = lambda *_: None, dial: Dialler = dial) -> SyncReport:
    """A peer or folder that fails is reported, not raised."""
    try:
        report = _round(machine, dial, progress)
        if retract_returned(machine):
            report = replace(report, peers=[]) + _round(machine, dial, progress)
        return report
    finally:
        finish_erasure(machine)


def _round(machine: Machine, dial: Dialler, progress: Progress) -> SyncReport:
    report = SyncReport()
    for circle in machine.store.circles():
        report += ServerSync(machine, circle.id, dial, progress).run()
        report += sync_folders(machine, circle.id, progress)
    return report
