"""A network that loses, repeats and cuts off messages, with a relay on it that lies."""

from contextlib import suppress
from random import Random

from hippo_peer.records.bodies import Grant, Lesson, Retract, Role
from hippo_peer.records.envelope import seal
from hippo_proto.errors import HippoError, UnavailableError
from hippo_proto.v1 import records_pb2

FORGED = "forged"


class Line:
    """Stands in for a gRPC stub."""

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
                envelopes[0] = tampered(envelopes[0])
            elif trick == "stranger":
                envelopes += by_a_stranger(self.world.owner.machine, self.world.circle_id)
            elif trick == "replay":
                envelopes += self.world.overheard[-20:]
            message.envelopes[:] = envelopes
        elif getattr(message, "ids", None) and hasattr(message, "closing") and self.dice.random() < 0.3:
            del message.ids[self.dice.randrange(len(message.ids))]


def tampered(envelope):
    message = records_pb2.Envelope.FromString(envelope)
    message.payload += records_pb2.Lesson(text=FORGED).SerializeToString()
    return message.SerializeToString()


def by_a_stranger(victim, circle_id):
    key = victim.keys.new_key()
    lesson = Lesson(bytes(16), bytes(16), FORGED, (), (), "lesson", "", bytes(16), "", 0)
    bodies = [Grant(key.public, Role.ADMIN), lesson, Retract(victim.key.public, bytes(16))]
    return [seal(key, circle_id, body).envelope for body in bodies]
