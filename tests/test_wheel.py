import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.machines import git

ROOT = Path(__file__).parent.parent


@pytest.mark.usefixtures("model")
def test_the_wheel_holds_every_packaged_file_and_runs_outside_the_checkout(tmp_path, machine):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (path,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        wheel.extractall(tmp_path / "site")
        names = set(wheel.namelist())
    sources = git(ROOT, "-c", "safe.directory=*", "ls-files", "proto", "engine", "peer", "node", "cli").splitlines()
    assert {source.split("/", 1)[1] for source in sources if (ROOT / source).exists()} <= names
    assert all(name.startswith("hippo_") for name in names)

    project = machine(PYTHONPATH=os.fspath(tmp_path / "site")).project("app")
    project.run("remember", "The requests library has no default timeout", "--universal")
    assert project.json("sleep")["shared"]
    assert list((tmp_path / "site" / "hippo_node" / "sleep").glob("__pycache__/*.pyc")), "the node ran other code"
