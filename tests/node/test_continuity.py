import pytest

from hippo_node.sessions.events import Prompted
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.wire import CALL_KEY
from tests.machines import files_holding


def test_work_left_in_one_tool_opens_the_context_of_the_next_for_a_week_of_use(project):
    project.SaveSnapshot(task="Old task", summary="Dropped", next_step="Nothing")
    project.SaveSnapshot(task="Port auth", summary="Half done", next_step="Fix the tests", source="codex")
    project.CreateHandoff(summary="Login works", next_action="Port logout", artifacts=["auth.py"])
    project.LogEvent(session_id="s1", content="Tests pass")
    text = project.Context().text
    assert [line for line in text.splitlines() if line.startswith("#")] == [
        "## Active Task Snapshot",
        "## Session Handoff",
        "## Recent Session Trail",
    ]
    assert "Fix the tests" in text
    assert "Old task" not in text
    project.work(8)
    assert project.Context().text == ""
    assert project.GetContinuity().snapshot.task == "Port auth"


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("SaveSnapshot", {"task": "Port auth", "summary": "Half done", "next_step": "Test"}),
        ("CreateHandoff", {"summary": "Login works"}),
        ("LogEvent", {"session_id": "s1", "content": "Tests pass"}),
    ],
)
def test_a_call_that_is_sent_again_adds_nothing(project, name, fields):
    replies = []
    for call in ("first", "first", "second"):
        project.metadata = {CALL_KEY: call}
        replies.append(getattr(project, name)(**fields))
    assert replies[0] == replies[1]
    assert [reply.id for reply in replies] == [1, 1, 2]


def test_a_session_can_be_erased(project, tmp_path):
    project.session = "s1"
    project.SaveSnapshot(task="Port quibble", summary="Half done", next_step="Fix the tests")
    project.LogEvent(content="Ran quibble")
    project.LogEvent(session_id="s2", content="Something else")
    assert project.ClearContinuity(session_id="s1").cleared == 2
    assert not files_holding(tmp_path, "quibble")
    assert [event.content for event in project.GetContinuity().events] == ["Something else"]


def test_the_buffer_keeps_the_twenty_most_important_notes_of_each_scope_and_never_fades(project):
    for number in range(22):
        project.PushBuffer(content=f"Note {number}", importance=number / 100, scope="auth")
    project.PushBuffer(content="Elsewhere", importance=0)
    project.work(40)
    assert not project.sleep().archived
    assert [note.content for note in project.ReadBuffer(scope="auth").memories] == [f"Note {21 - n}" for n in range(20)]
    assert not project.recalled("Note")
    (kept,) = project.ClearBuffer(scope="default", keep=True).ids
    assert project.active() == {kept}
    assert not project.get(kept).HasField("scope")
    with pytest.raises(InvalidInputError, match="importance"):
        project.PushBuffer(content="Too much", importance=2)


def test_a_decision_fades_slowly_and_gives_way_to_the_next(project):
    first = project.Decide(text="Use MySQL for billing", context="The team knows it")
    assert project.get(first.memory_id).half_life_days == 90
    second = project.Decide(text="Use PostgreSQL for billing", supersedes=str(first.id))
    assert project.recalled("billing database") == [second.memory_id]
    project.CloseDecision(id=second.id)
    assert [decision.status for decision in project.ListDecisions().decisions] == ["closed", "superseded"]
    with pytest.raises(NotFoundError, match="no decision 9"):
        project.CloseDecision(id=9)


def test_a_decision_that_is_superseded_as_a_memory_is_followed_by_a_decision(project):
    first = project.Decide(text="Use MySQL for billing")
    new = project.Supersede(id=first.memory_id, content="Use PostgreSQL for billing")
    assert new.half_life_days == 90
    assert [decision.memory_id for decision in project.ListDecisions(status="active").decisions] == [new.id]


def test_erasing_a_session_takes_its_notes_and_its_prompts(project, tmp_path):
    project.session = "s1"
    project.PushBuffer(content="The quibble flag is off")
    other = project.PushBuffer(content="Something else", session="s2")
    where = {"host": "pi", "session": "s1", "checkout": str(project.folder), "at": project.now.timestamp()}
    project.node.handle(Prompted(id="e1", prompt="Please port the quibble module", **where))
    project.ClearContinuity(session_id="s1")
    assert not files_holding(tmp_path, "uibble")
    assert [note.id for note in project.ReadBuffer().memories] == [other.id]
