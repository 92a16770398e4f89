"""Importing the stores of hippo-memory."""

import hashlib
import json
import math
import sqlite3
from contextlib import ExitStack, closing

import pytest

from hippo_proto.errors import InvalidInputError, NotFoundError
from tests.old_stores import NOW, OldStore
from tests.projects import LESSON

WEEK_BEFORE = "2026-03-03T09:00:00.000Z"


@pytest.fixture
def make_store(tmp_path):
    with ExitStack() as cleanup:
        yield lambda schema=41: cleanup.enter_context(closing(OldStore(tmp_path / "old" / ".hippo", schema)))


@pytest.fixture
def old(make_store):
    return make_store()


@pytest.fixture
def full(old):
    old.memory("mem_a1", "Tabs go in Makefiles")
    old.memory("mem_a2", "Spaces go in Makefiles")
    old.memory("sem_d1", "Queue jobs in Redis", ["decision", "superseded"], layer="semantic", confidence="stale")
    old.memory("sem_d2", "Queue jobs in PostgreSQL", ["decision"], layer="semantic")
    old.add("decisions", id=4, memory_id="sem_d1", status="superseded", superseded_by=5, superseded_at=NOW)
    old.add("decisions", id=5, memory_id="sem_d2")
    old.add(
        "decisions", id=6, decision_text="Ship on Fridays", context="Nobody objects", status="closed", closed_at=NOW
    )
    old.add("memory_conflicts", id=3, memory_a_id="mem_a1", memory_b_id="mem_a2", reason="tabs", score=1, status="open")
    old.add("memory_conflicts", id=4, memory_a_id="mem_a1", memory_b_id="mem_gone", reason="x", score=1, status="open")
    old.add("task_snapshots", id=1, task="Port auth", summary="Half done", next_step="Test", session_id="s1")
    old.add("session_handoffs", id=7, session_id="s1", summary="Auth is ported", artifacts_json='["auth.py"]')
    old.add("session_events", id=1, session_id="s1", content="Tests pass")
    old.add("session_events", id=2, session_id="s1", content="Salaries went up", scope="slack:private:hr")
    old.add("working_memory", id=1, scope="repo", content="Look at worker.py", importance=0.8)
    old.add("rejected_values", digest=hashlib.sha256(b"the moon is cheese").hexdigest())
    old.add("incidents", id=1, incident_text="The site went down")
    return old


def take(project, store, **fields):
    return project.Import(path=bytes(store.folder), format="hippo", **fields)


@pytest.mark.parametrize("schema", [4, 41])
def test_a_memory_keeps_its_id_text_and_history(project, make_store, schema):
    old = make_store(schema)
    text = "Größe zählt\n---\n部署"
    old.memory("mem_01", text, ["a,b"], pinned=1, retrieval_count=3, half_life_days=9.5, created=WEEK_BEFORE)
    old.memory("sem_02", "It helped", layer="semantic", confidence="inferred", outcome_score=1)
    assert take(project, old).imported == 2
    first, second = project.get("mem_01"), project.get("sem_02")
    assert (first.content, first.tags, first.pinned) == (text, ["a,b"], True)
    assert (first.retrieval_count, first.half_life_days, first.created.ToDatetime().day) == (3, 9.5, 3)
    assert (second.layer, second.confidence, second.outcome_positive) == ("semantic", "inferred", 1)


@pytest.mark.parametrize(
    ("columns", "strength"),
    [
        ({}, 0.5),
        ({"outcome_score": -1}, 0.5),
        ({"outcome_positive": 3}, 0.5 ** (1 / 1.375)),
        ({"retrieval_count": 3}, 0.6),
        ({"emotional_valence": "negative", "half_life_days": 3.5}, 0.5),
        ({"emotional_valence": "critical", "half_life_days": 70}, 1),
    ],
)
def test_strength_is_what_it_was_when_the_store_was_last_used(project, old, columns, strength):
    old.memory("mem_old", "A week unused", last_retrieved=WEEK_BEFORE, **columns)
    old.memory("mem_new", "Used last")
    take(project, old)
    assert math.isclose(project.get("mem_old").strength, strength)


def test_both_forms_of_supersession_and_invalidation_survive(project, full):
    full.memory("mem_s1", "The port is 8080", superseded_by="mem_s2", kind="distilled")
    full.memory("mem_s2", "The port is 9090")
    full.memory("mem_s3", "We use webpack", ["invalidated"], confidence="stale")
    take(project, full)
    states = {id: (project.get(id).state, project.get(id).superseded_by) for id in ("mem_s1", "sem_d1", "sem_d2")}
    assert states == {"mem_s1": ("superseded", "mem_s2"), "sem_d1": ("superseded", "sem_d2"), "sem_d2": ("active", "")}
    assert project.get("mem_s3").confidence == "stale"


def test_the_other_records_keep_their_numbers_and_the_rest_is_counted(project, full):
    report = take(project, full)
    decided = project.ListDecisions().decisions
    assert {d.id: d.status for d in decided} == {4: "superseded", 5: "active", 6: "closed"}
    assert decided[0].content == "Ship on Fridays\nContext: Nobody objects"
    assert [(c.id, c.memory_a_id, c.memory_b_id) for c in project.ListConflicts().conflicts] == [
        (3, "mem_a1", "mem_a2")
    ]
    work = project.GetContinuity()
    assert (work.snapshot.task, work.handoff.id, work.handoff.artifacts) == ("Port auth", 7, ["auth.py"])
    assert [event.content for event in work.events] == ["Tests pass"]
    assert [(note.scope, note.importance) for note in project.ReadBuffer().memories] == [("repo", 0.8)]
    assert dict(report.skipped_because) == {
        "incidents left behind": 1,
        "conflicts that have lost a side": 1,
        "private session events left behind": 1,
    }
    assert project.load({"content": "The Moon  is cheese"}).skipped_because == {"forgotten before": 1}


def test_a_second_run_adds_nothing_and_brings_back_nothing(project, full):
    take(project, full)
    again = take(project, full)
    assert (again.imported, again.failed, dict(again.also_imported)) == (0, 0, {})
    project.Forget(id="sem_d2")
    project.ClearContinuity(session_id="s1")
    third = take(project, full)
    assert (third.imported, third.failed, dict(third.also_imported)) == (0, 0, {})


def test_work_begun_here_stays_the_latest(project, full):
    project.SaveSnapshot(task="New task", summary="Begun", next_step="Go on")
    project.CreateHandoff(summary="New handoff")
    project.LogEvent(session_id="s2", content="New event")
    take(project, full)
    work = project.GetContinuity()
    assert (work.snapshot.task, work.handoff.summary, work.events[0].content) == (
        "New task",
        "New handoff",
        "New event",
    )


@pytest.mark.parametrize("running", [True, False])
def test_no_byte_changes_with_or_without_a_log_in_a_read_only_folder(project, old, running):
    old.memory("mem_01", "Only in the log so far")
    if not running:
        old.close()
    before = old.files()
    assert ("hippo.db-wal" in before) == running
    old.folder.chmod(0o555)
    assert take(project, old).imported == 1
    assert old.files() == before
    old.folder.chmod(0o755)


def test_no_user_name_or_secret_comes_along(project, old):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    old.memory("mem_01", f"Log in with {token}", ["ci", "path:jdoe", "path:app", "path:src/auth.py"])
    old.memory("g_02", "Pin your base images", source="promoted:/home/jdoe/app/.hippo")
    old.add("session_handoffs", id=1, session_id="s", summary=f"Use {token}", repo_root="/home/jdoe/app")
    take(project, old)
    assert project.get("mem_01").tags == ["ci", "path:src/auth.py"]
    stored = b"".join(path.read_bytes() for path in project.store.rglob("*") if path.is_file())
    assert b"jdoe" not in stored
    assert token.encode() not in stored


def test_a_global_store_opens_no_project_with_anothers_memories(project, make_project, old):
    old.memory("mem_01", "Answer in British English", pinned=1, source="cli-global", origin_project="")
    old.memory("g_02", "Deploy from the tip of trunk", pinned=1, source=f"shared:shop:{NOW}", origin_project="shop")
    old.memory("g_03", LESSON, ["error"], source=f"shared:shop:{NOW}", origin_project="shop")
    assert take(project, old, user_wide=True).imported == 3

    def rules(where, **fields):
        return {hit.id for hit in where.Context(pinned_only=True, **fields).memories}

    assert rules(project) == {"mem_01"}
    assert rules(project, cross_project=True) == rules(make_project("shop")) == {"mem_01", "g_02"}
    original = project.remember("Deploy from the tip of trunk", pinned=True)
    assert rules(project, cross_project=True) == {"mem_01", original}
    assert project.recalled("requests timeout")[0] == "g_03"
    assert "g_03" not in project.sleep().shared


def test_a_projects_own_lesson_is_gated_and_shared_like_any_other(project, old):
    old.memory("mem_01", LESSON, ["error", "path:jdoe"])
    old.memory("mem_02", "Restart db7.corp.internal when requests to it time out", ["error"])
    take(project, old)
    assert project.sleep().shared == ["mem_01"]


def test_scopes_and_tenants_stay_apart(project, old):
    old.memory("mem_01", "Refunds need approval", ["scope:billing"])
    old.memory("mem_02", "Refunds are capped", scope="slack:private:finance")
    old.memory("mem_03", "Refunds take a week", tenant_id="acme")
    take(project, old)
    assert project.get("mem_01").scope == "billing"
    assert project.recalled("refunds") == ["mem_01"]
    assert set(project.recalled("refunds", prefer_scope="tenant:private:acme")) == {"mem_01", "mem_03"}


def test_a_broken_row_is_counted_and_the_rest_goes_in(project, old):
    broken = [{"tags_json": "[oops"}, {"last_retrieved": "soon"}, {"half_life_days": "long"}, {"half_life_days": 0}]
    broken += [{"retrieval_count": -5}, {"content": b"\xff\xfe"}, {"content": None}, {"retrieval_count": math.inf}]
    for number, columns in enumerate(broken):
        old.add("memories", **{"id": f"mem_{number}", "content": "Some text"} | columns)
    old.memory("mem_good", "This one is whole")
    report = take(project, old)
    assert (report.imported, report.failed) == (1, len(broken))
    assert report.errors[0].startswith("memories mem_0")


def test_what_is_no_store_is_refused_by_name(project, tmp_path):
    with pytest.raises(NotFoundError, match=r"no hippo\.db"):
        project.Import(path=bytes(tmp_path), format="hippo")
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 10)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE memories (text)")
    for name in ("notes.txt", "other.db"):
        with pytest.raises(InvalidInputError, match="store of hippo-memory"):
            project.Import(path=bytes(tmp_path / name), format="hippo")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_carried_over_once_and_never_by_a_dry_run(project, full, encoding):
    config = {"autoShareOnSleep": False, "autoLearnOnSleep": True, "decayBasis": "clock", "physics": {"enabled": True}}
    (full.folder / "config.json").write_text(json.dumps(config), encoding)

    def settings():
        now = project.node.store.settings
        return now.share, now.learn, now.decay

    assert take(project, full, dry_run=True).also_imported["settings"] == 2
    assert (settings(), project.active()) == ((True, True, "use"), set())
    assert take(project, full).skipped_because["keys of config.json that have no setting here"] == 1
    assert settings() == (False, True, "clock")
    project.hippo("config", "set", "decay", "use")
    take(project, full)
    assert settings() == (False, True, "use")


def test_a_broken_config_costs_only_itself(project, full):
    (full.folder / "config.json").write_text("{oops")
    report = take(project, full)
    assert (report.failed, "mem_a1" in project.active()) == (1, True)
