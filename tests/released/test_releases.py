"""What each release stored still opens whole, and what it offered is still there."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.machines import files_holding
from tests.projects import LESSON, PYTHON
from tests.released.freeze import RETRACTED
from tests.released.surface import surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/data.zip"))
DECAYING = ("strength", "idle_days", "confidence")


def test_there_is_a_release_to_test():
    assert RELEASES


def test_nothing_that_was_released_has_gone(project):
    released = {line for release in RELEASES for line in (release / "surface.txt").read_text().splitlines()}
    removed = Path(__file__).with_name("removed.txt").read_text().splitlines()  # each has its line in the changelog
    assert released - surface(project) == set(removed)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_stores_keys_card_invite_and_bundle_still_work(release, tmp_path, make_project):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path)
    laptop, desktop = (make_project("app", PYTHON, home=name) for name in ("laptop", "desktop"))
    for project in (laptop, desktop):
        project.hippo("adopt")
    for was, now in zip(json.loads((tmp_path / "expected.json").read_text()), laptop.json("export"), strict=True):
        assert {key: now[key] for key in was if key not in DECAYING}.items() <= was.items()
    assert laptop.json("snapshot", "show")["snapshot"]["task"] == "Port auth"
    assert len(laptop.json("conflicts")["conflicts"]) == laptop.json("status")["global_lessons"] == 1
    assert laptop.load({"content": RETRACTED}).skipped == 1
    assert laptop.json("peer", "invite", (tmp_path / "desktop.card").read_text())["invite"]
    desktop.hippo("peer", "join", (tmp_path / "desktop.invite").read_text())
    desktop.hippo("sync", "--import", tmp_path / "laptop.bundle")
    assert [hit["content"] for hit in desktop.json("recall", "requests timeout, git stash")["results"]] == [LESSON]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_it_stored_can_be_forgotten_without_a_trace(release, tmp_path, make_project):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path)
    laptop = make_project("app", PYTHON)
    laptop.hippo("adopt")
    (decision,) = [memory for memory in laptop.json("export") if "Use PostgreSQL" in memory["content"]]
    assert files_holding(tmp_path / "laptop", "Use PostgreSQL")
    laptop.Forget(id=decision["id"])
    assert not files_holding(tmp_path / "laptop", "Use PostgreSQL")
