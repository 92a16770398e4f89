"""What reaches the model's request in a real host, after nothing but `hippo hook install`."""

import pytest

from tests.cli.agent_home import put
from tests.hosts.drivers import DRIVERS

RULE = "Write every commit subject in the imperative mood."
FIX = "pip's externally-managed-environment error means the system Python is protected: create a virtualenv first."
CORRECTION = "No. Never run git push --force on main, use --force-with-lease instead."
FACT = "The staging database listens on port 6543, behind pgbouncer."
PIP = "#!/bin/sh\necho 'error: externally-managed-environment' >&2; exit 1\n"
BUILD = "test -e schema.lock || { echo 'error: cannot generate the client: schema.lock is missing' >&2; exit 1; }\n"

# CI leaves out the heavy hosts by their mark.
pytestmark = pytest.mark.parametrize(
    "agent",
    [
        pytest.param(name, marks=[] if name in ("claude-code", "codex", "pi") else pytest.mark.heavy_host)
        for name in DRIVERS
    ],
    indirect=True,
)


def test_a_rule_and_a_fix_reach_the_model_and_a_scripts_prompt_is_no_rule(agent):
    put(agent.machine.home / "bin" / "pip", PIP).chmod(0o755)
    agent.project.run("remember", RULE, "--pin")
    agent.project.run("remember", FIX, "--error")
    agent.project.run("embed")
    agent.project.run("hook", "install", agent.name)

    first, after_failure = agent.say(CORRECTION, agent.driver.shell("../bin/pip install lxml"))

    assert first.count(RULE) == after_failure.count(RULE) == 1
    assert after_failure.count("create a virtualenv first") == first.count("create a virtualenv first") + 1
    assert agent.rules() == [RULE]


def test_a_typed_correction_is_pinned_where_the_host_shows_that_a_person_typed_it(agent):
    agent.project.run("hook", "install", agent.name)
    if agent.driver.typed is None:
        agent.say(CORRECTION)
        assert agent.rules() == []
    else:
        agent.type(CORRECTION)
        assert [rule[:34] for rule in agent.rules()] == ["Never run git push --force on main"]


def test_a_command_is_stopped_once_and_a_file_brings_its_lesson(agent):
    put(agent.project.folder / "site.css", "a {}")
    agent.project.run("remember", RULE, "--before", "tee")
    agent.project.run("remember", FACT, "--path", "*.css")
    agent.project.run("hook", "install", agent.name)
    append = agent.driver.shell("echo ran | tee -a runs.txt")

    first, stopped, repeated, read = agent.say("Hello", append, append, agent.driver.shell("cat site.css"))

    assert stopped.count(RULE) > first.count(RULE) and "Hippo stopped this call once" in stopped
    assert (agent.project.folder / "runs.txt").read_text() == "ran\n"
    assert read.count(FACT) == repeated.count(FACT) + 1


def test_a_project_install_answers_a_prompt_and_learns_a_fix(agent):
    put(agent.project.folder / "build.sh", BUILD)
    agent.project.run("remember", FACT)
    agent.project.run("embed")
    agent.project.run("hook", "install", agent.name, *([] if agent.name == "openclaw" else ["--project"]))
    build, repair = agent.driver.shell("sh ./build.sh"), agent.driver.shell("touch schema.lock")

    first, *_, last = agent.say("Which port does the staging database listen on?", build, repair, build)

    assert first.count(FACT) == last.count(FACT) == 1
    learned = [memory["content"] for memory in agent.project.json("list")["memories"]]
    assert any("schema.lock is missing" in text and "touch schema.lock" in text for text in learned), learned


def test_the_model_can_remember_and_recall_with_nobody_to_approve(agent):
    agent.project.run("hook", "install", agent.name)
    remember = agent.driver.tool("hippo_remember", text=FACT)

    *_, before_recall, last = agent.say("Hello", remember, agent.driver.tool("hippo_recall", query="staging port"))

    assert last.count(FACT) == before_recall.count(FACT) + 1
    assert [memory["content"] for memory in agent.project.json("list")["memories"]] == [FACT]
