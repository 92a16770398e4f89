"""Starting the server at login: a systemd user unit, or a launchd agent on macOS."""

import os
import plistlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from hippo_engine.local.files import atomic_file
from hippo_proto.errors import InvalidInputError, UnavailableError

UNIT = "hippo-peer.service"
LABEL = "dev.hippo-mesh.peer"

_UNIT_TEXT = """\
[Unit]
Description=Hippo Mesh peer

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""


def install(command: Sequence[str], environment: dict[str, str], home: Path, platform: str = sys.platform) -> Path:
    """Write the service's file, which only its owner can read, and start it. Safe to repeat."""
    if not all(word.isprintable() for word in (*command, *environment.values())):
        raise InvalidInputError("A path or setting holds a control character, which a service file cannot. Remove it.")
    path = service_file(platform)
    if platform == "darwin":
        agent = {
            "Label": LABEL,
            "ProgramArguments": list(command),
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardErrorPath": str(home / "peer.log"),
        }
        _write(path, plistlib.dumps(agent))
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", may_fail=True)
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))
    else:
        unit = _UNIT_TEXT.format(
            command=" ".join(_quoted(word).replace("$", "$$") for word in command),
            environment="\n".join(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        )
        _write(path, unit.encode())
        for action in (["daemon-reload"], ["enable", UNIT], ["restart", UNIT]):
            _run("systemctl", "--user", *action)
    return path


def uninstall(platform: str = sys.platform) -> Path:
    path = service_file(platform)
    if path.exists():
        if platform == "darwin":
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", may_fail=True)
        else:
            _run("systemctl", "--user", "disable", "--now", UNIT, may_fail=True)
        path.unlink()
    return path


def service_file(platform: str = sys.platform) -> Path:
    if platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user", UNIT)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as file:
        file.write(content)


def _run(*command: str, may_fail: bool = False) -> None:
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        if not may_fail:
            raise UnavailableError(
                f"`{' '.join(command)}` failed. Run it to see why, or start `hippo peer serve` some other way."
            ) from None
