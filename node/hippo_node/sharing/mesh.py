"""This machine's place among its peers. Nothing else in the node reaches the signing key."""

from collections.abc import Callable, Iterable, Sequence

from hippo_node.caller import Caller
from hippo_node.store.store import Store
from hippo_peer.circles import publishing, settings
from hippo_peer.clearance import ClearedLesson
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.machine import Machine
from hippo_peer.views import Circle, PeerState, ProjectRef, SyncReport
from hippo_proto.errors import HippoError


class Mesh:
    def __init__(self, machine: Callable[[], Machine]) -> None:
        self._machine = machine

    def publish(self, circle: Circle, lessons: Sequence[ClearedLesson], project: ProjectRef) -> set[str]:
        """Sign lessons into a circle, and return the ids that now stand there, which a retracted one never does."""
        return publishing.publish(self._machine(), circle.id, lessons, project)

    def circles_holding(self, lesson_ids: Iterable[str]) -> dict[str, list[str]]:
        return publishing.circles_holding(self._machine(), lesson_ids)

    def sign_retractions(self, store: Store, caller: Caller) -> list[str]:
        """Retract the lessons that a store has withdrawn, and name the circles concerned."""
        with store.read(caller.now) as tx:
            lesson_ids = tx.changes.pending("retraction")
        if not lesson_ids or not store.adopted:
            return []
        try:
            circles = publishing.retract(self._machine(), lesson_ids)
            finish_erasure(self._machine())
        except HippoError as error:
            caller.notice(f"Shared copies, if any, will be retracted at the next sleep. For now: {error}")
            return []
        with store.write(caller.now) as tx:
            tx.changes.done("retraction", lesson_ids)
        return circles

    def sync(self, caller: Caller) -> SyncReport:
        """Exchange records with every peer and folder. One that fails is a notice."""
        from hippo_peer.sync.rounds import sync_all  # on use, as it loads the ciphers

        report = sync_all(self._machine(), caller.progress)
        for peer in report.peers:
            if peer.error:
                caller.notice(f"{peer.name}: {peer.error}")
        return report

    def circles(self, project: ProjectRef | None = None) -> list[Circle]:
        """Return all of this machine's circles, or those that a project uses."""
        return settings.circles_for(self._machine(), project) if project else settings.all_circles(self._machine())

    def peers(self, *, everyone: bool = False) -> list[PeerState]:
        from hippo_peer.sync.rounds import peer_states

        return peer_states(self._machine(), everyone=everyone)
