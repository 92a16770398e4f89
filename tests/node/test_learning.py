import shutil

import pytest

from hippo_proto.errors import InvalidInputError
from tests.machines import git

FIX = (
    "fix: close the cursor before retrying\n\n"
    "The pool leaked a connection on every timeout, because the retry opened a new cursor first. "
    "Close the old one in a finally block."
)


def test_a_fix_is_learned_once_with_its_cause_and_provenance(project):
    commit = project.commit(FIX)
    project.commit("Bump version to 1.2.3")
    assert [lesson.commit for lesson in project.Learn(dry_run=True).lessons] == [commit]
    assert not project.active()
    (id,) = project.Sleep().learned
    memory = project.get(id)
    assert "leaked a connection" in memory.content
    assert (memory.source, memory.artifact_ref, memory.confidence) == ("git-learn", f"git:{commit}", "observed")
    assert project.Learn().commits == project.Learn(days=30).commits == 0


def test_a_rewritten_history_neither_doubles_a_lesson_nor_brings_back_a_forgotten_one(project):
    project.commit(FIX)
    (lesson,) = project.Learn().lessons
    git(project.folder, "commit", "-q", "--amend", "--allow-empty", "--no-edit", "--date=2001-01-01")
    assert not project.Learn().lessons
    project.Forget(id=lesson.id)
    git(project.folder, "commit", "-q", "--amend", "--allow-empty", "--no-edit", "--reset-author")
    assert not project.Learn(days=30).lessons
    assert not project.active()


def test_a_migration_marks_only_older_memories_of_the_old_thing_and_can_be_undone(project):
    project.day = -1
    old = project.remember("Raise the webpack cache size when builds are slow")
    project.remember("Builds run on every pull request")
    project.day = 1
    project.remember("The webpack config is gone for good")
    commit = project.commit("feat: migrate from webpack to vite")
    assert project.Learn().invalidated == [old]
    assert commit[:10] in project.get(old).stale_reason
    project.Invalidate(undo_commit=commit[:7])
    assert project.get(old).confidence == "verified"
    assert not project.Learn(days=30).invalidated


def test_no_repository_is_a_notice_and_a_bad_window_an_error(project):
    shutil.rmtree(project.folder / ".git")
    assert not project.Learn().lessons
    assert "no git commits" in project.notices[0]
    with pytest.raises(InvalidInputError, match="more than 0"):
        project.Learn(days=-1)


def test_a_lesson_from_a_commit_needs_more_to_travel_than_the_same_words_remembered(project, make_project):
    project.commit(FIX)
    (lesson,) = project.Learn().lessons
    other = make_project("other", home="desktop")
    other.remember(lesson.content, tags=["error"])
    (learned,), (remembered,) = (each.json("share", "--auto", "--dry-run")["candidates"] for each in (project, other))
    assert learned["score"] < remembered["score"]
    assert learned["decision"] == "local"


@pytest.mark.parametrize(
    ("subject", "is_error"),
    [
        ("fix: close the cursor", True),
        ("Close the cursor before retrying", True),
        ("feat: add a retry that closes its cursor", False),
        ("Add a retry that closes its cursor", False),
    ],
)
def test_only_the_lead_of_a_repair_is_tagged_as_an_error(project, subject, is_error):
    project.commit(f"{subject}\n\n{FIX.splitlines()[2]} Otherwise the server crashes, since it cannot open more.")
    (lesson,) = project.Learn().lessons
    assert ("error" in project.get(lesson.id).tags) == is_error


@pytest.mark.parametrize(
    "revert", ["Undo that\n\nThis reverts commit {commit}.", 'Revert "fix: close the cursor before retrying (#7)" (#9)']
)
def test_a_reverted_commits_lead_is_stale_until_the_revert_is_reverted(project, revert):
    commit = project.commit(FIX)
    project.commit(FIX.replace("cursor", "socket"))
    reverting = project.commit(revert.format(commit=commit))
    undone, other = project.Learn().lessons
    assert project.get(undone.id).stale_reason == f"commit {reverting[:10]} reverted it"
    assert project.get(other.id).confidence == "observed"
    project.commit(f"Reapply it\n\nThis reverts commit {reverting}.")
    project.Learn()
    assert project.get(undone.id).confidence == "observed"
