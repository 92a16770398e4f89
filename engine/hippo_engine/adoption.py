"""Whether a project's store is the user's own, or came with someone else's files. Standard library only.

A store is believed if it is still the very folder that `init` made and git tracks none of it, or if this home has
adopted it with exactly the files that git tracks now. So a clone, an archive and a pull all need a person's word.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from hippo_engine.git import git
from hippo_engine.local.files import private_folder
from hippo_engine.local.places import STORE
from hippo_engine.local.project import Project, is_sealed, seal

NOT_ADOPTED = (
    "This store came from elsewhere, so none of it reaches agents unasked, and nothing is shared. "
    "Read it with `hippo list`. If you trust it, run `hippo adopt`."
)


def is_adopted(project: Project, home: Path) -> bool:
    if project.root.is_relative_to(home):  # the user's own notes
        return True
    tracked = tracked_files(project)
    record = _record(project, home, tracked)
    with suppress(OSError):  # a sandbox may hide the home
        if record.exists():
            return True
    if tracked or not is_sealed(project):
        return False
    with suppress(OSError):  # so that it may be copied, or moved to another disk
        _write(record)
    return True


def adopt(project: Project, home: Path) -> None:
    tracked = tracked_files(project)
    _write(_record(project, home, tracked))
    if not tracked:
        seal(project.store)


def tracked_files(project: Project) -> str:
    """What git tracks of the store, with the hash of each file. Some file systems ignore letter case."""
    if project.store != project.root / STORE:
        return ""
    return git(project.root, "ls-files", "--stage", "--", f":(icase){STORE}") or ""


def _record(project: Project, home: Path, tracked: str) -> Path:
    return home / "adopted" / hashlib.sha256(f"{project.id}\n{tracked}".encode(errors="replace")).hexdigest()[:32]


def _write(record: Path) -> None:
    private_folder(record.parent.parent)
    private_folder(record.parent)
    record.touch(mode=0o600)
