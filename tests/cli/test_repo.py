"""A repository's lessons through the real programs: a fresh clone, a pull with no node running, and CI."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.test_hook import context_of, fire
from tests.machines import HIPPO, Shell, git, make_repository

MANUAL = Path(__file__).parents[2] / "docs" / "team.md"
FILES = {
    "Makefile": "test:\n\tpytest\n",
    ".lessons/wipes.md": "---\nbefore: make test\ncites: Makefile:test\n---\nBare make test wipes the database\n",
}


@pytest.fixture
def origin(tmp_path):
    return make_repository(tmp_path / "origin", FILES)


@pytest.fixture
def clone(machine, origin):
    mate = machine("mate")
    git(mate.home, "clone", "-q", str(origin), "app")
    return Shell(mate.home / "app", mate.env)


def stops(shell, command, session):
    reply = fire(shell, "PreToolUse", session_id=session, tool_name="Bash", tool_input={"command": command})
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def recipe(heading):
    section = MANUAL.read_text().partition(f"\n## {heading}\n")[2]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[0]


def test_a_clone_is_invited_once_and_told_nothing_until_it_is_set_up(clone):
    first = fire(clone, "SessionStart", source="startup")
    assert "hippo init" in first["systemMessage"] and "wipes" not in str(first)
    assert fire(clone, "SessionStart", source="startup") == {} and not stops(clone, "make test", "a")


def test_a_pull_is_followed_with_no_command_and_no_running_node(clone, origin):
    def pull():
        git(origin, "add", "-A")
        git(origin, "commit", "-qm", "Work")
        clone.run("node", "stop")
        git(clone.folder, "pull", "-q")

    clone.run("init", "--no-hooks", "--no-schedule", "--no-learn")
    assert "wipes" in stops(clone, "make test", "a")
    (origin / ".lessons/pnpm.md").write_text("---\nbefore: npm install\n---\nUse pnpm here\n")
    pull()
    assert "Use pnpm" in stops(clone, "npm install", "b")
    (origin / "Makefile").write_text("check:\n\tpytest\n")
    (origin / ".lessons/dates.md").write_text("Dates go through dayjs\n")
    pull()
    opening = context_of(fire(clone, "SessionStart", session_id="c", source="startup"))
    assert "dayjs" in opening and "wipes" not in opening and not stops(clone, "make test", "c")


def test_where_no_node_may_run_a_lesson_that_is_gone_is_not_told(clone):
    clone.env |= {"HIPPO_IN_PROCESS": "1"}
    clone.run("init", "--no-hooks", "--no-schedule", "--no-learn")
    assert "wipes" in stops(clone, "make test", "a")
    (clone.folder / ".lessons/wipes.md").unlink()
    assert not stops(clone, "make test", "b")
    assert "wipes" not in context_of(fire(clone, "SessionStart", session_id="b", source="startup"))


def test_the_recipe_for_a_cloud_agent_works_in_an_empty_home(clone):
    script = re.sub(r"pipx install .*\n", "", recipe("Cloud agents"))
    env = clone.env | {"PATH": f"{HIPPO.parent}:{clone.env['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=clone.folder, env=env, check=True, capture_output=True)
    assert "hippo-hook" in (clone.folder.parent / ".claude/settings.json").read_text()
    assert "wipes" in stops(clone, "make test", "a") and git(clone.folder, "status", "--short") == ""
    clone.run("remember", "Seed the cache before the tests", "--repo", CLAUDECODE="1")
    assert git(clone.folder, "status", "--short").startswith("?? .lessons/seed-the-cache")


def test_check_needs_no_store_and_works_as_a_pre_commit_hook(clone):
    assert clone.json("repo", "check") == {"files": 1, "errors": {}, "warnings": {}}
    (hook := clone.folder / ".git/hooks/pre-commit").write_text(f"#!/bin/sh\nexec {HIPPO} repo check\n")
    hook.chmod(0o755)
    (clone.folder / "Makefile").write_text("check:\n\tpytest\n")
    options = {"cwd": clone.folder, "env": clone.env, "capture_output": True, "text": True}
    refused = subprocess.run(["git", "commit", "-am", "Rename"], check=False, **options)
    assert refused.returncode == 1 and ".lessons/wipes.md: error: test is no longer in Makefile" in refused.stderr
    assert not (clone.folder / ".git/hippo").exists() and not (clone.folder.parent / ".hippo").exists()
    git(clone.folder, "checkout", "Makefile")
    (lesson := clone.folder / ".lessons/token.md").write_text("Use the token ghp_" + "aB3dE5fG7hI9" * 3)
    git(clone.folder, "add", "-A")
    lesson.write_text("Use the token from the vault")
    refused = subprocess.run(["git", "commit", "-m", "Add"], check=False, **options)
    assert refused.returncode == 1 and "token.md: error: As it is staged: It holds a secret" in refused.stderr
    subprocess.run(["git", "commit", "-am", "Add"], check=True, **options)


def test_a_folder_with_a_store_of_its_own_gets_the_lessons_above_it(machine):
    def lesson(name, path):
        return {f".lessons/{name}.md": f"---\nbefore: {name}\npaths: ['{path}']\n---\nMind {name}\n"}

    files = FILES | lesson("ours", "packages/*/") | lesson("theirs", "packages/web/") | {"packages/api/db/a.sql": ""}
    mate = machine("mate")
    top = make_repository(mate.home / "app", files | lesson("inner", "packages/api/db/"))
    api = Shell(top / "packages" / "api", mate.env)
    api.run("init", "--no-hooks", "--no-schedule", "--no-learn")
    lines = ["make test", "ours", "theirs", "inner", "cd db && inner"]
    assert [line for line in lines if not stops(api, line, line)] == ["theirs"]
    assert "Checked 4 lessons" in api.run("repo", "check").stdout
    (wipes,) = (memory["id"] for memory in api.json("list")["memories"] if "wipes" in memory["content"])
    for change in (("pin", wipes), ("supersede", wipes, "Nothing is wiped"), ("forget", wipes)):
        assert "lies above this project" in api.run(*change).stderr
    assert not git(top, "status", "--short") and stops(api, "make test", "later")
    (top / ".lessons" / "wipes.md").unlink()
    assert "wipes" not in stops(api, "make test", "last")


def test_status_and_doctor_name_a_skipped_file_once(machine):
    app = machine().project("app")
    (app.folder / ".lessons").mkdir()
    (app.folder / ".lessons" / "odd.md").write_text("---\nbefor: make\n---\nMind it\n")
    for command in ("status", "doctor"):
        done = app.run(command)
        assert (done.stdout + done.stderr).count("odd.md is skipped") == 1
