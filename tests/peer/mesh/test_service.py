"""The peer service over real gRPC and TLS, with callers and servers that misbehave."""

import time
from contextlib import ExitStack
from unittest.mock import Mock

import pytest

from hippo_engine.local.clock import current_time
from hippo_peer.circles import members
from hippo_peer.circles.cards import own_card, update_card
from hippo_peer.library.library import Library
from hippo_peer.records.bodies import Grant, Profile, Role
from hippo_peer.records.envelope import seal
from hippo_peer.serving import arrivals, limits, server
from hippo_peer.serving.server import listening
from hippo_peer.serving.service import PeerService
from hippo_peer.store.log import Page
from hippo_peer.sync import client, exchange, wire
from hippo_peer.sync.client import RemoteReplica, greet
from hippo_peer.sync.rounds import peer_states
from hippo_proto.errors import LimitError, RefusedError, UnavailableError
from hippo_proto.v1 import peer_pb2
from tests.machines import files_holding, free_port, wait_until
from tests.peer.mesh.rig import TEAM, cleared, unfinished_calls


def certificate(hub):
    return own_card(hub.machine).body.certificate


@pytest.fixture
def stub(team):
    hub = team[2]
    with client.dial(hub.address, certificate(hub)) as connected:
        yield connected


def log_in(stub, hub, caller, challenge=None, pinned=None, proof=None):
    key = caller.machine.key
    if proof is None:
        with caller.store.reading(hub.id()) as log:
            proof = log.trust.proof([key.public])
    challenge = challenge or greet(stub, hub.address)
    return RemoteReplica.log_in(stub, challenge, pinned or certificate(hub), key, hub.id(), proof)


def test_a_sync_moves_only_what_is_new_and_says_how_each_peer_stands(team, monkeypatch):
    owner, member, hub = team
    for name in ("https_proxy", "grpc_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("no_proxy", raising=False)
    for one in (owner, member) * 2:
        one.sync()
    owner.share("one")
    assert [(state.name, state.backlog) for state in peer_states(owner.machine)] == [("hub", 1)]
    stages = []
    sent, received = owner.sync(), member.sync(lambda *stage: stages.append(stage))
    assert [(report.sent, report.received) for report in (sent, received)] == [(1, 0), (0, 1)]
    assert stages[0] == ("From hub", 1, 1)
    assert all(
        state.last_success and not state.backlog for state in peer_states(owner.machine) + peer_states(hub.machine)
    )


def test_a_member_is_not_behind_by_what_it_relayed(team):
    owner, member, hub = team
    member.share("carried by hand")
    owner.take(*member.records())
    assert owner.sync().sent
    assert [(state.name, state.backlog) for state in peer_states(hub.machine)] == [("owner", 0)]


def test_a_sync_erases_from_the_records_and_the_global_store(team, peer, no_model):
    owner, _, _ = team
    laptop = peer("laptop")
    owner.enrol(laptop)
    lesson_ids = [owner.share(f"sluggish {number}") for number in range(3)]
    owner.sync(), laptop.sync()
    library = Library(laptop.machine, no_model)
    library.follow(current_time())
    library.db.close()
    assert "lessons.db" in files_holding(laptop.home, "sluggish")
    owner.retract(lesson_ids)
    owner.sync(), laptop.sync()
    assert not files_holding(laptop.home, "sluggish") + files_holding(owner.home, "sluggish")


def test_a_stranger_gets_nothing_and_leaves_nothing(team, stub, peer):
    _, _, hub = team
    stranger, before = peer("stranger"), hub.store.version()
    self_made = seal(stranger.machine.key, hub.id(), Grant(stranger.machine.key.public, Role.MEMBER))
    with pytest.raises(RefusedError, match="not a member"):
        log_in(stub, hub, stranger, proof=[*team[0].records(), self_made])
    with pytest.raises(RefusedError):
        RemoteReplica(stub, greet(stub, hub.address)).offer([])
    assert hub.store.version() == before


def test_an_address_that_keeps_failing_is_limited_for_the_minute_but_for_known_members(peer, monkeypatch, caplog):
    now = [0]
    monkeypatch.setattr(server, "RateLimiter", lambda: limits.RateLimiter(lambda: now[0]))
    owner, newcomer, hub = peer("owner").found(), peer("newcomer"), peer("hub").serve()
    owner.enrol(hub)
    owner.enrol(newcomer)  # of whom the hub has not heard, so its proof would have to be checked
    with client.dial(hub.address, certificate(hub)) as stub:
        for _ in range(limits.REFUSALS_A_MINUTE):
            with pytest.raises(RefusedError):
                RemoteReplica(stub, b"made up").marks()
        caplog.clear()
        with pytest.raises(LimitError, match="refused calls a minute"):
            log_in(stub, hub, newcomer)
        assert not caplog.records
        assert log_in(stub, hub, owner).offer([]).ids
        now[0] += 60
        assert log_in(stub, hub, newcomer).offer([]).ids


def test_the_rate_limit_is_for_an_address_and_for_a_whole_ipv6_network():
    limit = limits.RateLimiter(lambda: 0)
    for caller in ("ipv4:192.0.2.1:5000", "ipv6:%5B2001:db8::1%5D:5000") * 60:
        limit.count_refusal(caller)
    assert all(map(limit.is_over_limit, ["ipv4:192.0.2.1:5001", "ipv6:%5B2001:db8::2%5D:1"]))
    assert not any(map(limit.is_over_limit, ["ipv4:192.0.2.2:5000", "ipv6:%5Bfe80::1%25eth0%5D:5000"]))


@pytest.mark.parametrize("method", ["/hippo.v1.Peer/Accept", "/grpc.health.v1.Health/Check"])
def test_calls_that_never_finish_hold_up_no_member_even_at_the_same_address(team, method):
    _, member, hub = team
    with unfinished_calls(hub.address, certificate(hub), server.THREADS + 10, method=method) as calls:
        wait_until(lambda: sum(not call.done() for call in calls) == arrivals.MAX_PER_ADDRESS, "the rest are cut off")
        assert member.sync().peers[0].ok
        assert sum(not call.done() for call in calls) >= arrivals.MAX_PER_ADDRESS - 1


def test_a_call_is_cut_off_at_its_deadline_and_a_stream_is_refused(team, monkeypatch):
    hub = team[2]
    monkeypatch.setattr(arrivals, "CALL_SECONDS", 0.1)
    for method, code in (("/hippo.v1.Peer/Greet", "CANCELLED"), ("/grpc.health.v1.Health/Watch", "UNIMPLEMENTED")):
        with unfinished_calls(hub.address, certificate(hub), 1, method=method) as (call,):
            assert call.exception(30).code().name == code


def test_when_many_addresses_fill_the_server_the_busiest_gives_way():
    waiting, member, strangers = arrivals.Arrivals(), Mock(), [Mock() for _ in range(2 * arrivals.MAX_IN_ALL)]
    with ExitStack() as calls:
        calls.enter_context(waiting.awaiting(member, "ipv4:198.51.100.1:1"))
        for number, call in enumerate(strangers):
            calls.enter_context(waiting.awaiting(call, f"ipv4:192.0.2.{number % 16}:1"))
    assert not member.cancel.called
    assert sum(not call.cancel.called for call in strangers) == arrivals.MAX_IN_ALL - 1


def test_many_members_at_one_address_can_call_at_once(stub):
    request = peer_pb2.GreetRequest(oldest_version=1, newest_version=1)
    assert all(call.result().challenge for call in [stub.Greet.future(request, timeout=60) for _ in range(500)])


def test_a_challenge_serves_once_and_only_for_this_certificate(team, stub):
    _, member, hub = team
    challenge = greet(stub, hub.address)
    with pytest.raises(RefusedError, match="does not hold"):
        log_in(stub, hub, member, challenge, pinned=b"another server's")
    assert log_in(stub, hub, member, challenge).offer([]).ids
    with pytest.raises(RefusedError, match="already answered"):
        log_in(stub, hub, member, challenge)


def test_challenges_and_tokens_expire(peer):
    now = [time.time()]
    hub = peer("hub").found().serve(clock=lambda: now[0])
    with client.dial(hub.address, certificate(hub)) as stub:
        challenge, replica = greet(stub, hub.address), log_in(stub, hub, hub)
        now[0] += 4000
        for late in (lambda: log_in(stub, hub, hub, challenge), replica.marks):
            with pytest.raises(RefusedError, match="expired"):
                late()


def test_a_revoke_ends_a_session_at_its_next_call(team, stub):
    owner, member, hub = team
    replica = log_in(stub, hub, member)
    ids = replica.offer([]).ids
    with pytest.raises(LimitError):
        replica.lacking([b""] * 5001)
    members.revoke(owner.machine, member.key, TEAM)
    owner.sync()
    arguments = {"offer": [[]], "fetch": [ids], "marks": [], "lacking": [ids], "accept": [Page(b"", b"m", [], 0), []]}
    for method, given in arguments.items():
        with pytest.raises(RefusedError):
            getattr(replica, method)(*given)


def test_a_flood_of_grants_cannot_lock_a_member_out(team, peer):
    owner, member, hub = team
    thief = peer("thief")
    owner.enrol(thief, role="admin")
    stolen, victim = thief.machine.key, member.machine.key.public
    member.take(*thief.records())
    member.take(*(seal(stolen, hub.id(), Grant(victim, Role.READER, n.to_bytes(32))) for n in range(300)))
    assert member.sync().peers[0].ok


@pytest.mark.parametrize("junk", [b"", b"no certificate"])
def test_a_member_with_a_broken_certificate_stops_no_other_sync(team, junk):
    owner, member, hub = team
    profile = Profile("", "broken", (hub.address,), junk, 99, bytes(16))
    owner.take(seal(member.machine.key, hub.id(), profile))
    assert {result.name: result.ok for result in owner.sync().peers} == {"hub": True, "broken": False}


def test_a_member_cannot_fetch_from_another_circle_by_id(team, stub):
    _, member, hub = team
    hub.share("private", "personal")
    with hub.store.reading(hub.id("personal")) as log:
        ids = log.offer([]).ids
    replica = log_in(stub, hub, member)
    assert (replica.fetch(ids), replica.lacking(ids)) == ([], ids)


def test_an_impostor_at_the_address_fails_the_pin(peer):
    owner, laptop, impostor = peer("owner").found(), peer("laptop"), peer("impostor")
    update_card(owner.machine, addresses=(address := f"127.0.0.1:{free_port()}",))
    owner.enrol(laptop)
    with listening(PeerService(owner.machine), impostor.machine.keys.tls_identity(), address):
        assert "pinned certificate" in laptop.sync().peers[0].error
    assert "No answer" in peer_states(laptop.machine)[0].last_error
    with listening(PeerService(owner.machine), owner.machine.keys.tls_identity(), address):
        assert laptop.sync().peers[0].ok
        with (
            pytest.raises(UnavailableError, match="in use"),
            listening(PeerService(owner.machine), owner.machine.keys.tls_identity(), address),
        ):
            pass


def test_a_forged_record_fails_its_page_names_the_relay_and_stalls_nothing(peer):
    class Forger(PeerService):
        lying = True

        def Fetch(self, request, context):
            reply = super().Fetch(request, context)
            if Forger.lying:
                reply.envelopes[-1] = reply.envelopes[-1].replace(b"honest", b"forged")
            return reply

    relay, laptop = peer("relay").found().serve(Forger), peer("laptop")
    relay.enrol(laptop)
    relay.share("first"), relay.share("honest")
    report = laptop.sync()
    assert (report.rejected, report.peers[0].name, report.peers[0].ok, laptop.shown()) == (1, "relay", False, [])
    Forger.lying = False
    laptop.sync()
    assert laptop.shown() == ["first", "honest"]


def test_a_peer_cannot_hold_a_sync_for_ever_or_write_to_the_terminal(peer, monkeypatch):
    class Endless(PeerService):
        def Offer(self, request, context):
            return peer_pb2.Page(closing=time.time_ns().to_bytes(16), remaining=1)

    class Rude(PeerService):
        def Login(self, request, context):
            raise RefusedError("\x1b[2Jno\n" * 200)

    owner = peer("owner").found()
    owner.enrol(peer("endless").serve(Endless), peer("rude").serve(Rude))
    monkeypatch.setattr(exchange, "MAX_SECONDS", 0.2)
    errors = {result.name: result.error for result in owner.sync().peers}
    assert "resume" in errors["endless"]
    assert errors["rude"].isprintable() and len(errors["rude"]) <= 300


@pytest.mark.parametrize(("version", "verdict"), [(0, "too old"), (wire.NEWEST_VERSION + 1, "too new")])
def test_a_peer_of_another_version_is_told_so(stub, version, verdict):
    with pytest.raises(Exception, match=verdict):
        stub.Greet(peer_pb2.GreetRequest(oldest_version=version, newest_version=version))


def test_a_member_over_its_quota_resumes_in_the_next_hour(peer, monkeypatch):
    now = [time.time()]
    hub, greedy, modest = peer("hub").found().serve(quota_mib=1, clock=lambda: now[0]), peer("greedy"), peer("modest")
    hub.enrol(greedy, modest)
    monkeypatch.setattr("hippo_peer.store.log.PAGE_BYTES", 600_000)
    greedy.publish(*(cleared("x" * 4000) for _ in range(350)))
    first = greedy.sync()
    assert "Retry later" in first.peers[0].error
    assert modest.sync().peers[0].ok
    now[0] += 3600
    assert first.sent + greedy.sync().sent == 351
