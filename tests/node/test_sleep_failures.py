"""One bad commit stops no other, one failed step stops no other, and a sleep that keeps failing is told."""

import json
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from hippo_engine.local.hooks import LAST_SLEEP_FILE
from hippo_node.learning.git import commits, learn
from hippo_node.sleep.failures import failing_sleep
from hippo_node.store.meta import SLEEP_DUE
from hippo_proto.errors import InvalidInputError, StoreError, UnavailableError
from tests.projects import LESSON

PRIVATE = "Quillfeather"
FIX = "fix: lock the {0} queue\n\nTwo workers raced and lost jobs, because the {0} queue was read without a lock."


def broken(name, error=None):
    return patch(f"hippo_node.{name if '.' in name else f'sleep.steps.{name}'}", side_effect=error or KeyError(PRIVATE))


@contextmanager
def choking(module, name):
    """The function fails after its work, whenever it is given the private word."""
    real = getattr(module, name)

    def choke(*args):
        result = real(*args)
        if PRIVATE in str(args):
            raise KeyError(PRIVATE)
        return result

    with patch.object(module, name, choke):
        yield


def keeps_failing(project):
    with project.node.store.read(project.now) as tx:
        return failing_sleep(tx)


@pytest.mark.parametrize("where", [(commits, "redact"), (learn, "lesson_of"), (learn, "_keep")])
def test_a_bad_commit_is_skipped_once_and_the_others_are_learned(project, caplog, where):
    _, bad, _ = (project.commit(FIX.format(name)) for name in ("mail", PRIVATE, "print"))
    with choking(*where):
        report = project.Sleep()
        project.commit("Tidy")
        assert not project.Sleep().skipped_commits
    assert (report.skipped_commits, list(report.failures)) == ([bad], [])
    assert len(report.learned) == 2
    assert PRIVATE not in str(project.Export().memories)
    assert bad[:10] in project.notices[0]
    assert bad in caplog.text and PRIVATE not in caplog.text
    assert [lesson.commit for lesson in project.Learn(days=30).lessons] == [bad]


def test_a_full_disk_skips_no_commit(project):
    commit = project.commit(FIX.format("mail"))
    with patch.object(learn, "admit", side_effect=StoreError("The disk is full.")):
        assert project.Learn().error == "The disk is full."
    assert [lesson.commit for lesson in project.Learn().lessons] == [commit]


@pytest.mark.parametrize(
    ("function", "step"),
    [
        ("sessions.spool.Spool.before_sleep", "reading hook events"),
        ("sharing.mesh.Mesh.sign_retractions", "retracting"),
        ("store.indexer.Indexer.finish", "indexing"),
        ("learn_from_git", "learning from git"),
        ("archive", "archiving"),
        ("compare_new", "comparing"),
        ("consolidate", "consolidating"),
        ("sharing.mesh.Mesh.sync", "syncing"),
    ],
)
def test_a_failed_step_is_named_and_does_not_stop_sharing(project, caplog, function, step):
    id = project.remember(LESSON, declared="universal")
    with broken(function):
        report = project.Sleep()
    assert report.shared == [id]
    assert step in [failure.step for failure in report.failures]
    assert step in project.notices[0] and step in project.Status().problems[0]
    assert PRIVATE not in caplog.text + str(project.Status())


def test_a_failing_project_store_does_not_stop_the_users_notes(project):
    id = project.remember(LESSON, declared="universal", user_wide=True)
    with patch.object(project.node.store.db, "write", side_effect=StoreError("The disk is full.")):
        report = project.Sleep()
    assert report.shared == [id]
    assert {failure.error for failure in report.failures} == {"The disk is full."}


def test_damaged_user_notes_do_not_stop_the_project(project, make_project):
    id = project.remember(LESSON, declared="universal")
    other = make_project("other")
    other.remember("I like short answers", user_wide=True)
    path = other.node.stores.user().db.path
    other.node.close()
    path.write_bytes(b"not a database" * 1000)
    report = project.Sleep()
    assert report.shared == [id]
    assert [failure.step for failure in report.failures] == ["opening the user-wide notes"]


def test_failures_are_counted_until_the_step_works(project):
    with broken("learn_from_git"):
        project.Sleep()
        project.Sleep(dry_run=True)
        assert keeps_failing(project) is None
        project.Sleep()
    project.Sleep(learn=False)
    assert "The last 2 sleeps failed at learning from git" in keeps_failing(project)
    assert "The last 2 sleeps" in project.hippo("status").stdout
    project.Sleep()
    assert keeps_failing(project) is None and not project.Status().problems


def test_learning_on_its_own_clears_its_failure_and_no_other(project):
    with broken("learn_from_git"), broken("archive"):
        project.Sleep()
    project.Learn()
    (problem,) = project.Status().problems
    assert "archiving" in problem and "learning from git" not in problem


def test_turning_a_step_off_clears_its_failure(project):
    with broken("learn_from_git"):
        project.Sleep()
        project.hippo("config", "set", "learn", "false")
        project.Sleep()
    assert not project.Status().problems


def test_an_error_that_may_quote_a_memory_is_told_and_not_stored(project):
    with broken("archive", InvalidInputError(PRIVATE)):
        project.Sleep()
    assert PRIVATE in project.notices
    assert PRIVATE not in str(project.Status())


def test_a_caller_that_leaves_ends_the_sleep_and_fails_no_step(project):
    def gone(*progress):
        raise UnavailableError("The caller has gone.")

    project.remember(LESSON, declared="universal")
    call = project.caller()
    call.progress = gone
    with pytest.raises(UnavailableError):
        project.node.sleep.run(call)
    assert not project.Status().problems and not project.Status().shared


def test_sleeps_after_sessions_are_counted_and_not_repeated(project):
    store = project.node.store
    for _ in range(2):
        with store.write(project.now) as tx:
            tx.set_meta(SLEEP_DUE, project.now)
        with broken("sessions.spool.Spool.before_sleep"):
            assert project.node.sleep.run_if_due(project.caller()) and not project.node.sleep.run_if_due(
                project.caller()
            )
    assert "The last 2 sleeps" in keeps_failing(project)
    assert "failed at reading hook events" in (store.project.store / LAST_SLEEP_FILE).read_text()


def test_a_sleep_after_a_session_tells_what_it_shared_and_skipped_despite_a_failure(project):
    store = project.node.store
    project.remember(LESSON, declared="universal")
    project.commit(FIX.format(PRIVATE))
    with store.write(project.now) as tx:
        tx.set_meta(SLEEP_DUE, project.now)
    with broken("archive"), choking(learn, "lesson_of"):
        project.node.sleep.run_if_due(project.caller())
    summary = (store.project.store / LAST_SLEEP_FILE).read_text()
    assert "failed at archiving" in summary and "1 skipped in git, 1 shared" in summary


def test_commands_name_the_failed_step_and_only_init_succeeds(project):
    with patch.object(learn, "read_commits", side_effect=KeyError(PRIVATE)):
        assert "Learning from git failed" in project.hippo("init", "--no-hooks", "--no-schedule").stderr
        assert "Learning from git failed" in project.hippo("learn", code=1).stderr
        assert "Failed: learning from git" in project.hippo("sleep", code=1).stdout
        (failure,) = json.loads(project.hippo("sleep", "--json", code=1).stdout)["failures"]
        assert failure["step"] == "learning from git"
        assert "Failed at learning from git" in project.hippo("daily-runner", code=1).stderr
    assert "The last 3 sleeps" in keeps_failing(project)


def test_doctor_reports_a_sleep_that_keeps_failing(project):
    with broken("archive"):
        project.Sleep()
        assert "archiving" not in project.hippo("doctor").stdout
        project.Sleep()
    assert "The last 2 sleeps failed at archiving" in project.hippo("doctor", code=1).stdout
    project.Sleep()
    assert "archiving" not in project.hippo("doctor").stdout
