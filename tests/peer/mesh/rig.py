"""Machines within the test's own process, on real stores, and served over real gRPC on loopback."""

import os
import threading
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

from hippo_peer.circles import joining, members, publishing
from hippo_peer.circles.cards import card_text, own_card, update_card
from hippo_peer.clearance import ClearedLesson
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.opening import open_machine
from hippo_peer.records import bodies
from hippo_peer.records.envelope import reopen
from hippo_peer.serving.server import listening
from hippo_peer.serving.service import PeerService
from hippo_peer.store import feed
from hippo_peer.store.admission import admit
from hippo_peer.sync.client import open_channel
from hippo_peer.sync.rounds import sync_all
from hippo_peer.views import ProjectRef
from tests.machines import free_port

TEAM = "acme"
BILLING = ProjectRef("1" * 32, "billing", "example.com/acme/billing")
CRAWLER = ProjectRef("2" * 32, "crawler", "")


def cleared(text, lesson_id=None, kind="lesson"):
    created = datetime(2026, 1, 2, tzinfo=UTC)
    return ClearedLesson(lesson_id or os.urandom(16).hex(), text, ("ci",), ("python",), kind, "", created)


def lesson_body(text, lesson_id=None):
    return bodies.Lesson(lesson_id or os.urandom(16), os.urandom(16), text, (), (), "lesson", "", bytes(16), "", 0)


@contextmanager
def unfinished_calls(address, certificate, number, connections=1, method="/hippo.v1.Peer/Accept"):
    """Start calls that never send their request."""
    over = threading.Event()
    with ExitStack() as cleanup:
        cleanup.callback(over.set)
        channels = [cleanup.enter_context(open_channel(address, certificate)) for _ in range(connections)]
        methods = [channels[n % connections].stream_unary(method) for n in range(number)]
        yield [call.future(iter(over.wait, True), wait_for_ready=True) for call in methods]


class Peer:
    def __init__(self, home, cleanup, **options):
        self.machine = cleanup.enter_context(closing(open_machine(home, **options)))
        self.home, self.store = home, self.machine.store
        self._cleanup = cleanup

    @property
    def key(self):
        return self.machine.key.public.hex()

    @property
    def card(self):
        return card_text(own_card(self.machine))

    def id(self, circle=TEAM):
        return self.machine.circle(circle).id

    def found(self, circle=TEAM):
        joining.create(self.machine, circle)
        return self

    def enrol(self, *guests, circle=TEAM, role=None):
        invite = members.invite(self.machine, [guest.card for guest in guests], circle, role).invite
        for guest in guests:
            joining.join(guest.machine, invite, move_lessons=True)

    def serve(self, service=PeerService, **options):
        self.address = f"127.0.0.1:{free_port()}"
        update_card(self.machine, addresses=(self.address,))
        tls_identity = self.machine.keys.tls_identity()
        self._cleanup.enter_context(listening(service(self.machine, **options), tls_identity, self.address))
        return self

    def sync(self, *progress):
        return sync_all(self.machine, *progress)

    def publish(self, *lessons, circle=TEAM):
        return publishing.publish(self.machine, self.id(circle).hex(), lessons, BILLING)

    def share(self, text, circle=TEAM, **fields):
        (lesson_id,) = self.publish(cleared(text, **fields), circle=circle)
        return lesson_id

    def retract(self, lesson_ids):
        circles = publishing.retract(self.machine, lesson_ids)
        finish_erasure(self.machine)
        return circles

    def vote(self, author, lesson_id, project, helped, circle=TEAM):
        publishing.vote(self.machine, self.id(circle).hex(), author, lesson_id, project, helped)

    def changes(self, cursor="", limit=100_000, circle=TEAM):
        with self.store.reading(self.id(circle)) as log:
            return feed.changes(log, cursor, limit)

    def lessons(self, circle=TEAM):
        return self.changes(circle=circle).lessons

    def shown(self, circle=TEAM):
        return sorted(lesson.text for lesson in self.lessons(circle) if lesson.visible)

    def envelopes(self, circle=TEAM):
        with self.store.reading(self.id(circle)) as log:
            return [row.envelope for row in log.scan()]

    def take(self, *records):
        with self.store.writing(self.id()) as log:
            return admit(log, records)

    def records(self):
        return [reopen(envelope) for envelope in self.envelopes()]
