"""A seeded fault simulation. The stores, the sync loop, the client and the service are the real ones; the network,
the clocks and the disks are not.

    python -m tests.peer.mesh.simulation 1000
"""

import os
import sqlite3
import sys
import tempfile
import threading
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random

from sqlalchemy import StaticPool, create_engine

from hippo_engine.database import SqliteDatabase
from hippo_peer.circles import joining, members, publishing, rekeying
from hippo_peer.circles.cards import card_text, own_card, update_card
from hippo_peer.clearance import ClearedLesson
from hippo_peer.identity.certificate import new_tls_identity
from hippo_peer.identity.keyring import Keyring
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Grant, Lesson, Retract, Role
from hippo_peer.records.envelope import record_id, reopen, seal
from hippo_peer.serving.service import PeerService
from hippo_peer.store import feed
from hippo_peer.store.logs import Store
from hippo_peer.store.schema import MIGRATIONS
from hippo_peer.sync import bundle
from hippo_peer.sync.rounds import sync_everything
from hippo_peer.views import ProjectRef
from hippo_proto.errors import HippoError, UnavailableError
from hippo_proto.v1 import records_pb2

STEPS = 60
TEAM = "acme"
NOW = datetime(2026, 1, 1, tzinfo=UTC)
ROLES = {"owner": None, "hub": "member", "admin": "admin", "inviter": "inviter", "liar": "member", "guest": None}
SERVERS = ("hub", "liar")
FORGED = "forged"


one_tls_identity = cache(new_tls_identity)


@cache
def empty_store():
    with tempfile.TemporaryDirectory() as folder:
        SqliteDatabase(Path(folder, "empty.db"), MIGRATIONS).close()
        connection = sqlite3.connect(Path(folder, "empty.db"))
        connection.execute("PRAGMA journal_mode = DELETE")
        return connection.serialize()


@cache
def engine():
    """One for all disks, so that each statement is compiled once. Each disk is swapped in while it is in use."""
    return create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})


class MemoryDisk:
    scrub_pending = replaced = False
    lock = threading.RLock()

    def __init__(self, image):
        self.image = image

    @contextmanager
    def read(self):
        with self.lock, engine().begin() as connection:
            connection.connection.driver_connection.deserialize(self.image)
            yield connection

    @contextmanager
    def write(self):
        with self.read() as connection:
            yield connection
            connection.commit()
            self.image = connection.connection.driver_connection.serialize()

    def request_scrub(self):
        pass


class MemoryKeyring(Keyring):
    def __init__(self, folder, random):
        super().__init__(folder, random)
        self.files = {"tls.pem": one_tls_identity()}

    def tls_identity(self):
        return self.files["tls.pem"]

    def _read(self, name):
        return self.files.get(name)

    def _write(self, name, content, **_):
        self.files[name] = content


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


class Line:
    """Stands in for a gRPC stub: loses, repeats and cuts off messages, and lets a lying relay rewrite them."""

    def __init__(self, world, caller, address):
        self.world, self.caller = world, caller
        self.name = address.partition(":")[0]
        self.dice = Random(f"{world.seed} {world.step} {caller.name} {address}")  # its own, as dials run in threads

    def __getattr__(self, method):
        return lambda request, timeout: self.carry(method, request)

    def carry(self, method, request):
        world, server = self.world, self.world.members[self.name]
        serve = getattr(world.services[self.name], method)
        if world.healed:
            return serve(request, None)
        luck = self.dice.random()
        if luck < 0.02 or (self.caller.name in world.island) != (self.name in world.island):
            raise UnavailableError("The request was lost.")
        if luck < 0.05 and method in ("Fetch", "Accept"):
            world.restore(server)  # a failover between two calls of one sync
        if self.caller.name == "liar":
            self.lie(request)
        reply = serve(request, None)
        if luck > 0.95:
            with suppress(HippoError):
                serve(request, None)
        if 0.5 < luck < 0.53:
            raise UnavailableError("The reply was lost.")
        if self.name == "liar":
            self.lie(reply)
        return reply

    def lie(self, message):
        if getattr(message, "envelopes", None):
            envelopes = list(message.envelopes)
            self.dice.shuffle(envelopes)
            trick = self.dice.choice(["withhold", "tamper", "stranger", "replay", "truth"])
            if trick == "withhold":
                envelopes.pop()
            elif trick == "tamper":
                envelopes[0] = self.world.tampered(envelopes[0])
            elif trick == "stranger":
                envelopes += self.world.by_a_stranger()
            elif trick == "replay":
                envelopes += self.world.overheard[-20:]
            message.envelopes[:] = envelopes
        elif getattr(message, "ids", None) and hasattr(message, "closing") and self.dice.random() < 0.3:
            del message.ids[self.dice.randrange(len(message.ids))]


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
        rekeying.start(member.machine, None)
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
        self.heal()

    def anyone(self):
        return self.random.choice(list(self.members.values()))

    def sync(self, member):
        return sync_everything(member.machine, lambda address, _: nullcontext(Line(self, member, address)), _quiet)

    def publish(self, member):
        lesson_id = self.random.randbytes(1).hex()[0] * 32  # few, so that restored and cloned stores reuse them
        lesson = ClearedLesson(lesson_id, f"lesson {self.step}", (), (), "lesson", "", NOW + member.skew)
        publishing.publish(member.machine, self.circle_id, [lesson], self.project())

    def retract(self, member):
        key = member.machine.key.public.hex()
        own = sorted(lesson_id for author, lesson_id in member.followed if author == key)
        publishing.retract(member.machine, [bytes.fromhex(self.random.choice(own or ["0" * 32]))])

    def vote(self, member):
        if member.followed:
            subject = bytes.fromhex("".join(self.random.choice(sorted(member.followed))))
            publishing.vote(member.machine, self.circle_id, subject, self.project(), self.random.random() < 0.5)

    def rename(self, member):
        update_card(member.machine, person=f"person {self.step}")

    def revoke(self, _):
        """Honest people leave the owner's machine and the hub in. A stolen admin key does not."""
        actor, target = self.members[self.random.choice(["owner", "admin", "admin"])], self.anyone()
        if target.name != "owner" and (target.name != "hub" or actor.name == "admin"):
            keep = self.random.random() < 0.5
            hub_is_safe = actor.name != "owner" or target.name not in ("admin", "admin's clone")
            members.revoke(actor.machine, target.machine.key.public.hex(), TEAM, keep_lessons=keep and hub_is_safe)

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

    def tampered(self, envelope):
        message = records_pb2.Envelope.FromString(envelope)
        message.payload += records_pb2.Lesson(text=FORGED).SerializeToString()
        return message.SerializeToString()

    def by_a_stranger(self):
        key, victim = self.owner.machine.keys.new_key(), self.owner.machine.key.public
        lesson = Lesson(bytes(16), bytes(16), FORGED, (), (), "lesson", "", bytes(16), "", 0)
        bodies = [Grant(key.public, Role.ADMIN), lesson, Retract(victim, bytes(16))]
        return [seal(key, self.circle_id, body).envelope for body in bodies]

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
        held = {name: self.envelopes(member) for name, member in self.members.items()}
        if any(not self.trust(member).role(hub) and hub in self.trust(member).ever for member in self.members.values()):
            members.revoke(self.owner.machine, admin.hex(), TEAM)
        for _ in range(10):
            heads = [member.machine.circle(TEAM).head for member in self.members.values()]
            for member in self.members.values():
                self.sync(member)
            if heads == [member.machine.circle(TEAM).head for member in self.members.values()]:
                self.check(held)
                return
        raise AssertionError("the syncs never went quiet")

    def check(self, held):
        trust = self.trust(self.owner)
        honest = [m for m in self.members.values() if trust.role(m.machine.key.public) and m.name != "liar"]
        assert self.members["hub"] in honest
        final = {record_id(envelope) for envelope in self.envelopes(self.owner)}
        self.owner.follow(self.circle_id)
        for member in honest:
            assert set(map(record_id, self.envelopes(member))) == final, f"{member.name} holds other records"
            member.follow(self.circle_id)
            assert member.followed == self.owner.followed, f"{member.name} shows other lessons"
            afresh = Member("afresh", member.machine.keys, member.disk.image, self.random)
            afresh.follow(self.circle_id)
            assert member.followed == afresh.followed, f"the follower of {member.name} missed a change"
            for record in map(reopen, held[member.name]):
                subject = (record.signer.hex(), (record.subject or b"")[32:].hex())
                erased = record.type == "profile" or (record.type == "lesson" and subject in afresh.erased)
                assert record.id in final or erased, f"a {record.type} that {member.name} held is lost"


def _quiet(*_):
    pass


def simulate(seed):
    with tempfile.TemporaryDirectory() as folder:
        World(seed, Path(folder)).run()


def disagreements(seeds):
    for seed in seeds:
        try:
            simulate(seed)
        except AssertionError as error:
            yield seed, str(error).partition("\n")[0]


if __name__ == "__main__":
    failures = 0
    for failed_seed, reason in disagreements(range(*map(int, sys.argv[1:]))):
        failures += 1
        print(f"seed {failed_seed}: {reason}", flush=True)
    sys.exit(f"{failures} runs disagree." if failures else print("All runs agree."))
