"""The plugin's settings, and the switch from hippo-memory, in the host that starts quickest."""

import pytest

from tests.cli.agent_home import put

RULE = "Write every commit subject in the imperative mood."
THEIR_EXTENSION = """
export default (pi) => pi.on("before_agent_start", (event) => {
  event.systemPromptOptions.sections.old = "from the older tool";
});
"""


@pytest.mark.parametrize("agent", ["pi"], indirect=True)
def test_settings_turn_the_plugin_down_and_hippo_memory_can_be_turned_off(agent):
    put(agent.machine.home / ".pi/agent/extensions/hippo-memory/index.ts", THEIR_EXTENSION)
    settings = put(agent.machine.home / ".pi/agent/hippo-mesh.json", '{"autoContext": false, "autoLearn": false}')
    agent.project.run("remember", RULE, "--pin")

    agent.project.run("hook", "install", "pi", "--keep-hippo-memory")
    (request,) = agent.type("From now on, always use pnpm, not npm.")
    assert "from the older tool" in request and RULE not in request
    assert len(agent.project.json("list")["memories"]) == 1

    settings.unlink()
    agent.project.run("hook", "install", "pi", "--replace-hippo-memory")
    (request,) = agent.type("From now on, always use pnpm, not npm.")
    assert "from the older tool" not in request and RULE in request
    assert len(agent.project.json("list")["memories"]) == 2
