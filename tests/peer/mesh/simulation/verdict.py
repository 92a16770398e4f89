"""What must hold once the faults have ended."""

import tempfile
from dataclasses import replace
from pathlib import Path

from hippo_peer.records.bodies import Lesson, Retract, Revoke, Vouch
from hippo_peer.records.envelope import of_type, reopen
from tests.peer.mesh.simulation.world import Member, World


def disagreements(seeds):
    for seed in seeds:
        try:
            simulate(seed)
        except AssertionError as error:
            yield seed, str(error).partition("\n")[0]


def simulate(seed):
    with tempfile.TemporaryDirectory() as folder:
        world = World(seed, Path(folder))
        world.run()
        held = {name: world.envelopes(member) for name, member in world.members.items()}
        world.heal()
        check_agreement(world, held)
        check_decisions(world)


def check_agreement(world, held):
    trust, owner = world.trust(world.owner), world.owner
    honest = [m for m in world.members.values() if trust.role(m.machine.key.public) and m.name != "liar"]
    assert world.members["hub"] in honest, "the hub is still revoked"

    def kept(envelopes):
        """A revoked key's content is held only by those whom it reached before the Revoke."""
        return {record.id: record for record in map(reopen, envelopes) if not trust.drops(record)}

    def shown(member):
        return {
            subject: lesson if trust.role(bytes.fromhex(lesson.author)) else replace(lesson, author_name="")
            for subject, lesson in member.followed.items()
            if lesson.visible
        }

    final = {record_id for record_id, record in kept(world.envelopes(owner)).items() if is_comparable(record, trust)}
    owner.follow(world.circle_id)
    for member in honest:
        own = {record.id for record in kept(world.envelopes(member)).values() if is_comparable(record, trust)}
        assert own == final, f"{member.name} holds other records"
        member.follow(world.circle_id)
        assert shown(member) == shown(owner), f"{member.name} shows other lessons"
        afresh = Member("afresh", member.machine.keys, member.disk.image, world.random)
        afresh.follow(world.circle_id)
        assert member.followed == afresh.followed, f"the follower of {member.name} missed a change"
        for record in kept(held[member.name]).values():
            subject = (record.signer.hex(), (record.subject or b"")[32:].hex())
            erased = record.type == "profile" or (record.type == "lesson" and subject in afresh.erased)
            assert record.id in final or erased, f"a {record.type} that {member.name} held is lost"


def is_comparable(record, trust):
    """A revoked key's later Profile erases its vouched one, but only where it arrived before the Revoke."""
    return record.type != "profile" or trust.role(record.signer)


def check_decisions(world):
    """From the records alone, since replicas that share a mistake in the rules of trust would agree on it."""
    records, owner = list(map(reopen, world.envelopes(world.owner))), world.trust(world.owner).owner
    retracted = {r.subject for r in of_type(Retract, records) if r.signer in (owner, r.body.author)}
    revoked = {revoke.body.key for revoke in of_type(Revoke, records) if revoke.signer == owner}
    vouched = {kept for vouch in of_type(Vouch, records) for kept in vouch.body.record_ids}
    lessons = list(of_type(Lesson, records))
    assert not retracted & {lesson.subject for lesson in lessons}, "a retracted lesson is still stored"
    allowed = {lesson.subject for lesson in lessons if lesson.signer not in revoked or lesson.id in vouched}
    shown = {bytes.fromhex("".join(subject)) for subject, lesson in world.owner.followed.items() if lesson.visible}
    assert shown <= allowed, "a revoked key's lesson is shown"
