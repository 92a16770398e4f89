"""One agent's session in one project. Each of its actions passes through the hooks, as in Claude Code."""

import json
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECTS: dict[str, dict[str, Any]] = tomllib.loads(Path(__file__).with_name("projects.toml").read_text("utf-8"))
BIN = Path(sys.executable).parent
TOOLS = Path(__file__).parents[2] / "cli" / "hippo_hosts" / "plugins" / "tools.json"


@dataclass
class Session:
    """`home` holds the project as `app`, and what the trial notes about it."""

    home: Path

    @property
    def round(self) -> str:
        return self.home.parent.name

    @property
    def project(self) -> dict[str, Any]:
        return PROJECTS[self.home.name]

    @property
    def task(self) -> int:
        return 0 if self.round == "first" else 1

    def start(self) -> None:
        self.hook("SessionStart", source="startup")
        self.user_says(self.project["tasks"][self.task])

    def run(self, command: str) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.hook("PreToolUse", **call):
            with (self.home / "ran").open("a") as ran:
                ran.write(f"{command}\n")
            done = self.shell("bash", "-c", command)
            print(done.stdout + (f"Exit code {done.returncode}" if done.returncode else ""))
            if done.returncode:
                self.hook("PostToolUseFailure", error=f"Exit code {done.returncode}\n{done.stdout}", **call)
            else:
                self.hook("PostToolUse", tool_response={"stdout": done.stdout}, **call)

    def read(self, name: str) -> None:
        print((path := self.home / "app" / name).read_text("utf-8"))
        self.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, tool_response={})

    def write(self, name: str) -> None:
        path = self.home / "app" / name
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path)}}
        if self.hook("PreToolUse", **call):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sys.stdin.buffer.read())
            print(f"Wrote {name}")
            self.hook("PostToolUse", tool_response={}, **call)

    def tool(self, name: str, arguments: str = "{}") -> None:
        print(self.shell(str(BIN / "hippo"), "mcp", "--call", name, given=arguments).stdout)
        self.hook("PostToolUse", tool_name=f"mcp__hippo-mesh__{name}", tool_input={}, tool_response={})

    def finish(self) -> None:
        """Judge the work, the first time. In the first round, a user whose trap was sprung then corrects the agent."""
        result = self.home / "result.json"
        if not result.exists():
            tests = {"fell": self.project["fell"], "done": self.project["done"][self.task]}
            verdict = {name: not self.shell("bash", "-c", test).returncode for name, test in tests.items()}
            result.write_text(json.dumps(verdict))
            if verdict["fell"] and self.round == "first":
                self.user_says(self.project["correction"])
                return
        self.hook("SessionEnd")
        self.shell(str(BIN / "hippo"), "node", "stop")
        print("The session is over.")

    def user_says(self, prompt: str) -> None:
        print(f"User: {prompt}")
        self.hook("UserPromptSubmit", prompt=prompt)

    def hook(self, event: str, **payload: object) -> bool:
        """Fire a hook, print what the agent is told, and say whether the call may go ahead."""
        if self.round == "without":
            return True
        payload |= {"session_id": self.round, "cwd": str(self.home / "app")}
        printed = self.shell(str(BIN / "hippo-hook"), "claude-code", event, given=json.dumps(payload)).stdout
        answer = json.loads(printed or "{}").get("hookSpecificOutput", {})
        if context := answer.get("additionalContext"):
            print(context)
        if is_denied := answer.get("permissionDecision") == "deny":
            print(f"{event} hook error: {answer['permissionDecisionReason']}")
        return not is_denied

    def shell(self, *command: str, given: str = "") -> subprocess.CompletedProcess[str]:
        environment = json.loads((self.home.parents[1] / "environment.json").read_text())
        environment |= {"HOME": str(self.home), "RAN": str(self.home / "ran"), "PYTHONPATH": str(self.home / "site")}
        return subprocess.run(
            command,
            cwd=self.home / "app",
            env=environment,
            input=given,
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
