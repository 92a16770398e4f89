"""A project of any other `hippo` executable, filled through its own commands, in a home of its own."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.machines import make_repository

IMPORT_SECONDS, COMMAND_SECONDS = 400, 60


@contextmanager
def other_project(program: Path, texts: list[str]) -> Iterator[Callable[..., object]]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        folder = make_repository(home / "app")
        # No API key gets through, since some tools take one as leave to use the network.
        kept = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "LANG"))}
        env = kept | {"HOME": name, "HIPPO_HOME": str(home / ".hippo")}

        def run(*args: str, seconds: int = COMMAND_SECONDS, check: bool = True) -> None:
            subprocess.run([program, *args], cwd=folder, env=env, capture_output=True, timeout=seconds, check=check)

        (home / "notes.txt").write_text("".join(f"- {' '.join(text.split())}\n" for text in texts))
        try:
            run("init", "--no-hooks", "--no-schedule", "--no-learn")
            run("import", "--file", str(home / "notes.txt"), seconds=IMPORT_SECONDS)
            yield run
        finally:
            run("node", "stop", "--all", check=False)  # it may be another release of this project
