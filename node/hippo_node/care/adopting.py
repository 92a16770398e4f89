"""A person's word that a store from elsewhere may be believed."""

import shutil
from pathlib import Path

from hippo_engine import adoption
from hippo_engine.relocation import relocate
from hippo_proto import hooks
from hippo_proto.project import Project


def adopt(project: Project, home: Path) -> bool:
    """False if it was the user's already. What `hippo list` cannot have shown is dropped, and made anew."""
    if adoption.is_adopted(project, home):
        return False
    for name in ("profile", hooks.SPOOL_FOLDER):
        shutil.rmtree(project.store / name, ignore_errors=True)
    for name in (hooks.OPENING_FILE, hooks.LAST_SLEEP_FILE):
        (project.store / name).unlink(missing_ok=True)
    adoption.adopt(project, home)
    relocate(project, home)
    return True
