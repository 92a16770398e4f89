"""A team of six machines, and all that they may do or suffer."""

import os
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

from hippo_peer.circles import joining, members, publishing, rekeying
from hippo_peer.circles.cards import card_text, own_card, update_card
from hippo_peer.clearance import ClearedLesson
from hippo_peer.machine import Machine
from hippo_peer.opening import start
from hippo_peer.serving.service import PeerService
from hippo_peer.store import feed
from hippo_peer.store.store import Store
from hippo_peer.sync import bundle
from hippo_peer.sync.rounds import sync_all
from hippo_peer.views import ProjectRef
from hippo_proto.errors import HippoError
from tests.peer.mesh.simulation.hardware import MemoryDisk, MemoryKeyring, empty_store
from tests.peer.mesh.simulation.network import FORGED, Line

STEPS = 60
TEAM = "acme"
NOW = datetime(2026, 1, 1, tzinfo=UTC)
ROLES = {"owner": None, "hub": "member", "admin": "admin", "inviter": "inviter", "liar": "member", "guest": None}
SERVERS = ("hub", "liar")


class Member:
    """A machine, and a follower of its changes as the global store is."""

    def __init__(self, name, keys, image, random):
        self.name = name
        self.disk = MemoryDisk(image)
        self.machine = Machine(keys, Store(self.disk, random.randbytes), random.randbytes)
        self.backups = []
        self.skew = random.choice([0, 0, -4000, 4000]) * timedelta(days=1)
        self.cursor, self.followed = "", {}
        self.erased = set()

    def follow(self, circle_id):
        more = True
        while more:
            with self.machine.store.reading(circle_id) as log:
                changes = feed.changes(log, self.cursor, 7)
            if changes.reset:
                self.followed.clear()
            self.followed |= {(lesson.author, lesson.lesson_id): lesson for lesson in changes.lessons}
            self.erased.update(changes.erased)
            for subject in changes.erased:
                self.followed.pop(subject, None)
            self.cursor, more = changes.cursor, changes.more
        assert not self.erased & self.followed.keys(), f"an erased lesson is back on {self.name}"
        assert not any(FORGED in lesson.text for lesson in self.followed.values()), f"{self.name} took a forgery"


class World:
    def __init__(self, seed, folder):
        self.seed, self.step, self.random = seed, 0, Random(seed)
        self.healed, self.island = True, set()
        self.overheard = []  # every envelope that the owner was ever seen to hold, erased since or not
        self.members = {name: self._new_member(name, folder) for name in ROLES}
        self.services = {name: self._service(self.members[name]) for name in SERVERS}
        self.owner = self.members["owner"]
        self.circle_id = joining.create(self.owner.machine, TEAM).id
        for name, role in ROLES.items():
            if role:
                self._enrol(self.owner, self.members[name], role)
        self._enrol(self.members["inviter"], self.members["guest"], "member")
        hub = self.members["hub"]
        self.healed = False
        hub.backups.append(hub.disk.image)

    def _new_member(self, name, folder):
        member = Member(name, MemoryKeyring(folder / "keys", self.random.randbytes), empty_store(), self.random)
        start(member.machine, None)
        update_card(member.machine, name=name, addresses=(f"{name}:1",) if name in SERVERS else ())
        return member

    def _service(self, member):
        machine = replace(member.machine, random=os.urandom)  # challenges are drawn in threads
        return PeerService(machine, clock=(NOW + member.skew).timestamp)

    def _invite(self, host, guest, role):
        return members.invite(host.machine, [card_text(own_card(guest.machine))], TEAM, role).invite

    def _enrol(self, host, guest, role):
        joining.join(guest.machine, self._invite(host, guest, role))

    def run(self):
        weights = {
            self.sync: 18,
            self.publish: 9,
            self.retract: 3,
            self.vote: 2,
            self.rename: 1,
            self.carry_bundle: 2,
            self.revoke: 2,
            self.promote: 1,
            self.take_down: 1,
            self.rotate: 0.5,
            self.back_up: 4,
            self.restore: 3,
            self.clone: 0.5,
            self.partition: 1,
        }
        for self.step in range(STEPS):
            (action,) = self.random.choices(list(weights), list(weights.values()))
            member = self.anyone()
            with suppress(HippoError):  # many acts are beyond the member's role
                action(member)
            member.follow(self.circle_id)

    def anyone(self):
        return self.random.choice(list(self.members.values()))

    def sync(self, member):
        return sync_all(member.machine, dial=lambda address, _: nullcontext(Line(self, member, address)))

    def publish(self, member):
        lesson_id = self.random.randbytes(1).hex()[0] * 32  # few, so that restored and cloned stores reuse them
        lesson = ClearedLesson(lesson_id, f"lesson {self.step}", (), (), "lesson", "", NOW + member.skew)
        publishing.publish(member.machine, self.circle_id.hex(), [lesson], self.project())

    def retract(self, member):
        key = member.machine.key.public.hex()
        own = sorted(lesson_id for author, lesson_id in member.followed if author == key)
        publishing.retract(member.machine, [self.random.choice(own or ["0" * 32])])

    def vote(self, member):
        if member.followed:
            subject = self.random.choice(sorted(member.followed))
            publishing.vote(member.machine, self.circle_id.hex(), *subject, self.project(), self.random.random() < 0.5)

    def rename(self, member):
        update_card(member.machine, person=f"person {self.step}")

    def revoke(self, _):
        """Honest people leave the owner's machine and the hub in. A stolen admin key does not."""
        actor, target = self.members[self.random.choice(["owner", "admin", "admin"])], self.anyone()
        if target.name != "owner" and (target.name != "hub" or actor.name == "admin"):
            keep = self.random.random() < 0.5
            hub_is_safe = actor.name != "owner" or target.name not in ("admin", "admin's clone")
            key = target.machine.key.public
            if key != self.owner.machine.key.public:  # which its clone has too
                members.revoke(actor.machine, key.hex(), TEAM, keep_lessons=keep and hub_is_safe)

    def promote(self, member):
        target = self.anyone()
        if target.name != "hub":
            self._invite(member, target, self.random.choice(["reader", "member", "inviter"]))

    def take_down(self, _):
        actor = self.members[self.random.choice(["owner", "admin"])]
        if actor.followed:
            author, lesson_id = self.random.choice(sorted(actor.followed))
            members.take_down(actor.machine, author, TEAM, [lesson_id])

    def rotate(self, member):
        if member.name in ("inviter", "guest"):
            host, old = self.members[self.random.choice(["owner", "admin"])], member.machine.key.public.hex()
            card = rekeying.rotate(member.machine).card
            joining.join(member.machine, members.invite(host.machine, [card], TEAM, replaces=old).invite)

    def carry_bundle(self, member):
        """Part of a log, in any order, with copies of what was erased long ago."""
        self.overheard = list(dict.fromkeys(self.overheard + self.envelopes(self.owner)))
        envelopes = self.envelopes(self.anyone()) + self.overheard
        sample = self.random.sample(envelopes, len(envelopes) // 2)
        bundle.take_in(member.machine.store, self.circle_id, sample, _quiet)

    def back_up(self, member):
        member.backups.append(member.disk.image)

    def restore(self, member):
        if member.backups:
            member.disk.image = self.random.choice(member.backups)
            member.erased.clear()

    def clone(self, member):
        twin = Member(f"{member.name}'s clone", member.machine.keys, member.disk.image, self.random)
        if member.name not in SERVERS:
            self.members.setdefault(twin.name, twin)

    def partition(self, _):
        self.island = {name for name in self.members if self.random.random() < 0.3}

    def project(self):
        return ProjectRef(self.random.choice("ab"), "project", "")

    def envelopes(self, member):
        with member.machine.store.reading(self.circle_id) as log:
            return [row.envelope for row in log.scan()]

    def trust(self, member):
        with member.machine.store.reading(self.circle_id) as log:
            return log.trust

    def heal(self):
        """The faults end, the owner puts out an admin who revoked the hub, and everyone syncs until all is quiet."""
        self.healed = True
        hub, admin = (self.members[name].machine.key.public for name in ("hub", "admin"))
        if any(not self.trust(member).role(hub) and hub in self.trust(member).ever for member in self.members.values()):
            members.revoke(self.owner.machine, admin.hex(), TEAM)
        for _ in range(10):
            heads = [member.machine.circle(TEAM).head for member in self.members.values()]
            for member in self.members.values():
                self.sync(member)
            if heads == [member.machine.circle(TEAM).head for member in self.members.values()]:
                return
        raise AssertionError("the syncs never went quiet")


def _quiet(*_):
    pass
