"""Where Claude Code keeps what it has remembered of a project."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

MAX_SLUG = 200


def claude_projects() -> Path:
    return _home() / "projects"


def claude_project_folder(root: Path) -> Path | None:
    """Where the transcripts and the memory of sessions started in `root` are. None if that cannot be told."""
    projects, slug = claude_projects(), re.sub("[^A-Za-z0-9]", "-", str(root))
    if len(slug) <= MAX_SLUG:
        return projects / slug
    # A longer one is cut and ends in a hash of Claude Code's own.
    found = list(projects.glob(f"{slug[:MAX_SLUG]}-*"))
    return found[0] if len(found) == 1 else None


def claude_memory_folder(root: Path) -> Path | None:
    """`root` is the main checkout, whose folder all worktrees share. None if there is nothing to import."""
    project = claude_project_folder(root)
    folder = _moved_to() or (project / "memory" if project else None)
    return folder if folder and any(folder.glob("*.md")) else None


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _moved_to() -> Path | None:
    """Only the user's own settings count: a project's could have come with a clone, and point anywhere."""
    with suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
        folder = Path(json.loads((_home() / "settings.json").read_bytes())["autoMemoryDirectory"]).expanduser()
        return folder if folder.is_absolute() else None
    return None
