"""Where Claude Code keeps what it has remembered of a project."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

MAX_SLUG = 200


def claude_memory_folder(root: Path) -> Path | None:
    """`root` is the main checkout, whose folder all worktrees share. None if there is nothing to import."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    folder = _moved_to(home) or _default(home / "projects", root)
    return folder if folder and any(folder.glob("*.md")) else None


def _moved_to(home: Path) -> Path | None:
    """Only the user's own settings count: a project's could have come with a clone, and point anywhere."""
    with suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
        folder = Path(json.loads((home / "settings.json").read_bytes())["autoMemoryDirectory"]).expanduser()
        return folder if folder.is_absolute() else None
    return None


def _default(projects: Path, root: Path) -> Path | None:
    slug = re.sub("[^A-Za-z0-9]", "-", str(root))
    if len(slug) <= MAX_SLUG:
        return projects / slug / "memory"
    # A longer one is cut and ends in a hash of Claude Code's own.
    found = list(projects.glob(f"{slug[:MAX_SLUG]}-*/memory"))
    return found[0] if len(found) == 1 else None
