import io
import os
import shutil
from contextlib import suppress

import pytest

from hippo_peer.circles import joining, members, rekeying
from hippo_peer.circles.cards import update_card
from hippo_peer.identity.encryption import exchange_private_key, exchange_public_key
from hippo_peer.identity.keys import SigningKey
from hippo_peer.records.bodies import Grant, Role
from hippo_peer.records.envelope import seal
from hippo_peer.sync import folder
from hippo_peer.sync.bundle import MAGIC, BundleReader, export_bundle, import_bundle, write_bundle
from hippo_peer.sync.folder import forget_folder, remember_folder
from hippo_peer.sync.rounds import peer_states
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, RefusedError, VersionError
from tests.machines import files_holding
from tests.peer.mesh.rig import TEAM


@pytest.fixture
def pair(peer):
    first, second = peer("first").found(), peer("second")
    first.enrol(second)
    return first, second


@pytest.fixture
def bundle(pair, tmp_path):
    for text in ("one", "honest", "three"):
        pair[0].share(text)
    export_bundle(pair[0].machine, pair[0].id(), tmp_path / "bundle")
    return (tmp_path / "bundle").read_bytes()


@pytest.fixture
def drive(pair, tmp_path):
    (tmp_path / "drive").mkdir()
    for one in pair:
        remember_folder(one.machine, one.id(), tmp_path / "drive")
    return tmp_path / "drive"


def take(one, content):
    (one.home / "given").write_bytes(content)
    return import_bundle(one.machine, one.home / "given", lambda *_: None)


def plain_bundle(one):
    """A bundle as 0.1.0 wrote it."""
    return (
        MAGIC
        + b"\1"
        + one.id()
        + b"".join(len(envelope).to_bytes(4) + envelope for envelope in [*one.envelopes(), b""])
    )


def own_file(one, drive):
    return drive / f"{one.id().hex()[:12]}-{one.key[:24]}.bundle"


def readable(one, drive, word):
    """The bundles in which this machine's key finds the word."""
    found = []
    for path in drive.iterdir():
        with path.open("rb") as file:
            reader = BundleReader(file, path.name)
            if reader.is_for(one.machine.key.public) and word.encode() in b"".join(reader.envelopes(one.machine.key)):
                found.append(path)
    return found


def test_a_bundle_is_taken_once(pair, bundle):
    assert [take(pair[1], bundle).received for _ in range(2)] == [3, 0]
    assert pair[1].shown() == ["honest", "one", "three"]


def test_a_forged_record_in_a_bundle_is_passed_over(pair, bundle):
    forged, file = [envelope.replace(b"honest", b"forged") for envelope in pair[0].envelopes()], io.BytesIO()
    write_bundle(file, pair[0].id(), [pair[1].machine.key.public], forged)
    assert take(pair[1], file.getvalue()).rejected == 1
    assert pair[1].shown() == ["one", "three"]


def test_a_cut_or_oversized_bundle_gives_its_whole_records_and_says_so(pair, bundle):
    assert "cut short" in take(pair[1], bundle[:-30]).peers[0].error
    assert pair[1].shown() == ["honest", "one"]
    assert "16 KiB" in take(pair[1], bundle[:-20] + b"\xff" * 4).peers[0].error


def test_what_is_no_bundle_of_ours_is_refused(pair, bundle, peer):
    for content, error in ((b"", InvalidInputError), (bundle.replace(MAGIC + b"\2", MAGIC + b"\3"), VersionError)):
        with pytest.raises(error):
            take(pair[1], content)
    with pytest.raises(NotFoundError, match="Join"):
        take(peer("stranger"), bundle)


def test_a_bundle_over_the_limit_is_not_read(pair, bundle, drive, monkeypatch):
    first, second = pair
    first.sync()
    monkeypatch.setattr("hippo_peer.sync.bundle.MAX_IMPORT_BYTES", 100)
    with pytest.raises(LimitError):
        take(second, bundle)
    assert "over the limit" in second.sync().peers[0].error
    assert second.shown() == []


def test_a_lesson_lies_in_a_folder_once_and_its_retraction_takes_it_out(pair, drive):
    first, second = pair
    lesson_id = first.share("sluggish")
    for one in (first, second, first):
        one.sync()
    assert (second.shown(), len(readable(second, drive, "sluggish"))) == (["sluggish"], 1)
    untouched = {path: path.stat().st_ino for path in drive.iterdir()}
    assert [(report.sent, report.received) for report in (second.sync(), first.sync())] == [(0, 0)] * 2
    assert untouched == {path: path.stat().st_ino for path in drive.iterdir()}
    first.retract([lesson_id])
    first.sync()
    assert not readable(second, drive, "sluggish")
    second.sync()
    assert not files_holding(second.home, "sluggish")


def test_the_others_put_back_what_leaves_the_folder(pair, drive):
    first, second = pair
    first.share("precious")
    first.sync(), second.sync()
    forget_folder(first.machine, first.id(), drive)
    assert (first.sync().peers, readable(first, drive, "precious")) == ([], [])
    second.sync()
    assert readable(first, drive, "precious")


def test_junk_in_a_folder_is_a_warning_and_a_missing_folder_an_error(pair, drive):
    first, second = pair
    first.share("text")
    first.sync()
    prefix = first.id().hex()[:12]
    (drive / f"{prefix}-0.bundle").write_text("junk")
    os.mkfifo(drive / f"{prefix}-1.bundle")
    (result,) = second.sync().peers
    assert (result.ok, "not a bundle" in result.error, second.shown()) == (True, True, ["text"])
    drive.rename(drive.with_name("unmounted"))
    assert not second.sync().peers[0].ok
    assert "mounted" in peer_states(second.machine)[0].last_error
    assert not drive.exists()


def test_a_member_carries_lessons_between_a_folder_and_a_hub(pair, drive, peer):
    first, second = pair
    hub = peer("hub").serve()
    first.enrol(hub)
    hub.share("from the hub")
    first.sync()
    report = second.sync()
    assert ([result.name for result in report.peers], second.shown()) == ([str(drive)], ["from the hub"])


def test_keys_convert_as_libsodium_converts_them():
    key = SigningKey(bytes(range(32)))
    expected = bytes.fromhex("4701d08488451f545a409fb58ae3e58581ca40ac3f7f114698cd71deac73ca01")
    assert exchange_public_key(key.public).public_bytes_raw() == expected
    assert exchange_private_key(key).public_key().public_bytes_raw() == expected


def test_only_those_who_were_members_can_read_a_bundle(pair, bundle, peer):
    assert b"honest" not in bundle and b"first" not in bundle
    pair[0].enrol(late := peer("late"))
    with pytest.raises(RefusedError, match="not encrypted to this machine"):
        take(late, bundle)
    readdressed = bundle.replace(pair[1].machine.key.public, late.machine.key.public)
    assert "damaged" in take(late, readdressed).peers[0].error
    assert late.shown() == []


def test_no_byte_of_a_bundle_can_change_unnoticed(pair, bundle, tmp_path):
    for place in range(len(bundle)):
        (tmp_path / "changed").write_bytes(bundle[:place] + bytes([bundle[place] ^ 1]) + bundle[place + 1 :])
        with (tmp_path / "changed").open("rb") as file, suppress(InvalidInputError, VersionError):
            reader = BundleReader(file, "changed")
            if reader.is_for(pair[1].machine.key.public):
                assert set(reader.envelopes(pair[1].machine.key)) <= set(pair[0].envelopes())
                assert reader.damage


def test_a_grant_to_bytes_that_are_no_key_stops_no_bundle(pair, drive):
    first, second = pair
    first.take(*(seal(first.machine.key, first.id(), Grant(bytes([n]) + bytes(31), Role.READER)) for n in range(3)))
    first.share("text")
    first.sync(), second.sync()
    assert second.shown() == ["text"]


def test_a_plain_bundle_is_read_and_its_writer_is_named_until_it_upgrades(pair, drive):
    first, second = pair
    second.share("sluggish")
    assert "0.1.0" in take(first, plain_bundle(second)).peers[0].error
    second.share("another")
    own_file(second, drive).write_bytes(plain_bundle(second))
    for _ in range(2):
        (result,) = first.sync().peers
        assert result.ok and "0.1.0: second." in result.error
    assert first.shown() == ["another", "sluggish"]
    assert [one.sync().peers[0].error for one in (second, first)] == [None, None]
    assert not files_holding(drive, "sluggish")


def test_a_plain_bundle_that_no_member_will_replace_is_named(pair, drive):
    first, second = pair
    own_file(second, drive).write_bytes(plain_bundle(second))
    members.revoke(first.machine, second.key, TEAM)
    assert f"delete: {own_file(second, drive).name}" in first.sync().peers[0].error


@pytest.mark.parametrize("backwards", [False, True])
def test_a_revoked_member_neither_reads_nor_adds_through_the_folder(pair, drive, peer, monkeypatch, backwards):
    first, second = pair
    listed = folder._bundles
    monkeypatch.setattr(folder, "_bundles", lambda *where: sorted(listed(*where), reverse=backwards))
    first.enrol(third := peer("third"))
    remember_folder(third.machine, third.id(), drive)
    for one in (first, second, third):
        one.sync()
    members.revoke(first.machine, second.key, TEAM)
    second.share("unwanted")
    update_card(second.machine, name="unwanted")
    for one in (second, first, third):
        one.share(f"by {one.key}")
        assert one.sync().peers[0].error is None
    assert "revoked" in second.sync().peers[0].error
    assert not readable(second, drive, first.key) + readable(second, drive, third.key)
    assert third.shown() == sorted(f"by {one.key}" for one in (first, third))
    assert not files_holding(first.home, "unwanted") + files_holding(third.home, "unwanted")
    assert readable(first, drive, "unwanted") == [own_file(second, drive)]


def test_a_newcomer_gets_the_lessons_of_a_member_who_is_away(pair, drive, peer):
    first, second = pair
    second.share("sluggish")
    second.sync(), first.sync()
    first.enrol(third := peer("third"))
    remember_folder(third.machine, third.id(), drive)
    first.sync()
    assert (third.sync().peers[0].error, third.shown()) == (None, ["sluggish"])
    for one in (second, first, third):
        one.sync()
    assert readable(third, drive, "sluggish") == [own_file(second, drive)]


@pytest.mark.parametrize(
    "pattern",
    [
        "{} (Ana's conflicted copy 2026-01-02).bundle",
        "{}.sync-conflict-20260102-030405-ABCDEFG.bundle",
        "{}-LAPTOP.bundle",
        "{} 2.bundle",
        "{}.bundle.conflict1",
        "Copy of {}.bundle",
    ],
)
def test_conflict_copies_of_our_own_bundle_are_removed_and_nothing_else(pair, drive, pattern):
    first, second = pair
    lesson_id = first.share("sluggish")
    second.sync(), first.sync()
    ours, theirs = (drive / pattern.format(own_file(one, drive).stem) for one in pair)
    shutil.copy(own_file(first, drive), ours), shutil.copy(own_file(second, drive), theirs)
    (note := own_file(first, drive).with_suffix(".txt")).write_text("someone's note")
    first.retract([lesson_id])
    assert first.sync().peers[0].error is None
    assert set(drive.iterdir()) == {own_file(first, drive), own_file(second, drive), theirs, note}
    ours.write_bytes(plain_bundle(first))
    forget_folder(first.machine, first.id(), drive)
    assert set(drive.iterdir()) == {own_file(second, drive), theirs, note}


@pytest.mark.parametrize(("ending", "size"), [(".bundle.bak", None), (" (1).bundle", 10), (" 2.bundle", 0)])
def test_a_copy_is_removed_though_nothing_else_changed_or_it_is_cut_short(pair, drive, ending, size):
    first, second = pair
    second.sync(), first.sync()
    own = own_file(first, drive)
    own.with_name(own.stem + ending).write_bytes(own.read_bytes()[:size])
    assert first.sync().peers[0].error is None
    assert set(drive.iterdir()) == {own, own_file(second, drive)}


def test_a_rotated_key_takes_over_its_place_in_the_folder(pair, drive):
    first, second = pair
    second.share("kept")
    second.sync(), first.sync()
    rotated = rekeying.rotate(second.machine)
    joining.join(second.machine, members.invite(first.machine, [rotated.card], TEAM, replaces=rotated.old_key).invite)
    first.share("later")
    assert [one.sync().peers[0].error for one in (first, second, first)] == [None] * 3
    assert first.shown() == second.shown() == ["kept", "later"]
    assert set(drive.iterdir()) == {own_file(one, drive) for one in pair}
