import itertools
import threading

import pytest

from hippo_proto.wire import plain
from tests.projects import LESSON

EPISODES = [
    f"The {suite} tests failed in CI because the database container was not ready yet"
    for suite in ("checkout", "refund", "invoice", "search")
]
CONFLICT = ("Always run migrations before deploying", "Never run migrations before deploying")
DUPLICATES = ("Run the linter before every commit", "Run the linter before every commit.")


class Killed(BaseException):
    pass


def busy_day(project):
    texts = [*EPISODES[:3], *CONFLICT, *DUPLICATES, LESSON, "部署前先备份数据库", "Не храните секреты в репозитории"]
    project.load(*({"id": f"mem_{number:012x}", "content": text} for number, text in enumerate(texts)))


def standing(project):
    return {memory.id: (memory.state, memory.content) for memory in project.Export().memories}


def test_a_dry_run_predicts_the_sleep_and_a_second_sleep_changes_nothing(project):
    busy_day(project)
    before = standing(project)
    predicted = plain(project.sleep(dry_run=True))
    assert standing(project) == before
    assert not project.ListDepartures().departures
    report = plain(project.sleep())
    assert all(len(report[part]) == 1 for part in ("duplicates", "conflicts", "merged"))
    assert report | {"sync": None} == predicted
    after = standing(project)
    assert not any(value for name, value in plain(project.sleep()).items() if name != "sync")
    assert standing(project) == after


def test_a_sleep_that_is_cut_off_anywhere_is_finished_by_the_next(make_project):
    undisturbed = make_project(home="undisturbed")
    busy_day(undisturbed)
    undisturbed.sleep()
    project = make_project()
    busy_day(project)
    for steps_allowed in itertools.count():
        call, steps = project.caller(), itertools.count()

        def step(*progress, steps=steps, steps_allowed=steps_allowed):
            if next(steps) >= min(steps_allowed, 1):
                raise Killed

        call.progress = step
        try:
            project.node.sleep.run(call, learn=False)
            break
        except Killed:
            assert steps_allowed < 20
    assert steps_allowed > 2
    assert standing(project) == standing(undisturbed)


def test_recall_and_remember_go_on_during_a_sleep(project):
    busy_day(project)
    call, answers = project.caller(), []

    def meanwhile(*progress):
        other = threading.Thread(target=lambda: answers.append(project.Recall(query="linter").total))
        other.start()
        other.join(30)

    call.progress = meanwhile
    project.node.sleep.run(call, learn=False)
    assert len(answers) >= 3
    assert all(answers)


def test_a_pattern_keeps_every_fact_grows_and_outlasts_its_parents(project):
    ids = {project.remember(text) for text in EPISODES[:3]}
    (first,) = project.sleep().merged
    ids.add(project.remember(EPISODES[3]))
    (grown,) = project.sleep().merged
    pattern = project.get(grown.id)
    assert (pattern.layer, set(pattern.parents)) == ("semantic", ids)
    assert all(suite in pattern.content for suite in ("checkout", "refund", "invoice", "search"))
    assert project.get(first.id).state == "superseded"
    project.work(31)
    assert set(project.sleep().archived) == ids
    assert project.active() == {pattern.id}


def test_folding_keeps_the_pinned_one_and_what_was_known_of_the_other(project):
    plain_one = project.remember(DUPLICATES[0], tags=["ci"], declared="local")
    pinned = project.remember(DUPLICATES[1], pinned=True)
    (pair,) = project.sleep().duplicates
    assert (pair.first, pair.second) == (pinned, plain_one)
    assert (project.get(pinned).tags, project.get(pinned).declared) == (["ci"], "local")


def test_both_sides_of_a_conflict_stay_and_are_shown_as_such_until_resolved(project):
    keep, drop = map(project.remember, CONFLICT)
    project.sleep()
    project.work(40)
    assert not project.sleep().archived
    assert f"disagrees with {drop}" in project.Recall(query="migrations before deploying").text
    (conflict,) = project.ListConflicts().conflicts
    assert project.Resolve(conflict=conflict.id, keep=keep).superseded == [drop]
    assert project.active() == {keep}
    assert not project.ListConflicts().conflicts


def test_the_duplicates_of_a_conflicts_loser_lose_with_it(project):
    keep, drop, twin, other = (
        project.remember(f"{opening} proxy uses port {port}")
        for opening, port in (("The", 7000), ("The", 7100), ("Our", 7100), ("The", 7200))
    )
    project.sleep()
    conflict = next(c for c in project.ListConflicts().conflicts if (c.memory_a_id, c.memory_b_id) == (keep, drop))
    assert project.Resolve(conflict=conflict.id, keep=keep).superseded == [drop, twin]
    assert project.active() == {keep, other}
    assert len(project.ListConflicts().conflicts) == 1


def test_context_leaves_out_the_episodes_that_a_better_pattern_covers(project):
    for text in EPISODES[:3]:
        project.remember(text)
    (pattern,) = project.sleep().merged
    query = "checkout, refund and invoice tests: database container not ready"
    assert [hit.id for hit in project.Context(query=query).memories] == [pattern.id]
    assert len(project.recalled(query)) == 4


def test_a_conflict_that_was_ruled_out_is_not_raised_again(project):
    ids = set(map(project.remember, CONFLICT))
    project.sleep()
    project.Resolve(conflict=project.ListConflicts().conflicts[0].id)
    project.remember(CONFLICT[0])
    assert not project.sleep().conflicts
    assert project.active() == ids


@pytest.mark.parametrize("has_model", [True, False])
def test_texts_in_different_scripts_are_never_merged(make_project, model, no_model, has_model):
    project = make_project(model=model if has_model else no_model)
    texts = ["部署前先备份数据库", "不要在周五发布新版本", "缓存每天凌晨清空", "Не храните секреты", "デプロイは禁止"]
    ids = set(map(project.remember, texts))
    report = project.sleep()
    assert not (report.duplicates or report.merged or report.conflicts)
    assert project.active() == ids


@pytest.mark.parametrize("way", ["Restore", "Pin", "Remember"])
def test_what_returns_from_the_archive_meets_what_was_written_meanwhile(project, way):
    project.load({"id": "old", "content": CONFLICT[0], "half_life_days": 0.3})
    project.sleep(share=False)
    project.work(2)
    project.remember(CONFLICT[1])
    report = project.sleep(share=False)
    assert (report.archived, list(report.conflicts)) == (["old"], [])
    fields = {"Restore": {"id": "old"}, "Pin": {"id": "old", "pinned": True}, "Remember": {"content": CONFLICT[0]}}
    getattr(project, way)(**fields[way])
    assert len(project.sleep(share=False).conflicts) == 1


def test_restoring_the_loser_of_a_conflict_raises_the_conflict_again(project):
    keep, drop = map(project.remember, CONFLICT)
    project.sleep()
    project.Resolve(conflict=project.ListConflicts().conflicts[0].id, keep=keep)
    project.Restore(id=drop)
    assert len(project.sleep().conflicts) == 1
