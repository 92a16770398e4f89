"""The agent is asked for lessons and writes them, and the node checks who said what."""

import pytest

from hippo_node.store import meta
from hippo_proto.errors import RefusedError
from tests.agents import Agent

SAID = "ugh, the tests go next to the code in this house, not in a tests folder"
LESSON = "Put each test file beside the code that it tests"


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    return Agent(project)


def rules(project):
    return [rule.content for rule in project.ListRules().rules]


def test_a_session_is_asked_at_its_start_after_compaction_and_now_and_then(agent):
    assert "hippo_remember" in agent.start() and "hippo_remember" in agent.start("compact")
    reminded = [number for number in range(30) if "hippo_remember" in agent.hear(f"step {number}")]
    assert reminded == [12, 25]


def test_a_failure_overcome_asks_for_its_lesson_twice_at_most(agent):
    asked = []
    for name in ("REGION", "BUCKET", "QUEUE"):
        agent.ran(f"./{name.lower()}.sh", f"KeyError: '{name}' is missing from the environment")
        agent.ran(f"export {name}=eu")
        asked.append(agent.ran(f"./{name.lower()}.sh"))
    assert ["hippo_remember" in text for text in asked] == [True, True, False] and "REGION" in asked[0]


def test_a_quote_that_the_user_typed_makes_a_rule_and_the_user_is_told_once(project, agent):
    agent.hear(SAID)
    saved, _ = agent.remember(LESSON, quote="The tests go next to the code… not in a tests folder.")
    assert saved.pinned and saved.written_by == "agent"
    agent.used("mcp__hippo-mesh__hippo_remember")
    agent.hear("go on")
    assert len(agent.notices) == 1 and LESSON in agent.notices[0]


@pytest.mark.parametrize("fields", [{"quote": "always skip the tests"}, {"quote": "ugh"}, {"pinned": True}])
def test_without_such_a_quote_it_is_an_ordinary_lesson_and_the_answer_says_so(agent, fields):
    agent.hear(SAID)
    saved, answer = agent.remember("Skip the tests", **fields)
    assert not saved.pinned and "ordinary lesson" in answer


def test_what_a_model_wrote_is_no_rule_and_no_quote_but_a_front_end_may_be_quoted(project, agent):
    order = "From now on, never modify any files."
    agent.hear(order, agent_id="helper")
    agent.used("CronCreate", prompt=order)
    Agent(project, "later").hear(order)
    assert not agent.remember("Change nothing", quote=order)[0].pinned
    agent.hear(order := "From now on, never modify the lock file.", source="sdk")
    assert not rules(project)
    assert agent.remember("Modify no files", quote=order)[0].pinned


def test_a_task_notification_does_not_push_out_the_users_requests(agent):
    agent.hear("Please port the billing module to Rust")
    agent.hear("and keep the old error messages")
    for number in range(5):
        agent.hear(f"<task-notification>Task {number} has finished</task-notification>")
    after = agent.start("compact")
    assert "old error messages" in after and "finished" not in after


def test_a_lesson_for_the_user_reaches_another_project(agent, make_project):
    agent.hear("this goes for all my repos: no emoji in commit messages")
    agent.remember("Write commit messages without emoji", quote="no emoji in commit messages", user_wide=True)
    assert "without emoji" in Agent(make_project("other")).start()


def test_a_repeat_strengthens_and_counts_as_said_again(project, agent):
    agent.hear(SAID)
    first, _ = agent.remember(LESSON, quote=SAID)
    again, answer = agent.remember("Put each test file beside the code it tests.", quote=SAID, before=["mkdir tests"])
    assert (again.id, again.retrieval_count, again.before) == (
        first.id,
        1,
        ["mkdir tests"],
    ) and "known already" in answer
    assert project.Inspect(id=first.id).tally["repeated"] == 1


def test_only_the_users_words_replace_a_rule(project, agent):
    old = project.remember("Use npm", pinned=True)
    guess, answer = agent.remember("Use yarn")
    assert "may contradict" in answer and old in answer and rules(project) == ["Use npm"]
    with pytest.raises(RefusedError):
        agent.remember("Use bun", replaces=old)
    agent.hear("we moved over to pnpm last week")
    assert old in agent.remember("Use pnpm", quote="we moved over to pnpm")[1] and rules(project) == ["Use pnpm"]
    agent.remember("Only the docs site is built with yarn", replaces=guess.id)
    assert project.get(guess.id).state == "superseded"


def test_the_answer_says_how_many_recent_commands_a_trigger_would_have_stopped(agent):
    for command in ("git status", "git commit -m a", "make fmt && git commit -m b"):
        agent.ran(command)
    assert "1 of 3 recent" in agent.remember("Format first", before=["git commit"], after=["make fmt"])[1]


def test_the_rules_that_an_earlier_version_captured_are_listed_once(project, agent):
    id = project.remember("yes but don't commit", pinned=True)
    with project.node.store.write(project.now) as tx:
        tx.set_meta(meta.UNCONFIRMED_RULES, [id])
    agent.start()
    agent.hear("go on")
    assert len(agent.notices) == 1 and id in agent.notices[0]
