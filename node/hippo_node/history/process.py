"""A git process whose output is read a little at a time."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hippo_engine.git import git_command, git_environment


@contextmanager
def running_git(checkout: Path, *args: str) -> Iterator[subprocess.Popen[bytes]]:
    """The process is ended on leaving, however much of its output was read."""
    process = subprocess.Popen(
        git_command(checkout, *args),
        env=git_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    with suppress(BrokenPipeError), process:
        try:
            yield process
        finally:
            process.kill()
