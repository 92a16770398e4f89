"""How a host, which may have a bare PATH and none of the user's variables, is to run hippo."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hippo_engine.local.places import IS_POSIX
from hippo_proto.errors import InvalidInputError, NotFoundError

HOOK = "hippo-hook"
_ENV = "/usr/bin/env"
_MODEL_CACHE = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")
# The hook exits with 0 whenever it can start. Where it cannot, as in a dev container that shares these settings, the
# one on PATH is tried. Failure stays silent, since some hosts would deny the agent's call for it.
_FALLBACK = f" 2>/dev/null || {HOOK} {{}} {{}} 2>/dev/null || true"
_POWERSHELL_LINE = rf"(\$env:HIPPO_HOME = '.*'; )?try {{ & '.*{HOOK}(\.exe)?' \S+ \S+ }} catch {{}}; exit 0"


@dataclass(frozen=True)
class Programs:
    hippo: str
    hook: str
    environment: Mapping[str, str]  # empty with the default HIPPO_HOME

    @classmethod
    def find(cls, home: Path) -> "Programs":
        moved = {} if home.parent == (Path.home() / ".hippo").resolve() else {"HIPPO_HOME": str(home.parent)}
        return cls(_beside_us("hippo"), _beside_us(HOOK), moved)

    @staticmethod
    def is_hook_line(line: str) -> bool:
        """Whether any installation of ours wrote it. A line that the user built around the hook is the user's."""
        if re.fullmatch(_POWERSHELL_LINE, line, re.IGNORECASE):
            return True
        line = re.sub(rf" 2>/dev/null \|\| {HOOK} \S+ \S+ 2>/dev/null \|\| true$", "", line)
        try:
            words = shlex.split(line) if HOOK in line else []
        except ValueError:
            return False
        if words[:1] == [_ENV] and len(words) > 1 and words[1].startswith("HIPPO_HOME="):
            words = words[2:]
        return len(words) == 3 and Path(words[0]).name.lower().removesuffix(".exe") == HOOK

    def hook_line(self, host: str, event: str, *, has_powershell: bool = False) -> str:
        """Return a hook's command line. On Windows, a host runs it in PowerShell or else in Git Bash."""
        if IS_POSIX or not has_powershell:
            line = _shell_line(self.environment, Path(self.hook).as_posix(), host, event)
            return line + _FALLBACK.format(host, event)
        settings = "".join(f"$env:{name} = {_for_powershell(value)}; " for name, value in self.environment.items())
        return f"{settings}try {{ & {_for_powershell(self.hook)} {host} {event} }} catch {{}}; exit 0"

    @property
    def unattended_environment(self) -> dict[str, str]:
        """The variables for a job that inherits nothing, not even where the model is kept."""
        return {**self.environment, **{name: os.environ[name] for name in _MODEL_CACHE if os.environ.get(name)}}

    def unattended_line(self, *args: str) -> str:
        return _shell_line(self.unattended_environment, self.hippo, *args)


def _beside_us(name: str) -> str:
    """Find one of our programs, but not from PATH, where `hippo` may be hippo-memory's."""
    folders = (str(Path(sys.argv[0]).resolve().parent), sysconfig.get_path("scripts"))
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise NotFoundError(f"`{name}` is missing from {folders[0]}. Install hippo-mesh again.")


def _for_powershell(word: str) -> str:
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"  # it takes curly quotes for straight ones


def _shell_line(environment: Mapping[str, str], *words: str) -> str:
    settings = [f"{name}={value}" for name, value in environment.items()]
    line = shlex.join([_ENV, *settings, *words] if settings else words)
    if not line.isprintable():
        raise InvalidInputError(f"A path in {line!r} holds a control character. Move hippo to a plain path.")
    return line
