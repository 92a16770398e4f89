"""An agent whose events go through the hook's own code, and are answered by a node in this process."""

import json
import os
from unittest.mock import patch

from hippo_hook import main
from hippo_hosts import host_named
from hippo_node.sessions.events import parse_event
from hippo_proto.wire import AGENT_KEY


class Agent:
    def __init__(self, project, session="s1", host="claude-code", **always):
        self.project, self.session, self.host, self.always = project, session, host, always
        self.notices = []

    def fire(self, name, **payload):
        """The host's `hookSpecificOutput`."""
        payload = {"session_id": self.session, "cwd": str(self.project.folder), **self.always, **payload}
        environment = {"HIPPO_HOME": str(self.project.home.parent), "HIPPO_FAKE_NOW": self.project.now.isoformat()}
        with (
            patch.object(main, "_read_payload", return_value=payload),
            patch.object(main, "_ask", self._ask),
            patch.dict(os.environ, environment),
        ):
            event, answer = main.fire(self.host, name, {})
        reply = event and host_named(self.host).reply(event, answer)
        self.notices += filter(None, [reply.get("systemMessage")])
        return reply.get("hookSpecificOutput", {})

    def told(self, name, **payload):
        return self.fire(name, **payload).get("additionalContext", "")

    def start(self, source="startup"):
        return self.told("SessionStart", source=source)

    def hear(self, prompt, **payload):
        return self.told("UserPromptSubmit", prompt=prompt, **payload)

    def denial(self, tool, **given):
        answer = self.fire("PreToolUse", tool_name=tool, tool_input=given)
        return answer["permissionDecisionReason"] if answer.get("permissionDecision") == "deny" else ""

    def stops(self, command):
        return self.denial("Bash", command=command)

    def used(self, tool, **given):
        return self.told("PostToolUse", tool_name=tool, tool_input=given, tool_response={"stdout": "ok"})

    def ran(self, command, error=""):
        if not error:
            return self.used("Bash", command=command)
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.told("PostToolUseFailure", error=f"Exit code 1\n{error}", **call)

    def remember(self, content, **fields):
        """The lesson as stored, and what the node said of it."""
        self.project.notices.clear()
        with patch.dict(self.project.metadata, {AGENT_KEY: "1"}):
            return self.project.Remember(content=content, **fields), " ".join(self.project.notices)

    def _ask(self, path, event, *deadlines):
        answers = []
        self.project.node.handle(parse_event(json.dumps(event).encode()), lambda said: not answers.append(said))
        return answers[0] if answers else {}
