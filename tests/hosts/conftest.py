"""Real coding agents, installed by `.ci/install-hosts FOLDER` and found through TEST_HOSTS=FOLDER."""

import json
import os
import subprocess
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
        self._folder = folder
        for path, text in self.driver.files.items():
            (machine.home / path).parent.mkdir(parents=True, exist_ok=True)
            (machine.home / path).write_text(text)

    def say(self, prompt, *script):
        """One whole run of the host. Returns each request that the model got, as text."""
        self.model.script[:], self.model.turns[:] = script, []
        program, *args = self.driver.command
        if any("hippo_" in call.name for call in script):
            args += self.driver.awaiting_tools
        done = subprocess.run(
            [self._folder / self.name / "node_modules" / program, *args, prompt],
            cwd=self.project.folder,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert done.returncode == 0 and len(self.model.turns) == len(script) + 1, done.stdout + done.stderr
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
