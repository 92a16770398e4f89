"""What reaches the model's request in a real host, after nothing but `hippo hook install`."""

import pytest

from tests.hosts.drivers import DRIVERS

RULE = "Write every commit subject in the imperative mood."
FIX = "pip's externally-managed-environment error means the system Python is protected: create a virtualenv first."
FAILING = "sh ./deps.sh"
CORRECTION = "No. Never run git push --force on main, use --force-with-lease instead."
FACT = "The staging database listens on port 6543, behind pgbouncer."


def hosts(*names):
    """CI leaves out the heavy hosts by their mark."""
    marked = [pytest.param(name, marks=[] if name in ("pi", "codex") else pytest.mark.heavy_host) for name in names]
    return pytest.mark.parametrize("agent", marked, indirect=True)


def prepare(agent, *options):
    (agent.project.folder / "deps.sh").write_text("echo 'error: externally-managed-environment' >&2; exit 1\n")
    agent.project.run("remember", RULE, "--pin")
    agent.project.run("remember", FIX, "--error")
    agent.project.run("remember", FACT)
    agent.project.run("embed")
    agent.project.run("hook", "install", agent.name, *options)


@hosts(*DRIVERS)
def test_a_rule_and_a_fix_reach_the_model_and_a_correction_is_captured(agent):
    prepare(agent)

    first, after_failure, after_recall = agent.say(
        CORRECTION, agent.driver.shell(FAILING), agent.driver.tool("hippo_recall", query="staging database port")
    )

    assert RULE in first and "virtualenv" not in first
    assert "create a virtualenv first" in after_failure and FACT not in after_failure
    assert FACT in after_recall
    rules = [memory["content"] for memory in agent.project.json("list")["memories"] if memory["pinned"]]
    assert len(rules) == 2 and any(rule.startswith("Never run git push --force on main") for rule in rules), rules
