"""A store lives where git's commands, moves, other homes and sandboxes leave it whole."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from hippo_engine.local.project import create_project, find_project
from hippo_engine.relocation import follow_rename
from tests.faults.test_surroundings import hippo
from tests.machines import files_holding, git
from tests.node.test_care import contents, findings
from tests.projects import LESSON, PYTHON

RULE = "Never push straight to the release branch"
INIT = ("init", "--no-hooks", "--no-schedule", "--no-learn")


@pytest.fixture
def used(make_project):
    """A project with a rule, a shared lesson and a setting."""
    project = make_project("billing", PYTHON)
    project.remember(RULE, pinned=True)
    project.lesson = project.publish()
    project.hippo("config", "set", "share", "false")
    project.node.close()
    return project


def assert_whole(project):
    assert RULE in project.hippo("context").stdout
    assert contents(project) == [RULE, LESSON]
    assert project.json("config", "get", "share") == {"share": False}
    assert [left["content"] for left in project.json("shared")["departures"]] == [LESSON]
    assert findings(project)["origin"] == "ok"


@pytest.mark.parametrize("command", ["clean -xffd", "stash --all", "gc --prune=now"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_no_git_command_takes_memories_settings_or_the_record_of_sharing(used, command, upgraded):
    if upgraded:
        used.as_in_the_work_tree()
        used.hippo("status")
    git(used.folder, *command.split())
    assert_whole(used)
    assert used.json("unshare", used.lesson)["retracted_from"] == ["personal"]


def test_worktrees_share_the_store_and_removing_one_loses_nothing(used, tmp_path):
    main, used.folder = used.folder, tmp_path / "feature"
    git(main, "worktree", "add", "-q", str(used.folder))
    assert_whole(used)
    used.hippo("remember", "Written in the worktree")
    git(main, "worktree", "remove", "--force", str(used.folder))
    used.folder = main
    assert "Written in the worktree" in contents(used)


def test_the_store_moves_with_its_project_and_opens_under_another_home(used, tmp_path):
    used.folder = used.folder.rename(tmp_path / "renamed")
    assert_whole(used)
    used.home = tmp_path / "container" / ".hippo" / "mesh"
    assert RULE in used.hippo("context").stdout


def test_a_package_keeps_its_own_store_through_a_clean_and_a_rename(make_project):
    project = make_project(files={"packages/api/main.py": "", "README.md": ""})
    top, package = project.folder, project.folder / "packages" / "api"
    create_project(package, project.home)
    project.folder = package
    project.hippo("remember", RULE)
    git(top, "clean", "-xfd")
    assert contents(project) == [RULE]
    git(top, "mv", "packages/api", "packages/server")
    project.folder = top / "packages" / "server"
    assert contents(project) == [RULE]
    project.folder = top
    assert contents(project) == []


@pytest.fixture
def package(make_project):
    """A subfolder with a store of its own."""
    project = make_project(files={"packages/api/src/main.py": "print(1)", "README.md": ""})
    project.top, project.folder = project.folder, project.folder / "packages" / "api"
    create_project(project.folder, project.home)
    project.hippo("remember", RULE)
    return project


@pytest.mark.parametrize("committed", [False, True])
def test_init_finds_the_store_of_a_package_that_was_renamed_without_a_trail(package, committed):
    git(package.top, "mv", "packages/api", "server")
    git(package.top, "clean", "-xfd")
    if committed:
        git(package.top, "commit", "-qm", "Move the server")
    package.folder = package.top / "server"
    package.hippo(*INIT)
    assert contents(package) == [RULE]


def test_a_package_that_only_gave_up_a_file_keeps_its_store(package):
    (package.folder / "stays.py").write_text("")
    (other := package.top / "other").mkdir()
    git(package.top, "add", "-A")
    git(package.top, "mv", "packages/api/src", "other/src")
    follow_rename(other)
    assert contents(package) == [RULE]


def test_a_package_that_becomes_a_repository_takes_its_store_along(package):
    git(package.folder, "init", "-q")
    assert contents(package) == [RULE]
    assert find_project(package.folder).store == package.folder / ".git" / "hippo" / "store"


def test_a_folder_without_git_has_a_store_that_moves_in_when_git_comes(project, tmp_path):
    project.folder = tmp_path / "notes"
    project.folder.mkdir()
    project.hippo(*INIT)
    project.hippo("remember", RULE)
    git(project.folder, "init", "-q")
    assert contents(project) == [RULE]
    git(project.folder, "clean", "-xfd")
    assert contents(project) == [RULE]


@pytest.mark.parametrize("way", ["renamed", "across devices", "tracked by git"])
def test_a_store_in_the_work_tree_moves_out_whole(used, way, monkeypatch):
    old, rename = used.as_in_the_work_tree(), Path.rename

    def across_devices(path, target):
        if path == old:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(path, target)

    if way == "across devices":
        monkeypatch.setattr(Path, "rename", across_devices)
    if way == "tracked by git":
        git(used.folder, "add", "-f", ".hippo/mesh/config.toml")
        used.hippo("adopt")
    assert_whole(used)
    assert find_project(used.folder).store == used.folder / ".git" / "hippo" / "store"
    assert [path.name for path in old.glob("*")] == ["config.toml"] * (way == "tracked by git")


def test_hippo_memorys_files_stay_when_the_store_moves(used):
    (theirs := used.as_in_the_work_tree().with_name("hippo.db")).write_text("theirs")
    assert_whole(used)
    assert theirs.read_text() == "theirs"


def test_an_agent_that_may_not_write_in_gits_folder_still_remembers(used):
    paths = [used.folder / ".git", *(used.folder / ".git").rglob("*")]
    prefix = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()  # root may write anywhere
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    for path in paths:
        path.chmod(path.stat().st_mode & 0o500)
    try:
        assert hippo(used, "remember", f"The quibblerun takes {token}", prefix=prefix).returncode == 0
        assert "quibblerun" in hippo(used, "recall", "quibblerun", prefix=prefix).stdout
        assert "read-only" in hippo(used, "forget", used.lesson, prefix=prefix).stderr
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
    assert (git(used.folder, "status", "--porcelain"), files_holding(used.folder, token)) == ("", [])
    (written,) = (memory for memory in used.json("export") if "quibblerun" in memory["content"])
    assert written["written_by"] == "agent"
    shutil.rmtree(used.folder / ".hippo")
    assert len(contents(used)) == 3
