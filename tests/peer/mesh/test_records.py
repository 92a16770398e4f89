from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_peer.identity.keys import SigningKey
from hippo_peer.identity.projects import normalise_origin
from hippo_peer.records import bodies
from hippo_peer.records.envelope import ForgedError, reopen, seal, sign_payload, verify, verify_all
from hippo_peer.store.marks import HeldMarks
from hippo_proto.v1 import records_pb2
from tests.peer.mesh.rig import lesson_body

KEY, OTHER = SigningKey(b"a" * 32), SigningKey(b"b" * 32)
CIRCLE = b"c" * 16
LESSON = seal(KEY, CIRCLE, lesson_body("Pass a timeout. 超时", bytes(16)))


@pytest.mark.parametrize(
    "body",
    [
        replace(LESSON.body, tags=("a", "b"), stack=("python",), created_ms=5),
        bodies.Feedback(OTHER.public, bytes(16), bytes(16), True, 2),
        bodies.Retract(OTHER.public, b""),
        bodies.Profile("person", "laptop", ("[::1]:80",), b"certificate", 3, bytes(16)),
        bodies.Grant(OTHER.public, bodies.Role.READER, KEY.public),
        bodies.Revoke(OTHER.public),
        bodies.Vouch((bytes(32),)),
    ],
)
def test_every_type_comes_back_as_it_was_signed(body):
    sealed = seal(KEY, CIRCLE, body)
    assert verify(sealed.envelope, CIRCLE) == reopen(sealed.envelope) == sealed


def test_no_byte_of_a_record_can_be_changed_or_cut():
    for at, byte in enumerate(LESSON.envelope):
        for damaged in (LESSON.envelope[:at], LESSON.envelope[:at] + bytes([byte ^ 1]) + LESSON.envelope[at + 1 :]):
            with pytest.raises(ForgedError):
                verify(damaged, CIRCLE)


def test_one_forgery_among_many_is_found():
    many = [LESSON.envelope] * 600
    assert verify_all(many, CIRCLE) == [LESSON] * 600
    with pytest.raises(ForgedError):
        verify_all([*many, LESSON.envelope[:-1]], CIRCLE)


def test_a_record_holds_in_no_other_circle_and_under_no_other_signer():
    payload = records_pb2.Envelope.FromString(LESSON.envelope).payload
    for envelope, circle in ((LESSON.envelope, b"d" * 16), (sign_payload(OTHER, "lesson", payload), CIRCLE)):
        with pytest.raises(ForgedError):
            verify(envelope, circle)


def test_what_a_relay_appends_is_dropped():
    assert verify(LESSON.envelope + b"\x7a\x03pad", CIRCLE) == LESSON


@given(st.sampled_from(["lesson", "feedback", "retract", "profile", "grant", "revoke", "vouch"]), st.binary())
def test_a_signed_payload_of_noise_is_never_a_crash(type_name, noise):
    header = records_pb2.Header(circle=CIRCLE, signer=KEY.public).SerializeToString()
    try:
        assert verify(sign_payload(KEY, type_name, noise + header), CIRCLE).type in (type_name, "malformed")
    except ForgedError as error:
        assert "signature" not in str(error)


@pytest.mark.parametrize("address", ["unix:/run/x.sock", "dns:///a:1", "a:0", "a:70000", "a", "a:1\n", "a,b:1"])
def test_a_profile_cannot_point_anywhere_but_a_host_and_port(address):
    payload = records_pb2.Profile(circle=CIRCLE, signer=KEY.public, addresses=[address]).SerializeToString()
    assert verify(sign_payload(KEY, "profile", payload), CIRCLE).body == bodies.Malformed()


def test_a_name_cannot_drive_a_terminal_or_start_a_line():
    assert bodies.Profile("a\x1b[2J\n", "\u202eb", (), b"", 1, b"").name == "a[2J (b)"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Acme/billing.git\n",
        "https://user:p@ss@example.com:8443/acme/billing/",
        "git@example.com:acme/billing.git",
        "example.com:/acme/billing",
        "ssh://git@example.com:22/acme/billing",
        "https://example.com/acme/billing.git?token=1",
    ],
)
def test_every_clone_has_one_origin_with_no_credentials(url):
    assert normalise_origin(url) == "example.com/acme/billing"


@pytest.mark.parametrize("url", ["", "/srv/billing", "../billing", "file:///srv/billing"])
def test_a_local_origin_names_no_project(url):
    assert normalise_origin(url) == ""


def test_few_marks_are_kept_and_one_is_always_near_any_fork():
    held = HeldMarks()
    for number in range(1, 5001):
        held = held.adding(number.to_bytes(16))
    ages = [5000 - int.from_bytes(mark) for mark in HeldMarks.parse(str(held)).marks]
    assert len(ages) < 32
    assert set(range(8)) <= set(ages)
    assert all(any(fork <= age <= 2 * fork for age in ages) for fork in range(1, 2000))
