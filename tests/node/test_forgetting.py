import json

import pytest

from hippo_engine.local import hooks
from hippo_engine.local.settings import change_setting
from hippo_node.store.mirror import refresh_mirror
from hippo_node.store.store import MIRROR_FOLDER
from hippo_proto.errors import InvalidInputError
from tests.machines import files_holding
from tests.node.test_sleep import DUPLICATES, EPISODES
from tests.projects import LESSON, PYTHON

CANARY = "luggish"  # as the full-text index stores it, without the letter that it shares with "server"


def test_forgotten_text_leaves_every_file_and_does_not_come_back(make_project, tmp_path):
    project, reader = make_project("billing", PYTHON), make_project("crawler", PYTHON)
    project.load(*({"content": f"Cache shard {n} is warmed by job {n * 7}"} for n in range(5)))
    id = project.publish(LESSON)
    project.RebuildMirror()
    assert reader.recalled("requests timeout")
    assert len(files_holding(tmp_path, CANARY)) >= 4
    report = project.Forget(id=id)
    assert report.retracted_from == ["personal"]
    assert any("backups" in place for place in report.may_remain)
    assert not files_holding(tmp_path, CANARY)
    assert not reader.recalled("requests timeout")
    assert project.load({"content": LESSON.upper()}, {"id": id, "content": "Other words"}).skipped == 2
    assert [entry.op for entry in project.Audit().entries if entry.target == id] == ["remember", "share", "forget"]


def test_a_person_may_remember_again_what_was_forgotten(project):
    project.Forget(id=project.remember(LESSON))
    assert project.get(project.remember(LESSON)).content == LESSON


def test_a_pattern_goes_with_its_parent_and_the_other_parents_hold_their_facts_again(project, tmp_path):
    doomed, *others = map(project.remember, EPISODES[:3])
    (pattern,) = project.sleep().merged
    project.work(31)
    assert len(project.sleep().archived) == 3
    assert set(project.Forget(id=doomed).forgotten) == {doomed, pattern.id}
    project.sleep()
    assert project.active() == set(others)
    assert not files_holding(project.store / "mirror", "checkout")


def test_filters_combine_and_a_preview_changes_nothing(project):
    both = project.remember("The first note", owner="ana", tags=["hr"])
    rest = {project.remember("The second note", owner="ana"), project.remember("The third note", tags=["hr"])}
    assert [memory.id for memory in project.Forget(owner="ana", tags=["hr"], dry_run=True).preview] == [both]
    assert project.active() == {both, *rest}
    assert project.Forget(owner="ana", tags=["hr"]).forgotten == [both]
    assert project.active() == rest


@pytest.mark.parametrize("filters", [{}, {"owner": ""}, {"tags": [" "]}, {"id": ""}])
def test_an_empty_filter_is_refused(project, filters):
    id = project.remember("The first note")
    with pytest.raises(InvalidInputError, match="empty filter"):
        project.Forget(**filters)
    assert project.active() == {id}


def test_the_mirror_follows_the_store_and_can_be_turned_off(project):
    store = project.node.store.project.store
    project.hippo("remember", "A fence ``` and\n## a heading")
    assert "````text\nA fence" in (store / "mirror" / "00000.md").read_text()
    change_setting(store, "mirror", "off")
    project.hippo("remember", "Another note")
    assert not (store / "mirror").exists()


def test_a_promoted_memory_leaves_nothing_behind_for_forget_to_miss(project, tmp_path):
    first, *_ = (project.remember(text) for text in (EPISODES[0].replace("checkout", "sluggish"), *EPISODES[1:3]))
    assert project.sleep().merged
    project.Review(id=first, approve=True)
    project.RebuildMirror()
    project.Promote(id=first)
    project.Forget(id=first)
    assert not files_holding(tmp_path, CANARY)
    assert project.load({"id": first, "content": "The same memory from an export"}).skipped == 1


def test_forget_names_the_memories_that_say_the_same(project):
    ids = set(map(project.remember, DUPLICATES))
    (pair,) = project.sleep().duplicates
    scoped = project.remember(project.get(pair.second).content, scope="ci")
    remains = " ".join(project.Forget(id=pair.second).may_remain)
    assert all(id in remains for id in {*ids, scoped} - {pair.second})


def test_a_prompt_that_waits_in_the_spool_does_not_bring_a_forgotten_rule_back(project, tmp_path):
    rule = "From now on, always use sluggish mode for installs."
    (found,) = project.Capture(text=rule).finds
    event = {"id": "e1", "kind": "prompt", "host": "pi", "session": "s1", "checkout": str(project.folder)}
    spool = project.node.store.project.store / hooks.SPOOL_FOLDER
    spool.mkdir()
    (spool / "1-s1.json").write_text(json.dumps(event | {"at": project.now.timestamp(), "prompt": rule}))
    project.Forget(id=found.id)
    project.sleep()
    assert not files_holding(tmp_path, CANARY)


def test_an_open_failure_does_not_keep_a_forgotten_error(project, tmp_path):
    error = "fatal: the sluggish flag is not supported"
    id = project.remember(error, error=True)
    project.after_command(command="make build", output=error, exit_code=2)
    project.Forget(id=id)
    assert not files_holding(tmp_path, CANARY)


def test_a_long_backlog_of_the_mirror_is_worked_off_in_steps(project, monkeypatch):
    monkeypatch.setattr("hippo_node.store.mirror.PAGES_PER_TRANSACTION", 1)
    project.load(*({"content": f"Note {number}"} for number in range(150)))
    store = project.node.store
    assert [refresh_mirror(store, project.now, seconds=0) for _ in range(3)] == [False, False, True]
    assert len(list((store.folder / MIRROR_FOLDER).iterdir())) == 2


@pytest.mark.parametrize("promoted", [False, True])
def test_a_memory_takes_its_earlier_wordings_with_it(project, tmp_path, promoted):
    first = project.remember("The quibblerun starts at noon")
    second = project.Supersede(id=first, content="The quibblerun starts at one").id
    last = project.Supersede(id=second, content="The nightly job starts at two").id
    if promoted:
        project.Promote(id=last)
    project.RebuildMirror()
    assert set(project.Forget(id=last).forgotten) == {first, second, last}
    assert not files_holding(tmp_path, "quibblerun")


def test_forgetting_an_old_wording_names_the_later_one(project):
    first = project.remember("The quibblerun starts at noon")
    second = project.Supersede(id=first, content="The quibblerun starts at one").id
    assert any(second in place for place in project.Forget(id=first).may_remain)
    assert project.active() == {second}
