"""The daily run's line in the user's crontab."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from hippo_engine.local.places import path_key
from hippo_hosts.editing.programs import Programs
from hippo_proto.errors import UnavailableError

HIPPO_MEMORY_TAG = "# hippo:hippo-daily-runner"
_NO_TABLE_YET = re.compile(r"^$|no crontab|no such file", re.IGNORECASE)


def has_cron() -> bool:
    return shutil.which("crontab") is not None


def tag_of(home: Path) -> str:
    """Return the comment that marks our line. Each HIPPO_HOME has a line of its own."""
    return f"# hippo-mesh:daily-{path_key(home)}"


def with_daily_run(table: str, programs: Programs, home: Path) -> str:
    """Add the daily run to a crontab.

    It asks every hour whether today's run is due, since a laptop is asleep at any one time of day.
    """
    command = programs.unattended_line("daily-runner", "--if-due").replace("%", r"\%")  # cron reads % as a line end
    line = f"15 * * * * {command} >/dev/null 2>&1 {tag_of(home)}"
    if line in table.split("\n"):
        return table
    others = without(table, tag_of(home))
    return others + ("\n" if others and not others.endswith("\n") else "") + f"{line}\n"


def without(table: str, tag: str) -> str:
    return re.sub(rf"^.*{re.escape(tag)}[ \t]*$\n?", "", table, flags=re.MULTILINE)


def read() -> str:
    """A table that cannot be read must not pass for an empty one, which would then be written over it."""
    done = _crontab("-l")
    if done.returncode and not _NO_TABLE_YET.search(os.fsdecode(done.stderr).strip()):
        raise _failure(done)
    return os.fsdecode(done.stdout)


def write(table: str) -> None:
    done = _crontab("-", os.fsencode(table))
    if done.returncode:
        raise _failure(done)


def _crontab(argument: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    english = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(
            ["crontab", argument], input=table, capture_output=True, env=english, timeout=60, check=False
        )
    except subprocess.TimeoutExpired:
        raise UnavailableError("`crontab` did not answer, so the daily run was left as it is.") from None


def _failure(done: subprocess.CompletedProcess[bytes]) -> UnavailableError:
    why = os.fsdecode(done.stderr).strip() or f"exit code {done.returncode}"
    return UnavailableError(f"`crontab` failed ({why}), so the daily run was left as it is.")
