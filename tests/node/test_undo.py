"""Deciding only what still waits, and taking a decision back."""

import pytest

from hippo_peer.circles import joining, members
from hippo_peer.circles.cards import card_text, own_card
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError
from hippo_proto.wire import AGENT_KEY
from tests.machines import files_holding
from tests.node.test_sharing import BILLING, NAMED
from tests.node.test_sleep import CONFLICT
from tests.projects import LESSON, PYTHON

OPPOSITE = LESSON.replace("Always pass", "Never pass")


@pytest.fixture
def project(make_project):
    return make_project("billing", BILLING)


def team_up(project, *teammates):
    ours, *others = (each.node.library.get().machine for each in (project, *teammates))
    joining.create(ours, "acme")
    for theirs in others:
        joining.join(theirs, members.invite(ours, [card_text(own_card(theirs))], "acme").invite)
    for each in (project, *teammates):
        each.hippo("circle", "use", "acme")


def carry(project, teammate):
    bundle = project.folder.with_name("acme.bundle")
    bundle.unlink(missing_ok=True)
    project.hippo("sync", "--export", bundle, "--circle", "acme")
    teammate.hippo("sync", "--import", bundle)


def flag(project, *pairs):
    with project.node.store.write(project.now) as tx:
        return [tx.conflicts.add(tx.memories.get(a).doc, tx.memories.get(b).doc, "opposite", 1) for a, b in pairs]


def waiting(project):
    return [item.id for item in project.ListReview().outgoing]


def standing(project):
    return [(each.circle, each.content) for each in project.ListDepartures().departures if not each.retracted.seconds]


def test_a_lesson_that_was_decided_meanwhile_is_not_decided_again(project):
    id = project.remember(NAMED, declared="universal")
    project.sleep()
    project.hippo("review", "reject", id)
    for approve in (True, False):
        with pytest.raises(RefusedError, match="already decided"):
            project.Review(id=id, approve=approve, if_waiting=True)
    assert not standing(project)
    project.Undo(id=id)
    assert (waiting(project), project.get(id).consent) == ([id], "held")
    with pytest.raises(NotFoundError, match="cannot be undone"):
        project.Undo(id=id)


def test_an_approval_that_is_undone_never_leaves_and_earlier_copies_stand(project, make_project, tmp_path):
    team_up(project, teammate := make_project("crawler", PYTHON, home="desktop"))
    id = project.remember(LESSON, error=True)
    project.sleep()
    assert project.Review(id=id, approve=True, if_waiting=True).circles == ["acme", "personal"]
    project.Undo(id=id)
    assert (waiting(project), standing(project)) == ([id], [("personal", LESSON)])
    carry(project, teammate)
    assert not teammate.Status().global_lessons
    assert not files_holding(tmp_path / "desktop", "sluggish")

    project.Review(id=id, approve=True, if_waiting=True)
    carry(project, teammate)
    teammate.hippo("circle", "hold", "acme")
    (arrived,) = teammate.ListReview().incoming
    teammate.Review(id=arrived.id, approve=False, if_waiting=True)
    with pytest.raises(RefusedError, match="already decided"):
        teammate.Review(id=arrived.id, approve=True, if_waiting=True)
    teammate.Undo(id=arrived.id)
    assert list(teammate.ListReview().incoming) == [arrived]


def test_undoing_an_approval_says_so_if_a_sync_has_taken_the_lesson(project, tmp_path):
    id = project.remember(NAMED, declared="universal")
    project.sleep()
    project.Review(id=id, approve=True)
    (folder := tmp_path / "drive").mkdir()
    project.hippo("sync", "--folder", folder)
    project.metadata[AGENT_KEY] = "1"
    with pytest.raises(RefusedError, match="Only a person"):
        project.Undo(id=id)
    project.metadata.clear()
    project.Undo(id=id)
    assert "already taken it to personal" in project.notices[-1]
    assert not standing(project)


def test_undoing_a_settled_conflict_brings_back_its_twins_conflicts_and_shared_copies(project):
    loser = project.publish()
    twin, winner = project.remember(f"{LESSON}."), project.remember(OPPOSITE)
    project.Pin(id=loser, pinned=True)
    conflict, _ = flag(project, (loser, winner), (twin, winner))

    def state():
        memories = [(m.id, m.state, m.pinned, m.superseded_by) for m in project.List(state="any").memories]
        return memories, [each.id for each in project.ListConflicts().conflicts], standing(project)

    before = state()
    assert project.Resolve(conflict=conflict, keep=winner).superseded == [loser, twin]
    assert state()[1:] == ([], [])
    project.Undo(conflict=conflict)
    assert state() == before
    assert project.Status().global_lessons == 1
    project.Resolve(conflict=conflict)
    project.Undo(conflict=conflict)
    assert state() == before
    newer = project.Supersede(id=loser, content="Give each request a timeout").id
    assert loser in project.Forget(id=newer).forgotten  # it is an earlier wording now, and no longer a loser


def test_a_decision_is_not_undone_once_a_memory_has_changed_again(project):
    loser, winner = map(project.remember, CONFLICT)
    (conflict,) = flag(project, (loser, winner))
    project.Resolve(conflict=conflict, keep=winner)
    project.Supersede(id=winner, content="Migrations run after deploying")
    with pytest.raises(RefusedError, match="changed again"):
        project.Undo(conflict=conflict)
    assert project.get(loser).state == "superseded"


def test_an_old_wording_is_restored_in_place_of_the_current_one(project):
    first = project.remember("Use pnpm", pinned=True)
    second = project.Supersede(id=first, content="Use pnpm 9").id
    third = project.Supersede(id=second, content="Use pnpm 10").id
    for id in (first, third, second):
        project.Restore(id=id)
        assert [rule.id for rule in project.ListRules().rules] == [id]


def test_an_edit_into_the_text_of_another_memory_is_refused_or_told(project):
    first, second = project.remember("Use pnpm"), project.remember("Use yarn")
    with pytest.raises(InvalidInputError, match=f"{first} already says"):
        project.Edit(id=second, content="Use pnpm ")
    assert project.active() == {first, second}
    project.Supersede(id=second, content="Use pnpm")
    assert f"{first} said that already" in project.notices[-1]


def test_status_counts_only_what_the_queue_shows(project):
    held, retired = (project.remember(f"{NAMED} {more}", declared="universal") for more in ("", "Call close() too."))
    project.load({"content": "Tests fail in CI until the database is ready", "source": "consolidation"})
    (pattern,) = project.active() - {held, retired}
    with project.node.store.write(project.now) as tx:
        tx.share_log.start_waiting(tx.memories.docs())
        tx.memories.save(tx.memories.get(retired).superseded(held, project.now))
    assert project.get(pattern).written_by == "program"
    assert waiting(project) == [held]
    assert project.Status().review_outgoing == project.ListReview(limit=20).outgoing_total == 1


def test_a_lesson_of_the_repository_gets_its_file_back_with_its_conflict_or_its_wording(project):
    project.RepoInit()
    loser, winner = project.remember(CONFLICT[0], for_repo=True), project.remember(CONFLICT[1])
    file = project.folder / project.get(loser).lesson_file
    text, (conflict,) = file.read_text(), flag(project, (loser, winner))
    project.Resolve(conflict=conflict, keep=winner)
    assert not file.exists()
    project.Undo(conflict=conflict)
    assert (file.read_text(), project.Status().open_conflicts, project.active()) == (text, 1, {loser, winner})
    project.Edit(id=loser, content="Run migrations first")
    assert [path.read_text() for path in file.parent.glob("*migrations*")] != [text]
    project.Restore(id=loser)
    assert [path.read_text() for path in file.parent.glob("*migrations*")] == [text]
