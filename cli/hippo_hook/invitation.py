"""Suggesting `hippo init`, once, in a clone whose repository has lessons."""

from pathlib import Path

from hippo_engine.local.files import private_folder
from hippo_engine.local.places import path_key
from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_engine.local.text import printable


def invitation(cwd: str, home: str) -> str:
    """Return the notice, or "" if there are no lessons here or it has been given. No lesson is read."""
    upward = [here := Path(cwd).resolve(), *here.parents]
    top = next((folder for folder in upward if (folder / ".git").exists()), None)
    if not top or not any((folder / LESSONS_FOLDER).is_dir() for folder in upward[: upward.index(top) + 1]):
        return ""
    try:
        (private_folder(private_folder(Path(home)) / "invited") / path_key(top)).touch(mode=0o600, exist_ok=False)
    except OSError:  # also where it cannot be remembered, and would come at every start
        return ""
    return printable(
        f"This repository has lessons in {LESSONS_FOLDER}/. For your agent to get them, run `hippo init` in {top}."
    )
