"""One suite for the store, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from hippo_peer.circles import joining, members, publishing, settings
from hippo_peer.circles.cards import update_card
from hippo_peer.opening import open_machine
from hippo_peer.records.bodies import Grant, Retract, Role
from hippo_peer.records.envelope import Record, seal, sign_payload, verify
from hippo_peer.store import admission, schema
from hippo_peer.store.admission import Tally
from hippo_peer.store.log import Page
from hippo_peer.sync.exchange import LocalReplica
from hippo_proto.errors import LimitError, UnavailableError, VersionError
from hippo_proto.limits import MAX_MESSAGE_BYTES
from hippo_proto.v1 import records_pb2
from tests.peer.mesh.rig import BILLING, CRAWLER, TEAM, cleared, lesson_body


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture
def mesh(peer, url):
    return peer("laptop", database_url=url).found()


def granted(mesh, key, role=Role.MEMBER, replaces=b""):
    return seal(mesh.machine.keys.owner_key(mesh.id()), mesh.id(), Grant(key.public, role, replaces))


def stored_bytes(mesh):
    with mesh.store.read() as transaction:
        tables = (schema.records, schema.aside, schema.cards)
        return b"".join(e or b"" for t in tables for e in transaction.connection.scalars(select(t.c.envelope)))


def test_the_migration_builds_the_schema(mesh):
    with mesh.store.read() as transaction:
        context = MigrationContext.configure(transaction.connection, opts={"compare_type": False})
        assert compare_metadata(context, schema.metadata) == []


def test_a_long_chain_of_successors_from_a_stolen_key_does_not_stall_its_revoke(peer):
    owner, thief = peer("owner").found(), peer("thief")
    owner.enrol(thief, role="admin")
    keys = [number.to_bytes(32) for number in range(1, 1501)]
    owner.take(*(seal(thief.machine.key, owner.id(), Grant(new, Role.READER, old)) for old, new in pairwise(keys)))
    assert len(members.revoke(owner.machine, thief.key, TEAM).also_out) == len(keys) - 1


def test_a_newer_store_is_refused(mesh, url):
    with mesh.store.write() as transaction:
        transaction.connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(VersionError, match="Upgrade"):
        open_machine(mesh.home, database_url=url)


def test_publishing_is_whole_and_safe_to_repeat(mesh):
    circle, first = mesh.id().hex(), cleared("first")
    for too_big in (cleared("é" * 2049), replace(first, lesson_id="0" * 32, tags=("x" * 1000,) * 20)):
        with pytest.raises(LimitError, match="KiB"):
            mesh.publish(first, too_big)
    assert mesh.shown() == []
    assert mesh.publish(first) == {first.lesson_id}
    version = mesh.store.version()
    assert mesh.publish(first) == {first.lesson_id}
    assert mesh.store.version() == version
    assert publishing.circles_holding(mesh.machine, [first.lesson_id, "0" * 32]) == {first.lesson_id: [circle]}


def test_a_retracted_lesson_is_erased_and_never_stands_again(mesh):
    lesson_id = mesh.share("sluggish")
    record = verify(mesh.envelopes()[-1], mesh.id())
    assert mesh.retract([lesson_id]) == [TEAM]
    assert mesh.retract([lesson_id]) == []
    mesh.take(record, seal(mesh.machine.key, mesh.id(), lesson_body("sluggish too", bytes.fromhex(lesson_id))))
    for circle in (TEAM, "personal"):
        assert not mesh.publish(cleared("sluggish", lesson_id), circle=circle)
    assert b"sluggish" not in stored_bytes(mesh)
    assert mesh.changes("").erased == [(mesh.key, lesson_id)]


def test_a_record_waits_for_its_grant(mesh):
    key = mesh.machine.keys.new_key()
    assert mesh.take(seal(key, mesh.id(), lesson_body("early"))) == Tally(rejected=1)
    assert mesh.shown() == []
    assert mesh.take(granted(mesh, key)) == Tally(received=2)
    assert mesh.shown() == ["early"]
    assert [verify(envelope, mesh.id()).type for envelope in mesh.envelopes()[-2:]] == ["grant", "lesson"]


def test_what_waits_is_bounded_and_can_be_erased(mesh, monkeypatch):
    monkeypatch.setattr(admission, "MAX_ASIDE", 3)
    key = mesh.machine.keys.new_key()
    waiting = [seal(key, mesh.id(), lesson_body(f"waiting {number}")) for number in range(5)]
    for record in waiting:
        mesh.take(record)
    owner = mesh.machine.keys.owner_key(mesh.id())
    mesh.take(seal(owner, mesh.id(), Retract(key.public, waiting[4].body.lesson_id)))
    mesh.take(waiting[4])
    assert [f"waiting {number}".encode() in stored_bytes(mesh) for number in range(5)] == [0, 0, 1, 1, 0]


def test_unknown_types_are_relayed_and_malformed_or_oversized_records_are_not(mesh):
    header = records_pb2.Header(circle=mesh.id(), signer=mesh.machine.key.public).SerializeToString()
    padded = records_pb2.Lesson(text="x" * 20_000).SerializeToString()
    unknown, *bad = (
        sign_payload(mesh.machine.key, *content)
        for content in (("poll", header), ("lesson", header), ("poll", header + padded))
    )
    before = mesh.envelopes()
    assert mesh.take(*(verify(envelope, mesh.id()) for envelope in (*bad, unknown))) == Tally(1, 2)
    assert mesh.envelopes() == [*before, unknown]


def test_a_successors_retract_erases_once_the_owner_names_it(mesh):
    old, new = mesh.machine.keys.new_key(), mesh.machine.keys.new_key()
    lesson = seal(old, mesh.id(), lesson_body("sluggish"))
    by_admin = seal(mesh.machine.key, mesh.id(), Grant(new.public, Role.MEMBER, old.public))
    mesh.take(granted(mesh, old), lesson, by_admin, seal(new, mesh.id(), Retract(old.public, lesson.body.lesson_id)))
    assert (mesh.shown(), b"sluggish" in stored_bytes(mesh)) == ([], True)
    mesh.take(granted(mesh, new, replaces=old.public))
    assert b"sluggish" not in stored_bytes(mesh)


def test_a_new_profile_erases_the_old_name(mesh):
    update_card(mesh.machine, person="Maiden")
    update_card(mesh.machine, person="Married")
    mesh.share("text")
    assert mesh.lessons()[0].author_name == "Married (laptop)"
    assert b"Maiden" not in stored_bytes(mesh)


def test_changes_hold_only_what_was_touched(mesh):
    key, cursor = mesh.machine.keys.new_key(), ""

    def news():
        nonlocal cursor
        lessons, more = [], True
        while more:
            changes = mesh.changes(cursor, limit=2)
            lessons, cursor, more = lessons + changes.lessons, changes.cursor, changes.more
        return sorted((lesson.text, lesson.visible, len(lesson.helped)) for lesson in lessons)

    mine = mesh.share("mine")
    mesh.take(granted(mesh, key), *(seal(key, mesh.id(), lesson_body(text)) for text in "abc"))
    assert len(news()) == 4
    mesh.take(granted(mesh, mesh.machine.keys.new_key()))
    assert news() == []
    for project in (BILLING, CRAWLER, CRAWLER):
        mesh.vote(mesh.key, mine, project, helped=True)
    assert news() == [("mine", True, 2)]
    for act, visible in (({}, False), ({"undo": True}, True)):
        members.mute(mesh.machine, key.public.hex(), **act)
        assert news() == [(text, visible, 0) for text in "abc"]
    members.revoke(mesh.machine, key.public.hex(), TEAM)
    assert news() == [(text, False, 0) for text in "abc"]
    assert mesh.changes(f"{'0' * 32}.1.1").reset


def test_a_page_of_large_lessons_fits_in_a_message(mesh):
    key = mesh.machine.key.public
    mesh.take(*(Record(n.to_bytes(32), key, lesson_body("x"), bytes(16_000)) for n in range(300)))
    with mesh.store.reading(mesh.id()) as log:
        first = log.offer([b"unknown"])
        second = log.offer([first.closing])
        assert sum(map(len, log.fetch(first.ids))) < MAX_MESSAGE_BYTES
    assert (first.opening, second.opening, second.remaining) == (b"", first.closing, 0)
    assert len(first.ids) + len(second.ids) == log.circle.head


def test_a_mark_is_kept_only_with_everything_before_it(mesh):
    replica, lesson = LocalReplica(mesh.store, mesh.id(), b"peer"), seal(mesh.machine.key, mesh.id(), lesson_body("x"))
    assert replica.accept(Page(b"", b"one", [lesson.id], 0), []) == (Tally(), False)
    assert replica.accept(Page(b"never held", b"one", [lesson.id], 0), [lesson.envelope]) == (Tally(1), False)
    assert replica.marks() == []
    assert replica.accept(Page(b"", b"one", [lesson.id], 0), []) == (Tally(), True)
    assert replica.marks() == [b"one"]


def test_a_reader_among_eight_writers_misses_nothing(mesh):
    marks, seen = [], set()

    def read():
        with mesh.store.reading(mesh.id()) as log:
            page = log.offer(marks)
        marks[:] = [page.closing]
        seen.update(page.ids)

    with ThreadPoolExecutor(8) as pool:
        writes = [pool.submit(mesh.share, f"lesson {number}") for number in range(40)]
        while not all(write.done() for write in writes):
            read()
    read()
    assert len(seen) == len(mesh.envelopes()) == 42


def test_a_replica_that_goes_silent_loses_its_lock(peer, postgres, monkeypatch):
    mesh = peer("hub", database_url=postgres.new_database()).found()
    monkeypatch.setattr("hippo_peer.store.postgres.STALLED_WRITER_MS", 100)
    with pytest.raises(UnavailableError, match="Retry later"), mesh.store.writing(mesh.id()):
        monkeypatch.setattr("hippo_peer.store.postgres.STALLED_WRITER_MS", 30_000)
        mesh.share("from another replica")
    assert mesh.shown() == ["from another replica"]


def test_projects_use_the_circles_chosen_for_them(mesh):
    def used(project):
        return [circle.name for circle in settings.circles_for(mesh.machine, project)]

    settings.use(mesh.machine, TEAM, "git@example.com:Acme/*")
    assert (used(BILLING), used(CRAWLER)) == (["personal", TEAM], ["personal"])
    settings.use(mesh.machine, TEAM, CRAWLER, only=True)
    assert used(CRAWLER) == [TEAM]
    settings.stop_using(mesh.machine, TEAM, CRAWLER)
    assert used(CRAWLER) == ["personal"]
    version = mesh.store.version()
    settings.hold_all(mesh.machine, TEAM, True)
    assert [circle.hold_all for circle in settings.all_circles(mesh.machine)] == [False, True]
    assert mesh.store.version() != version


def test_leaving_takes_the_whole_circle(mesh, url):
    mesh.share("sluggish")
    joining.leave(mesh.machine, TEAM)
    assert b"sluggish" not in stored_bytes(mesh)
    assert [circle.name for circle in open_machine(mesh.home, database_url=url).store.circles()] == ["personal"]
