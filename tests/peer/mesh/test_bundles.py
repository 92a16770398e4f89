import os

import pytest

from hippo_peer.sync.bundle import MAGIC, export_bundle, import_bundle
from hippo_peer.sync.folder import forget_folder, remember_folder
from hippo_peer.sync.rounds import peer_states
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, VersionError
from tests.machines import files_holding


@pytest.fixture
def pair(peer):
    first, second = peer("first").found(), peer("second")
    first.enrol(second)
    return first, second


@pytest.fixture
def bundle(pair, tmp_path):
    for text in ("one", "honest", "three"):
        pair[0].share(text)
    export_bundle(pair[0].store, pair[0].id(), tmp_path / "bundle")
    return (tmp_path / "bundle").read_bytes()


@pytest.fixture
def drive(pair, tmp_path):
    (tmp_path / "drive").mkdir()
    for one in pair:
        remember_folder(one.machine, one.id(), tmp_path / "drive")
    return tmp_path / "drive"


def take(one, content):
    (one.home / "given").write_bytes(content)
    return import_bundle(one.store, one.home / "given", lambda *_: None)


def test_a_bundle_is_taken_once(pair, bundle):
    assert [take(pair[1], bundle).received for _ in range(2)] == [3, 0]
    assert pair[1].shown() == ["honest", "one", "three"]


def test_a_forged_record_in_a_bundle_is_passed_over(pair, bundle):
    assert take(pair[1], bundle.replace(b"honest", b"forged")).rejected == 1
    assert pair[1].shown() == ["one", "three"]


def test_a_cut_or_oversized_bundle_gives_its_whole_records_and_says_so(pair, bundle):
    assert "cut short" in take(pair[1], bundle[:-10]).peers[0].error
    assert pair[1].shown() == ["honest", "one"]
    assert "16 KiB" in take(pair[1], bundle[:-4] + b"\xff" * 4).peers[0].error


def test_what_is_no_bundle_of_ours_is_refused(pair, bundle, peer):
    for content, error in ((b"", InvalidInputError), (bundle.replace(MAGIC + b"\1", MAGIC + b"\2"), VersionError)):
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
    assert (second.shown(), len(files_holding(drive, "sluggish"))) == (["sluggish"], 1)
    untouched = {path: path.stat().st_ino for path in drive.iterdir()}
    assert [(report.sent, report.received) for report in (second.sync(), first.sync())] == [(0, 0)] * 2
    assert untouched == {path: path.stat().st_ino for path in drive.iterdir()}
    first.retract([lesson_id])
    first.sync()
    assert not files_holding(drive, "sluggish")
    second.sync()
    assert not files_holding(second.home, "sluggish")


def test_the_others_put_back_what_leaves_the_folder(pair, drive):
    first, second = pair
    first.share("precious")
    first.sync(), second.sync()
    forget_folder(first.machine, first.id(), drive)
    assert (first.sync().peers, files_holding(drive, "precious")) == ([], [])
    second.sync()
    assert files_holding(drive, "precious")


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
