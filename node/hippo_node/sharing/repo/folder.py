"""The `.lessons/` folders of a checkout on disk. Nothing is read or written through a link that leads out of it."""

import mimetypes
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hippo_engine.git import git
from hippo_engine.local.files import atomic_file
from hippo_engine.local.places import folders_to_top
from hippo_engine.local.stamps import LESSONS_FOLDER, Stamps, stamp
from hippo_node.model import package_of_file
from hippo_node.project.tree import is_own
from hippo_proto.errors import InvalidInputError, LimitError, RefusedError
from hippo_proto.limits import KIB, MAX_TEXT_BYTES

MAX_FILES = 10_000
EXTENSIONS = (".md", ".markdown", ".mdx", ".mdc", ".txt")
# Hidden files, the README in any language, files such as CODEOWNERS, and what editors and git leave beside a file.
_NO_LESSON = re.compile(
    r"[.#].*|[A-Z_\d]+|(?i:readme(?:\.[a-z]{2}(?:[-_][a-z]{2,4})?)?(?:\.[a-z]+)?"
    r"|.*(?:~|\.(?:bak|orig|rej|swp|tmp\b.*))|thumbs\.db|desktop\.ini)"
)
README = """\
# Lessons

What people and coding agents have learned about this repository, one lesson to a file. Read those that bear on your
work. Hippo Mesh tells them to your agent by itself, once you have run
`hippo init` in your clone.

To add one, run `hippo remember "..." --repo`, or write a Markdown file here. The front matter is optional:

```markdown
---
rule: true              # it always holds, and opens every session
before: make test       # stop an agent once before this command,
unless: APP_ENV=        # but not if the command has this text,
after: make db          # nor if this command has run since the last edit
paths: [src/billing/]   # it holds for these files, as in .gitignore
cites: [Makefile:test]  # it is stale once this code is gone
---

Bare `make test` wipes the development database.
```

To change or retire a lesson, edit or delete its file. Review these files as you would AGENTS.md: agents follow them.
"""
_LEADS_OUT = "It is a link that leads out of the repository, or to nothing. Put the lesson itself there."


class Listing(NamedTuple):
    files: Stamps
    folders: Stamps
    problems: dict[str, str]  # by path


def folders_among(paths: Iterable[str]) -> set[str]:
    """Return the folders of lessons in which these files lie."""
    split = (f"/{path}".partition(f"/{LESSONS_FOLDER}/") for path in paths if is_own(path))
    return {f"{package}/{LESSONS_FOLDER}"[1:] for package, is_inside, _ in split if is_inside}


def tracked_folders(checkout: Path) -> tuple[set[str], dict[str, str]]:
    """Return the folders that git tracks, and the problem with each that a sparse checkout needs but leaves out."""
    entries = (git(checkout, "ls-files", "-z", "-t", "--", f"*{LESSONS_FOLDER}/*") or "").split("\0")
    sparse = sorted(folders_among(entry[2:] for entry in entries if entry.startswith("S")))
    needed = (folder for folder in sparse if (checkout / folder).parent.exists())
    problems = {each: f"The sparse checkout leaves it out. Run `git sparse-checkout add {each}`." for each in needed}
    return folders_among(entry[2:] for entry in entries), problems


def folders_above(checkout: Path) -> set[str]:
    """Return the places for lessons above a project that is one folder of a repository."""
    return {f"{above}/{LESSONS_FOLDER}" for above in folders_to_top(str(checkout))}


def list_lessons(checkout: Path, folders: Iterable[str]) -> Listing:
    """List the lesson files in these folders and below them. It reads none."""
    listing, top, waiting = Listing({}, {}, {}), str(checkout), sorted(folders, reverse=True)
    while waiting:
        folder = waiting.pop()
        listing.folders[folder] = stamp(top, folder)
        if not os.path.lexists(checkout / folder):
            continue
        if not _is_inside(checkout, folder):
            listing.problems[folder] = _LEADS_OUT
            continue
        try:
            entries = sorted(os.scandir(checkout / folder), key=lambda entry: entry.name)
        except OSError as error:
            listing.problems[folder] = f"It cannot be read: {error.strerror}."
            continue
        for entry in entries:
            path, name = f"{folder}/{entry.name}", entry.name.lower()
            if _NO_LESSON.fullmatch(entry.name) and (name.startswith(".") or not entry.is_dir()):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(path)
            elif "." in name and not name.endswith(EXTENSIONS):
                if not (mimetypes.guess_type(name)[0] or "").startswith("image/"):  # a lesson may show one
                    listing.problems[path] = "Its name does not end in .md. Rename it, or move it out of this folder."
            elif len(listing.files) < MAX_FILES:
                listing.files[path] = stamp(top, path)
            else:
                listing.problems[folder] = (
                    f"There are over {MAX_FILES:,} lessons, so the rest are left out. Remove some."
                )
    return listing


def read_file(checkout: Path, path: str) -> bytes:
    """Read a lesson file. Raises InvalidInputError or LimitError."""
    if not path.isprintable():
        raise InvalidInputError("Its name has characters that cannot be shown. Rename it.")
    file = checkout / path
    try:
        if file.is_symlink() and not _is_inside(checkout, path):
            raise InvalidInputError(_LEADS_OUT)
        if not stat.S_ISREG((status := file.stat()).st_mode):
            raise InvalidInputError("It is not a plain file. Remove it.")
        if status.st_size > MAX_TEXT_BYTES:
            raise LimitError(f"It is over the limit of {MAX_TEXT_BYTES // KIB} KiB. Write one short lesson to a file.")
        return file.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"It cannot be read: {error.strerror}.") from None


def committed_file(checkout: Path, path: str) -> bytes:
    """Read a lesson file as the last commit has it. Empty if it has none."""
    return (git(checkout, "cat-file", "blob", f"HEAD:./{path}") or "").encode(errors="replace")


def is_free_for(checkout: Path, path: str, data: bytes) -> bool:
    """Whether writing this would lose nothing."""
    try:
        return not os.path.lexists(checkout / path) or read_file(checkout, path) == data
    except (InvalidInputError, LimitError):
        return False


def write_file(checkout: Path, path: str, data: bytes) -> None:
    folder = path.rpartition("/")[0]
    nearest = next(each for each in map(str, Path(path).parents) if os.path.lexists(checkout / each))
    if not _is_inside(checkout, nearest):
        raise RefusedError(f"{folder} is a link that leads out of the repository. Make it a folder.")
    (checkout / folder).mkdir(parents=True, exist_ok=True)  # git removes a folder with its last file
    with atomic_file(checkout / path) as file:
        file.write(data)
        Path(file.name).chmod((checkout / folder).stat().st_mode & 0o666)  # as readable as the rest of the tree


def create_folder(checkout: Path, package: str) -> tuple[str, bool]:
    """Create a folder of lessons with its README. Returns the folder's name, and whether it is new."""
    if not _is_inside(checkout, package) or not (checkout / package).is_dir():
        raise InvalidInputError(f"{package[:200]} is not a folder of this project. Give one that is.")
    folder = (Path(package) / LESSONS_FOLDER).as_posix()
    if is_new := not os.path.lexists(checkout / folder):
        (checkout / folder).mkdir()
    if not any((checkout / folder).glob("[Rr][Ee][Aa][Dd][Mm][Ee].*")):
        write_file(checkout, f"{folder}/README.md", README.encode())
    return folder, is_new


def _is_inside(checkout: Path, path: str) -> bool:
    real, top = Path(os.path.realpath(checkout / path)), checkout.resolve()
    if (package := package_of_file(f"{path}/")) in folders_to_top(str(top)):
        top = (top / package).resolve()
    return real.exists() and real.is_relative_to(top) and {".git", ".hippo"}.isdisjoint(real.relative_to(top).parts)
