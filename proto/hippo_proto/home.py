"""Where a machine keeps its keys, settings and global store. Standard library only."""

import os
from collections.abc import Mapping
from pathlib import Path


def find_home(environ: Mapping[str, str] = os.environ) -> Path:
    """Our `mesh` folder inside HIPPO_HOME, which hippo-memory may be using too. It need not exist yet."""
    if environ.get("HIPPO_HOME"):
        home = Path(environ["HIPPO_HOME"])
    elif environ.get("XDG_DATA_HOME"):
        home = Path(environ["XDG_DATA_HOME"], "hippo")
    else:
        home = Path("~/.hippo")
    return home.expanduser().resolve() / "mesh"
