from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_peer.identity.keys import SigningKey
from hippo_peer.records.bodies import Feedback, Grant, Retract, Revoke, Role, Vouch
from hippo_peer.records.envelope import seal
from hippo_peer.records.trust import FULL_PROOF_RECORDS, Trust
from tests.peer.mesh.rig import lesson_body

KEYS = OWNER, ADMIN, SECOND_ADMIN, INVITER, MEMBER, READER, NEW = [SigningKey(bytes([n]) * 32) for n in range(7)]
ID = bytes(16)


def by(key, body):
    return seal(key, b"circle", body)


def grant(signer, key, role, replaces=None):
    return by(signer, Grant(key.public, role, replaces.public if replaces else b""))


def revoke(signer, key):
    return by(signer, Revoke(key.public))


def vouch(signer, *records):
    return by(signer, Vouch(tuple(record.id for record in records)))


INVITED = grant(INVITER, MEMBER, Role.MEMBER)
LESSON = by(MEMBER, lesson_body("text", ID))
BASE = [
    *(grant(OWNER, admin, Role.ADMIN) for admin in (ADMIN, SECOND_ADMIN)),
    grant(ADMIN, INVITER, Role.INVITER),
    INVITED,
    grant(INVITER, READER, Role.READER),
]


def trust(*records):
    return Trust(OWNER.public, [*BASE, *records])


def test_each_role_may_do_only_its_part():
    allowed_from = {
        Role.MEMBER: lambda key: by(key, lesson_body("text")),
        Role.INVITER: lambda key: grant(key, NEW, Role.READER),
        Role.ADMIN: lambda key: grant(key, NEW, Role.MEMBER, replaces=READER),
        Role.OWNER: lambda key: grant(key, NEW, Role.ADMIN),
    }
    for key in KEYS:
        role = trust().role(key.public)
        assert all(trust().admits(act(key)) == (role >= needed) for needed, act in allowed_from.items())
        for body in (Vouch(()), Revoke(bytes(32)), Retract(bytes(32), ID)):
            assert trust().admits(by(key, body)) == (role >= Role.ADMIN)


def test_a_revoke_puts_out_those_who_stood_through_the_key_unless_vouched_for():
    out = revoke(ADMIN, INVITER)
    assert not trust(out).counts(LESSON)
    assert trust(out).admits(LESSON)
    assert trust(out, vouch(ADMIN, INVITED)).counts(LESSON)
    assert trust(out, grant(ADMIN, MEMBER, Role.MEMBER)).counts(LESSON)


def test_admins_cannot_revoke_each_other_but_any_key_can_revoke_itself():
    assert trust(revoke(ADMIN, SECOND_ADMIN)).role(SECOND_ADMIN.public) == Role.ADMIN
    assert not any(trust(revoke(key, key)).role(key.public) for key in (ADMIN, READER))


def test_a_revoked_admins_decisions_count_only_if_the_owner_vouches():
    decision, out = revoke(SECOND_ADMIN, MEMBER), revoke(OWNER, SECOND_ADMIN)
    assert not trust(decision).role(MEMBER.public)
    assert trust(decision, out, vouch(ADMIN, decision), vouch(SECOND_ADMIN, decision)).role(MEMBER.public)
    assert not trust(decision, out, vouch(OWNER, decision)).role(MEMBER.public)


def test_the_author_and_the_owner_erase_and_an_admin_only_hides():
    retracts = {key: by(key, Retract(MEMBER.public, ID)) for key in (MEMBER, OWNER, SECOND_ADMIN)}
    assert [trust().erases(retract) for retract in retracts.values()] == [True, True, False]
    assert not trust().shown([LESSON], [retracts[SECOND_ADMIN]])
    assert trust(revoke(OWNER, SECOND_ADMIN)).shown([LESSON], [retracts[SECOND_ADMIN]])


def test_a_stolen_admin_key_cannot_erase_by_naming_a_successor():
    retract, theft = by(NEW, Retract(MEMBER.public, ID)), grant(SECOND_ADMIN, NEW, Role.MEMBER, replaces=MEMBER)
    assert trust(theft).hides(retract)
    assert not trust(theft).erases(retract)
    assert not trust(theft, revoke(OWNER, SECOND_ADMIN)).hides(retract)
    assert trust(grant(OWNER, NEW, Role.MEMBER, replaces=MEMBER)).erases(retract)


def test_a_thief_cannot_displace_a_vouched_lesson_with_a_lower_id():
    low, high = sorted((by(MEMBER, lesson_body(text, ID)) for text in "ab"), key=lambda record: record.id)
    assert trust().shown([high, low], []) == low
    assert trust(revoke(OWNER, MEMBER), vouch(OWNER, high)).shown([high, low], []) == high


def test_the_latest_vote_counts_and_harm_wins_a_tie():
    def outcome(*votes):
        return list(trust().votes(by(MEMBER, Feedback(ADMIN.public, ID, ID, *vote)) for vote in votes).values())

    assert outcome((True, 2), (False, 1)) == [True]
    assert outcome((True, 1), (False, 1)) == outcome((False, 1), (True, 1)) == [False]


@st.composite
def histories(draw):
    records, keys = list(BASE), st.sampled_from(KEYS)
    for kind in draw(st.lists(st.sampled_from([grant, revoke, vouch]), max_size=12)):
        arguments = {grant: (keys, st.integers(1, 4)), revoke: (keys,), vouch: (st.sampled_from(list(records)),)}
        records.append(kind(draw(keys), *map(draw, arguments[kind])))
    return records


@given(histories(), st.randoms())
def test_order_does_not_matter_and_admission_only_grows(records, random):
    whole = Trust(OWNER.public, records)
    shuffled = Trust(OWNER.public, random.sample(records, len(records)))
    part = Trust(OWNER.public, random.sample(records, len(records) // 2))
    assert all(whole.role(key.public) == shuffled.role(key.public) for key in KEYS)
    assert all(whole.admits(record) for record in part.records)


@pytest.mark.parametrize("room", [0, FULL_PROOF_RECORDS])
@given(histories())
def test_a_proof_shows_a_stranger_the_same_standing(room, records):
    whole = Trust(OWNER.public, records)
    with patch("hippo_peer.records.trust.FULL_PROOF_RECORDS", room):
        for key in KEYS:
            assert Trust(OWNER.public, whole.proof([key.public])).role(key.public) == whole.role(key.public)
