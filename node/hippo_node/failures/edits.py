"""What was edited between a failure and a success, as far as git can tell."""

import os
import re
from contextlib import suppress
from pathlib import Path

from hippo_engine.git import git

QUOTED_LINES = 3
QUOTED_CHARACTERS = 160
_MAY_HOLD_SECRETS = re.compile(r"(?i)(?:^|/)\.?env(?:rc)?(?:\.|$)|secret|credential|\.(?:pem|key|netrc)$")


def project_path(checkout: Path, path: str) -> str:
    """From the top of the project. Of a file outside it, only the name is kept."""
    full = Path(os.path.normpath(checkout / path))
    return full.relative_to(checkout).as_posix() if full.is_relative_to(checkout) else full.name


def modified_between(checkout: Path, start: float, end: float) -> list[str]:
    """The uncommitted files that were written in that time."""
    listed = git(checkout, "ls-files", "-z", "--modified", "--others", "--exclude-standard") or ""
    found = []
    for path in filter(None, listed.split("\0")):
        with suppress(OSError):  # deleted
            if start < (checkout / path).stat().st_mtime <= end:
                found.append(path)
    return found


def small_change(checkout: Path, path: str) -> tuple[list[str], list[str]]:
    """The lines that a file has lost and gained since the last commit, or none if they are too many to quote."""
    if _MAY_HOLD_SECRETS.search(path):
        return [], []
    options = ("--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-space-change")
    diff = git(checkout, "diff", *options, "HEAD", "--", f":(literal){path}") or ""
    lines = diff.partition("\n@@")[2].split("\n")
    lost, gained = ([line[1:].strip().rstrip(",") for line in lines if line.startswith(sign)] for sign in "-+")
    # A line that only gained a comma, because another now follows it, has not changed.
    lost, gained = [x for x in lost if x and x not in gained], [x for x in gained if x and x not in lost]
    is_small = max(len(lost), len(gained)) <= QUOTED_LINES and all(len(x) <= QUOTED_CHARACTERS for x in lost + gained)
    return (lost, gained) if is_small else ([], [])
