"""The daily run as a launchd agent, since on macOS cron's jobs may not read folders such as ~/Documents."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path

from hippo_engine.local.places import path_key
from hippo_hosts.editing.programs import Programs
from hippo_proto.errors import InvalidInputError, UnavailableError

IS_HERE = sys.platform == "darwin"


def agent_file(home: Path) -> Path:
    """Each HIPPO_HOME has an agent of its own, whose label is the file's name."""
    return Path.home() / "Library" / "LaunchAgents" / f"dev.hippo-mesh.daily-{path_key(home)}.plist"


def agent_text(programs: Programs, home: Path) -> str:
    agent = {
        "Label": agent_file(home).stem,
        "ProgramArguments": [programs.hippo, "daily-runner", "--if-due"],
        "EnvironmentVariables": programs.unattended_environment,
        "StartCalendarInterval": {"Minute": 15},
        "ProcessType": "Background",
    }
    try:
        return plistlib.dumps(agent).decode()
    except ValueError:
        raise InvalidInputError("A path of hippo's holds a control character. Move hippo to a plain path.") from None


def reload(path: Path) -> None:
    """Have launchd drop the agent that it knows, and load the file if there is one."""
    domain = f"gui/{os.getuid()}"
    _launchctl("bootout", f"{domain}/{path.stem}")
    if path.exists() and not _launchctl("bootstrap", domain, str(path)):
        raise UnavailableError(f"`launchctl` did not load {path}, so the daily run starts with your next login.")


def _launchctl(*args: str) -> bool:
    try:
        subprocess.run(["launchctl", *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True
