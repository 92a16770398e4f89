"""Running git, read-only, on a repository that may be empty, broken or missing."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

GIT_SECONDS = 120


def git_command(folder: Path, *args: str) -> list[str]:
    """Return the start of a safe git command line.

    A repository's own configuration can name programs to run, so those settings are overridden.
    """
    settings = ("core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false")
    return ["git", "-C", str(folder), "--no-optional-locks", *(word for s in settings for word in ("-c", s)), *args]


def git_environment() -> dict[str, str]:
    """Return the environment for git, without the variables by which a git hook would point us at another repository,
    and with no lazy fetching.
    """
    steering = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
    kept = {name: value for name, value in os.environ.items() if name not in steering}
    return kept | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git(folder: Path, *args: str, index: Path | None = None) -> str | None:
    """What git prints, or None if it fails, takes too long or is not installed. `index` replaces git's own."""
    try:
        done = subprocess.run(
            git_command(folder, *args),
            env=git_environment() | ({"GIT_INDEX_FILE": str(index)} if index else {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


@contextmanager
def running_git(checkout: Path, *args: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run git, and yield its process. The process is ended on leaving, however much of its output was read."""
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
