"""This machine's part in the mesh: the one door for the node and the global store."""

import os
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from hippo_peer.circles import publishing, rekeying, settings
from hippo_peer.circles.publishing import parse_id
from hippo_peer.clearance import ClearedLesson
from hippo_peer.identity.keyring import Keyring
from hippo_peer.identity.projects import fingerprint, project_ref, salted_id
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import KEY_BYTES
from hippo_peer.store import feed
from hippo_peer.store.logs import Store, open_database
from hippo_peer.sync.client import dial
from hippo_peer.sync.rounds import sync_everything
from hippo_peer.sync.servers import Progress
from hippo_peer.sync.states import peer_states
from hippo_peer.views import Changes, Circle, Lesson, PeerResult, PeerState, ProjectRef, SyncReport
from hippo_proto.files import private_folder

__all__ = ["Changes", "Circle", "Lesson", "Mesh", "PeerResult", "PeerState", "ProjectRef", "SyncReport", "project_ref"]


class Mesh:
    """Safe across threads, and across processes on one home. First use makes the key and the personal circle."""

    def __init__(
        self,
        home: Path,
        *,
        database_url: str | None = None,
        credential: str | None = None,
        after_erasure: "Callable[[Mesh], None] | None" = None,
    ) -> None:
        parsed = rekeying.Credential.parse(credential) if credential else None
        self.home = private_folder(home)
        self._after_erasure = after_erasure
        self._store = Store(open_database(home, database_url), os.urandom)
        self.machine = Machine(Keyring(home / "keys", os.urandom), self._store, os.urandom)
        rekeying.start(self.machine, parsed)

    @property
    def key(self) -> str:
        return self.machine.key.public.hex()

    @property
    def replaced(self) -> bool:
        """Whether the SQLite file was moved or swapped, so that this object should be closed and made anew."""
        return self._store.database.replaced

    def close(self) -> None:
        self._store.database.close()

    def circles(self) -> list[Circle]:
        return settings.all_circles(self.machine)

    def circles_for(self, project: ProjectRef) -> list[Circle]:
        """Those that the project reads from and publishes to."""
        return settings.circles_for(self.machine, project)

    def project_id(self, circle_id: str, project: ProjectRef) -> str:
        return salted_id(parse_id(circle_id), fingerprint(project)).hex()

    def publish(self, circle_id: str, lessons: Sequence[ClearedLesson], project: ProjectRef) -> list[str]:
        """All or nothing, and safe to repeat. Returns the ids that now stand, which a retracted one never does."""
        standing = publishing.publish(self.machine, parse_id(circle_id), lessons, project)
        return [lesson.lesson_id for lesson in lessons if parse_id(lesson.lesson_id) in standing]

    def retract(self, lesson_ids: Sequence[str]) -> list[str]:
        """Erase own lessons in every circle that got them, and return those circles' names."""
        names = publishing.retract(self.machine, [parse_id(lesson_id) for lesson_id in lesson_ids])
        self.finish_erasure()
        return names

    def standing(self, lesson_ids: Sequence[str]) -> dict[str, list[str]]:
        """For each own lesson that stands somewhere, the ids of those circles."""
        wanted = [parse_id(lesson_id) for lesson_id in lesson_ids]
        found: dict[str, list[str]] = {}
        with self._store.read() as transaction:
            for log in transaction.logs():
                for lesson_id in publishing.standing(self.machine, log, wanted):
                    found.setdefault(lesson_id.hex(), []).append(log.circle.id.hex())
        return found

    def vote(self, circle_id: str, author: str, lesson_id: str, project: ProjectRef, helped: bool) -> None:
        subject = parse_id(author, KEY_BYTES) + parse_id(lesson_id)
        publishing.vote(self.machine, parse_id(circle_id), subject, project, helped)

    def version(self) -> str:
        """Differs whenever `changes` could have news, or the circles or their settings have changed."""
        return sha256(b"".join(circle.id + circle.head_mark for circle in self._store.circles())).hexdigest()[:32]

    def changes(self, circle_id: str, cursor: str, limit: int = 1000) -> Changes:
        """The whole present state of each lesson touched since the cursor, which starts out empty."""
        with self._store.reading(parse_id(circle_id)) as log:
            return feed.changes(log, cursor, limit)

    def sync(self, progress: Progress | None = None) -> SyncReport:
        """With every peer and folder of every circle. One that fails is reported, not raised."""
        try:
            return sync_everything(self.machine, dial, progress or (lambda *_: None))
        finally:
            self.finish_erasure()

    def peer_states(self) -> list[PeerState]:
        return peer_states(self.machine)

    def finish_erasure(self) -> None:
        """If anything was erased, also by a process that then died, tell the follower and clean the files."""
        if self._store.erasure.is_set() or self._store.database.scrub_pending:
            self._store.erasure.clear()
            if self._after_erasure:
                self._after_erasure(self)
            self.scrub()

    def scrub(self) -> bool:
        """Rid the files of erased text. False if a reader is in the way: call again later."""
        return self._store.database.scrub()
