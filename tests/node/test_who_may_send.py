"""What the program assembled leaves only if a person sends it, and an agent cannot stand in for that person."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from hippo_engine.local.agent_shell import AGENT_VARIABLES
from tests.machines import files_holding
from tests.node.test_failures import fail, learned, succeed
from tests.node.test_sharing import BILLING, NAMED
from tests.node.test_sleep import EPISODES
from tests.projects import LESSON, PYTHON


@pytest.fixture
def billing(make_project):
    return make_project("billing", BILLING)


def lead(project):
    """A fix that was learned, and has since helped three times."""
    for project.session in "abcd":
        fail(project)
        succeed(project, "python -m venv quibblenv")
        succeed(project)
    (memory,) = learned(project)
    assert (memory.written_by, memory.outcome_positive) == ("program", 3)
    return memory.id


def test_a_fix_that_keeps_helping_stays_home_until_a_person_sends_it(billing):
    id = lead(billing)
    assert not billing.sleep().shared
    billing.hippo("share", "--auto", "--min-score", "0")
    assert not files_holding(billing.home, "quibblenv")
    billing.hippo("review", "approve", id)
    assert files_holding(billing.home, "quibblenv")


def test_a_commits_prose_and_a_pattern_stay_home(billing):
    billing.commit(f"fix: always pass a timeout\n\n{LESSON}")
    for text in EPISODES[:3]:
        billing.remember(text)
    billing.sleep(learn=True)
    billing.hippo("share", "--auto", "--min-score", "0")
    leads = {memory.id for memory in billing.List().memories if memory.written_by == "program"}
    assert len(leads) == 2
    assert leads.isdisjoint(left.id for left in billing.ListDepartures().departures)


def test_an_agent_cannot_send_a_lead_by_sharing_or_promoting_it(billing, monkeypatch):
    id = lead(billing)
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    assert "review" in billing.hippo("share", id, "--force", code=1).stderr
    assert "only a person" in billing.hippo("promote", id, code=1).stderr
    assert not billing.sleep().shared
    assert not files_holding(billing.home, "quibblenv")


def test_an_upgrade_takes_back_the_leads_that_left_unasked(billing, make_project):
    unasked, written = billing.publish(), billing.publish("git stash drops untracked files unless you pass -u")
    billing.node.close()
    with closing(sqlite3.connect(billing.store / "memories.db")) as connection, connection:
        connection.execute("UPDATE memories SET source = 'git-learn' WHERE id = ?", (unasked,))
        connection.execute("ALTER TABLE memories DROP COLUMN written_by")
        for table in ("snapshots", "handoffs", "session_events"):
            connection.execute(f"ALTER TABLE {table} DROP COLUMN worktree")
        for index in ("triggered", "filed", "citing"):
            connection.execute(f"DROP INDEX ix_memories_{index}")
        for column in ("lesson_key", "code_is_gone", "vouched"):
            connection.execute(f"ALTER TABLE memories DROP COLUMN {column}")
        for column in ("before", "unless", "after", "paths", "cites", "for_repo", "lesson_file"):
            connection.execute(f"ALTER TABLE memories DROP COLUMN {column}")
        connection.executescript("DROP TABLE changes; DROP TABLE tallies; DELETE FROM meta")
        connection.execute("CREATE TABLE retractions (lesson_id TEXT PRIMARY KEY)")
        connection.execute("CREATE TABLE mirror_queue (page INTEGER PRIMARY KEY)")
        connection.execute("UPDATE alembic_version SET version_num = '0005'")
    billing.hippo("sleep")
    assert {memory["id"]: memory["written_by"] for memory in billing.json("export")} == {
        unasked: "program",
        written: "person",
    }
    found = make_project("crawler", PYTHON).json("recall", "requests timeout, git stash")["results"]
    assert [hit["content"] for hit in found] == [billing.json("inspect", written)["content"]]


@pytest.mark.parametrize("variable", AGENT_VARIABLES)
def test_an_agent_cannot_approve_and_a_script_can(billing, monkeypatch, variable):
    id = billing.remember(NAMED, declared="universal")
    billing.sleep()
    monkeypatch.setattr("os.isatty", lambda _: False)
    monkeypatch.setenv(variable, "1")
    assert "dashboard" in billing.hippo("review", "approve", id, code=1).stderr
    assert not files_holding(billing.home, "ZorbLedger")
    monkeypatch.delenv(variable)
    billing.hippo("review", "approve", id)
    assert files_holding(billing.home, "ZorbLedger")


@pytest.mark.parametrize(
    "line",
    [
        *("peer invite CARD", "peer credential --circle personal --role reader", "peer rotate --yes"),
        *("peer revoke abc", "peer unmute abc"),
        *("circle create team", "circle use team", "circle hold team --off", "circle leave team", "adopt"),
        *("sync --folder .", "sync --export out.bundle", "config set share true"),
    ],
)
def test_an_agent_cannot_pair_or_trust(billing, monkeypatch, line):
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert "terminal of their own" in billing.hippo(*line.split(), code=1).stderr


@pytest.mark.parametrize("fate", ["renamed", "moved away", "deleted"])
def test_a_projects_names_stay_private_wherever_it_goes(make_project, tmp_path, fate):
    text = "Always flush the meadow service before the process exits, or buffered writes are lost."
    assert make_project("crawler", PYTHON, home="desktop").publish(text, user_wide=True)
    meadow = make_project("meadow", PYTHON)
    meadow.sleep()
    meadow.node.close()
    meadow.folder.rename(meadow.folder.with_name("renamed") if fate == "renamed" else tmp_path / "elsewhere")
    if fate == "deleted":
        shutil.rmtree(tmp_path / "elsewhere")
    crawler = make_project("crawler", PYTHON)
    named = crawler.remember(text, declared="universal", user_wide=True)
    general = crawler.remember(LESSON, declared="universal", user_wide=True)
    assert crawler.sleep().shared == [general]
    assert [waiting.id for waiting in crawler.ListReview().outgoing] == [named]
    assert [(left["id"], left["user_wide"]) for left in crawler.json("shared")["departures"]] == [(general, True)]


def test_nothing_waits_for_someone_who_works_alone_unless_they_ask_to_share(billing):
    id = billing.remember("I like short answers, and so does Marta", pinned=True, user_wide=True)
    billing.sleep()
    assert billing.Status().review_outgoing == billing.Status().shared == 0
    billing.hippo("share", id, "--force", code=1)
    assert [item.id for item in billing.ListReview().outgoing] == [id]
