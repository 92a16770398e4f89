"""How a host, which may have a bare PATH and none of the user's variables, is to run hippo."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hippo_proto.errors import InvalidInputError, NotFoundError

HOOK = "hippo-hook"
_ENV = "/usr/bin/env"
_MODEL_CACHE = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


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
        try:
            words = shlex.split(line) if HOOK in line else []
        except ValueError:
            return False
        if words[:1] == [_ENV] and len(words) > 1 and words[1].startswith("HIPPO_HOME="):
            words = words[2:]
        return len(words) == 3 and Path(words[0]).name == HOOK

    def hook_line(self, host: str, event: str) -> str:
        return _shell_line(self.environment, self.hook, host, event)

    def unattended_line(self, *args: str) -> str:
        """Return a command line for a job that inherits nothing, not even where the model is kept."""
        cache = {name: os.environ[name] for name in _MODEL_CACHE if os.environ.get(name)}
        return _shell_line({**self.environment, **cache}, self.hippo, *args)


def _beside_us(name: str) -> str:
    """Find one of our programs, but not from PATH, where `hippo` may be hippo-memory's."""
    folders = (str(Path(sys.argv[0]).resolve().parent), sysconfig.get_path("scripts"))
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise NotFoundError(f"`{name}` is missing from {folders[0]}. Install hippo-mesh again.")


def _shell_line(environment: Mapping[str, str], *words: str) -> str:
    settings = [f"{name}={value}" for name, value in environment.items()]
    line = shlex.join([_ENV, *settings, *words] if settings else words)
    if not line.isprintable():
        raise InvalidInputError(f"A path in {line!r} holds a control character. Move hippo to a plain path.")
    return line
