import pytest

from hippo_engine.local.settings import change_setting
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.wire import CALL_KEY
from tests.projects import PYTHON


def test_strength_halves_in_seven_days_of_use_and_an_error_lasts_twice_as_long(project):
    plain = project.remember("The linter runs on every push")
    error = project.remember("The deploy failed because migrations were skipped", error=True)
    project.work(14)
    assert project.get(plain).strength == pytest.approx(0.25)
    assert project.get(error).strength == pytest.approx(0.5)


def test_a_holiday_costs_nothing_unless_decay_follows_the_clock(project):
    id = project.remember("The linter runs on every push")
    project.day = 200
    assert not project.sleep().archived
    assert project.get(id).strength == 1
    change_setting(project.node.store.project.store, "decay", "clock")
    assert project.sleep().archived == [id]


def test_retrieval_strengthens_and_looking_does_not(project):
    id = project.remember("The linter runs on every push")
    project.work(7)
    project.Recall(query="linter", reinforce=False)
    assert project.get(id).strength == pytest.approx(0.5)
    project.Recall(query="linter")
    project.Context(query="when does the linter run")
    memory = project.get(id)
    assert (memory.strength, memory.half_life_days, memory.retrieval_count) == (1, 11, 2)


def test_an_outcome_applies_to_the_last_retrieval_and_stretches_the_half_life(project):
    helpful = project.remember("The linter runs on every push")
    other = project.remember("Invoices are numbered by year")
    project.Recall(query="linter", limit=1)
    assert project.Outcome(good=True).ids == [helpful]
    project.Outcome(good=False, ids=[other])
    assert project.Inspect(id=helpful).effective_half_life_days == pytest.approx(9 * 1.25)
    assert project.Inspect(id=other).effective_half_life_days == pytest.approx(7 * 0.75)


def test_what_fades_is_archived_found_and_restored_and_what_is_pinned_stays(project):
    fading = project.remember("The linter runs on every push")
    pinned = project.remember("Use uv for every install", pinned=True)
    project.work(30)
    assert not project.sleep().archived
    project.work(1)
    assert project.sleep().archived == [fading]
    assert project.active() == {pinned}
    assert fading not in project.recalled("linter")
    assert fading in project.recalled("linter", archived=True)
    assert project.Restore(id=fading).strength == 1
    assert not project.sleep().archived


def test_recall_revives_the_unused_and_not_the_invalidated(project):
    unused = project.remember("Invoices are numbered by year", error=True)
    outdated = project.remember("Raise the webpack cache size when builds are slow")
    bystander = project.remember("The webpacker gem is unrelated")
    assert [memory.id for memory in project.Invalidate(pattern="webpack").memories] == [outdated]
    assert project.get(bystander).confidence == "verified"
    project.work(31)
    assert project.get(unused).confidence == "stale"
    project.Recall(query="invoices numbered")
    project.Recall(query="webpack cache")
    assert (project.get(unused).confidence, project.get(outdated).confidence) == ("verified", "stale")
    assert project.Restore(id=outdated).confidence == "verified"


def test_time_spent_pinned_is_not_time_spent_unused(project):
    id = project.remember("Use uv for every install", pinned=True)
    project.work(40)
    assert project.Pin(id=id, pinned=False).strength == 1


def test_an_exact_repeat_refreshes_the_memory_it_repeats(project):
    id = project.remember("The linter runs on every push", tags=["ci"])
    project.work(7)
    again = project.Remember(content="The linter runs on every push", tags=["lint"])
    assert (again.id, again.strength, again.tags) == (id, 1, ["ci", "lint"])
    assert project.notices == [f"This was known already as {id}, which is at full strength again."]


def test_an_outcome_that_is_sent_again_or_names_a_memory_twice_counts_once(make_project):
    teacher, project = make_project("teacher", PYTHON), make_project("pupil", PYTHON)
    teacher.publish()
    own, wide = project.remember("The linter runs on every push"), project.remember("Be brief", user_wide=True)
    ids = [own, wide, project.recalled("requests timeout")[0]]
    for name in ("first", "first", "second"):
        project.metadata = {CALL_KEY: name}
        assert project.Outcome(good=True, ids=[*ids, own[:10]]).ids == ids
    assert [project.get(id).outcome_positive for id in ids[:2]] == [2, 2]


def test_what_is_outdated_here_stays_shared_and_the_user_is_told(make_project):
    teacher, pupil = make_project("teacher", PYTHON), make_project("pupil", PYTHON)
    id = teacher.publish()
    teacher.Invalidate(pattern="requests")
    assert f"Still shared: {id}" in teacher.notices[-1]
    teacher.sleep()
    assert pupil.recalled("requests timeout")


def test_superseding_keeps_history(project):
    old = project.remember("The dev server uses port 8080", tags=["dev"])
    before = project.now
    project.day = 1
    new = project.Supersede(id=old, content="The dev server uses port 9090")
    assert new.tags == ["dev"]
    assert project.recalled("dev server port") == [new.id]
    assert project.recalled("dev server port", as_of=before) == [old]
    with pytest.raises(InvalidInputError, match="already superseded"):
        project.Supersede(id=old, content="The dev server uses port 7070")
    assert project.active() == {new.id}


def test_an_id_may_be_any_prefix_that_only_one_memory_has(project):
    project.load({"id": "mem_aaaa01", "content": "First"}, {"id": "mem_aaaa02", "content": "Second"})
    project.load({"id": "mem_bbbb01", "content": "Third"})
    assert project.get("mem_bbbb").content == project.get("bbbb0").content == "Third"
    with pytest.raises(NotFoundError, match="needs 4 digits"):
        project.get("mem_bbb")
    with pytest.raises(InvalidInputError, match="More than one"):
        project.get("mem_aaaa")
    with pytest.raises(NotFoundError, match="mem_cccc"):
        project.get("mem_cccc")


def test_a_promoted_memory_is_read_by_every_project_and_leaves_its_own(make_project):
    first, second = make_project("first"), make_project("second")
    id = first.remember("Answer in British English", pinned=True)
    assert "British" not in second.Context().text
    first.Promote(id=id)
    assert "British" in second.Context().text
    assert not first.active()
    assert first.Context().text.count("British") == 1


def test_promoting_two_memories_with_one_id_loses_neither(make_project):
    for name, text in (("first", "Answer in British English"), ("second", "Prefer small commits")):
        project = make_project(name)
        project.load({"id": "note_1", "content": text})
        project.Promote(id="note_1")
    assert len(project.List(user_wide=True).memories) == 2
