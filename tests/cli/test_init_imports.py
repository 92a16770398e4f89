"""What `init` takes in from other tools."""

import re
import shutil
from contextlib import closing

import pytest

from tests.old_stores import OldStore

INIT = ("init", "--no-hooks", "--no-schedule")


@pytest.fixture
def moving(project):
    """A folder that only hippo-memory has used, on a machine with its global store."""
    shutil.rmtree(project.store)
    for folder, text in ((project.folder / ".hippo", "The port is 8080"), (project.home.parent, "Answer briefly")):
        with closing(OldStore(folder)) as old:
            old.memory("mem_01", text)
    return project


def stored(project, *flags):
    return [memory["content"] for memory in project.json("list", *flags)["memories"]]


def test_old_stores_are_offered_and_taken_only_when_asked_for(moving):
    assert "would import" in moving.hippo(*INIT, "--import-old", "--dry-run").stderr
    offer = moving.hippo(*INIT).stderr
    assert "`hippo import --hippo` in" in offer
    assert "`hippo import --hippo --global`" in offer
    assert stored(moving) == []
    assert moving.json(*INIT, "--import-old")["imported"] == 1
    assert (stored(moving), stored(moving, "--global")) == (["The port is 8080"], ["Answer briefly"])
    assert "hippo-memory" not in moving.hippo(*INIT).stderr


def test_the_commands_that_init_offers_find_the_old_stores(moving):
    moving.hippo(*INIT)
    assert [moving.json("import", "--hippo", *flags)["imported"] for flags in ([], ["--global"])] == [1, 1]


def test_a_broken_old_store_does_not_stop_the_set_up(moving):
    (moving.folder / ".hippo" / "hippo.db").write_text("Not a database at all. " * 10)
    assert "was not imported" in moving.hippo(*INIT, "--import-old").stderr
    assert stored(moving, "--global") == ["Answer briefly"]


def test_claude_codes_memory_of_the_project_comes_along_unless_learning_is_off(project, own_home):
    folder = own_home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project.folder)) / "memory"
    folder.mkdir(parents=True)
    (folder / "testing.md").write_text("The integration tests need a running Redis on port 6380.\n")
    assert [project.json(*INIT, *flags)["imported"] for flags in (["--no-learn"], [], [])] == [0, 1, 0]
    assert "Redis on port 6380" in stored(project)[0]
