"""Every test runs in a home of its own, and shares only the model cache with the user."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")))
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # every core has a worker already

from hippo_engine.embedding import Model, shared_model
from hippo_engine.local.agent_shell import AGENT_VARIABLES
from hippo_proto.errors import UnavailableError
from tests.machines import GIT_IDENTITY, Machine
from tests.projects import Project

AGENT_SETTINGS = ("CLAUDE_", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE_", "OPENCLAW_", "PI_")
FAKE_CRONTAB = """#!/bin/sh
case $1 in
-l) cat "$HOME/crontab" 2> /dev/null || { echo "no crontab for this user" >&2; exit 1; } ;;
-r) rm "$HOME/crontab" ;;
*) cat "$1" > "$HOME/crontab" ;;
esac
"""

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def fake_programs(tmp_path_factory):
    """A `crontab` that keeps its table in the caller's HOME, so that no test can reach the real one, or launchd."""
    crontab = tmp_path_factory.mktemp("programs") / "crontab"
    crontab.write_text(FAKE_CRONTAB)
    crontab.chmod(0o755)
    crontab.with_name("launchctl").symlink_to(shutil.which("true"))
    return crontab.parent


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch, fake_programs):
    monkeypatch.setenv("PATH", str(fake_programs), prepend=os.pathsep)
    home = tmp_path_factory.mktemp("home")
    for name in [
        name for name in os.environ if name.startswith(("HIPPO_", "XDG_", "GIT_", *AGENT_SETTINGS, *AGENT_VARIABLES))
    ]:
        monkeypatch.delenv(name)
    for name, value in {"HOME": str(home), "HIPPO_HOME": str(home / ".hippo"), **GIT_IDENTITY}.items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture(scope="session")
def model():
    model = shared_model()
    try:
        model.download()
    except UnavailableError as error:
        pytest.skip(f"needs the embedding model: {error}")
    return model


@pytest.fixture
def no_model(tmp_path):
    return Model(cache=tmp_path / "empty-cache")


@pytest.fixture
def machine(tmp_path):
    """`machine("laptop")` makes a home that runs the real `hippo` command. Whatever it starts is stopped."""
    with ExitStack() as cleanup:
        yield lambda name="laptop", **env: Machine(tmp_path / name, cleanup, env)


@pytest.fixture
def make_project(tmp_path, model):
    """`make_project("shop", files, home="desktop")` makes a project that is served in this process."""
    with ExitStack() as cleanup:

        def make(name="app", files=None, home="laptop", model=model):
            project = Project(tmp_path / home / name, tmp_path / home, model, files)
            cleanup.callback(project.node.close)
            return project

        yield make


@pytest.fixture
def project(make_project):
    return make_project()
