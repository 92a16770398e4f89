"""Real coding agents, installed by `.ci/install-hosts FOLDER` and found through TEST_HOSTS=FOLDER."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.hosts.drivers import DRIVERS
from tests.hosts.mock_model import mock_model

_PASSED_ON = ("HOME", "HIPPO_HOME", "HF_HOME")


class Agent:
    """A host in a home of its own, with a project, a model, and hippo not installed yet."""

    def __init__(self, name, folder, machine, model):
        self.name, self.machine, self.model = name, machine, model
        self.project = machine.project("app")
        self.driver = DRIVERS[name](model.url, self.project.folder)
        self._folder, self.printed = folder, ""
        for path, text in self.driver.files.items():
            (machine.home / path).parent.mkdir(parents=True, exist_ok=True)
            (machine.home / path).write_text(text)

    def say(self, prompt, *script, options=()):
        """One whole run of the host, as a script starts it. Returns each request that the model got, as text."""
        self.run(*self._prepare(script), *options, *self.driver.scripted, prompt)
        assert len(self.model.turns) == len(script) + 1, self.printed
        return self._requests()

    def type(self, prompt, *script, until=""):
        """The same in a terminal, which is closed once the script has ended and the screen shows `until`."""
        command = self._command(*self._prepare(script), *self.driver.typed, prompt)
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (50, 200))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        environment = self._environment() | {"TERM": "xterm"}
        host = subprocess.Popen(command, cwd=self.project.folder, env=environment, start_new_session=True, **streams)
        shown, self.printed, deadline = b"", "", time.monotonic() + 120
        try:
            while len(self.model.turns) <= len(script) or "".join(until.split()) not in self.printed:
                assert host.poll() is None and time.monotonic() < deadline, self.printed
                if select.select([screen], [], [], 0.1)[0]:
                    shown += (chunk := os.read(screen, 65536))
                    self.printed = re.sub(r"\x1b\[[\d;?<>]*\w|\s", "", shown.decode(errors="replace"))
                    if b"\x1b[6n" in chunk:  # it asks where the cursor is
                        os.write(screen, b"\x1b[1;1R")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(host.pid, signal.SIGKILL)
            host.wait()
            os.close(screen)
            os.close(terminal)
        return self._requests()

    def converse(self, prompts, *script):
        """Several prompts in one run of Claude Code, each sent once the last is answered."""
        options = ("-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json")
        command, pipes = (
            self._command(*self._prepare(script), *options),
            dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
        )
        with subprocess.Popen(command, cwd=self.project.folder, env=self._environment(), text=True, **pipes) as host:
            for prompt in prompts:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=host.stdin, flush=True)
                assert any(json.loads(line)["type"] == "result" for line in host.stdout)
            host.communicate(timeout=60)
        return self._requests()

    def run(self, *args):
        done = subprocess.run(
            self._command(*args),
            cwd=self.project.folder,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.printed = done.stdout + done.stderr
        assert done.returncode == 0, self.printed

    def rules(self):
        return [memory["content"] for memory in self.project.json("list")["memories"] if memory["pinned"]]

    def _prepare(self, script):
        """Give the model its script, and return the options that the host needs for it."""
        self.model.script[:], self.model.turns[:] = script, []
        tools = [call.name for call in script if call]
        allowing = self.driver.allowing_shell if self.driver.shell_tool[0] in tools else ()
        return [*self.driver.command[1:], *allowing, *(self.driver.awaiting_tools if "hippo_" in str(tools) else ())]

    def _command(self, *args):
        return [self._folder / self.name / "node_modules" / self.driver.command[0], *args]

    def _requests(self):
        return [json.dumps(turn, ensure_ascii=False) for turn in self.model.turns]

    def _environment(self):
        """Hippo is not on this PATH, and the mock model is the only server in reach."""
        scratch = self.machine.home / "tmp"
        scratch.mkdir(exist_ok=True)
        return {
            **{name: self.machine.env[name] for name in _PASSED_ON},
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self.model.url),
            "NO_PROXY": "127.0.0.1,localhost",
            "PATH": f"{self._folder / 'node' / 'bin'}:/usr/bin:/bin",
            "TMPDIR": str(scratch),
            "HIPPO_HOOK_SECONDS": "8",  # on a busy machine, the node may take longer than a user would wait
            **self.driver.env,
        }


@pytest.fixture
def agent(request, machine, model):
    name, folder = request.param, Path(os.environ.get("TEST_HOSTS", "")).absolute()
    if not (folder / name / ".installed").exists():
        pytest.skip(f"needs the real {name}: run `.ci/install-hosts FOLDER {name}`, and set TEST_HOSTS=FOLDER")
    with mock_model() as mock:
        yield Agent(name, folder, machine("Test User"), mock)
