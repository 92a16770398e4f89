"""A search query that says what is being worked on in a checkout."""

import re
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from hippo_engine.git import running_git
from hippo_node.project.commit_message import parse_message
from hippo_proto.limits import KIB

MAX_READ_BYTES = 128 * KIB
MAX_GIT_SECONDS = 5
RECENT_COMMITS = 3
MAX_IMPORTS = 5
# Each source has a share of the query's 600 characters, so that a large diff cannot crowd out the rest.
BRANCH_SHARE, FILES_SHARE, IDENTIFIERS_SHARE, SUBJECTS_SHARE = 60, 180, 160, 196

TRUNKS = ("main", "master", "trunk", "develop", "dev")
BRANCH_KINDS = ("feature", "feat", "fix", "bugfix", "hotfix", "chore", "wip")
EMPTY_FILE_WORDS = ("src", "lib", "index", "main", "mod", "__init__")
GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.*", "*.map", "*.svg", "*.snap")
OUR_FILES = ("--", ".", *(f":(exclude){pattern}" for pattern in GENERATED))
STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--untracked-files=all", "--no-renames")
DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules", "--unified=0")

# Long or digit-laden words are hashes, keys and data.
WORD = re.compile(r"\b[A-Za-z][A-Za-z_]{3,38}\d?\b")
COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
IMPORT = re.compile(r"""^[+-][ \t]*(?:import|from|use|require)\b(?:.{0,200}?["']|[ \t]+)([A-Za-z@][\w@/-]{1,40})""")


def current_work(checkout: Path) -> str:
    """The branch, the changed files, the names in the diff and the last subjects. Empty when there are none."""
    status = _start_of(checkout, *STATUS, *OUR_FILES).split("\0")[:-1]
    if not status:
        return ""
    is_edited = any(entry.startswith(("1 ", "u ")) for entry in status)
    base = "--cached" if "# branch.oid (initial)" in status else "HEAD"
    diff = _start_of(checkout, *DIFF, base, *OUR_FILES) if is_edited else ""
    parts = (
        _fitted(_branch_words(status), BRANCH_SHARE),
        _fitted(_file_words(status), FILES_SHARE),
        _fitted(_identifiers(diff), IDENTIFIERS_SHARE),
        _fitted(_subjects(checkout), SUBJECTS_SHARE),
    )
    return "\n".join(part for part in parts if part)


def _start_of(checkout: Path, *args: str) -> str:
    """What git prints, up to a size and a deadline: an agent is waiting, and part of a query will do."""
    try:
        with running_git(checkout, *args) as process:
            assert process.stdout
            deadline = threading.Timer(MAX_GIT_SECONDS, process.kill)
            deadline.start()
            output = process.stdout.read(MAX_READ_BYTES)
            deadline.cancel()
            return output.decode(errors="replace")
    except OSError:  # git is not installed
        return ""


def _branch_words(status: list[str]) -> list[str]:
    branch = next((entry.split()[-1] for entry in status if entry.startswith("# branch.head ")), "")
    if branch in (*TRUNKS, "(detached)"):
        return []
    return [word for word in re.split(r"[/_-]", branch) if word not in BRANCH_KINDS and not word.isdigit()]


def _file_words(status: list[str]) -> list[str]:
    """Return each file's name and the folder that holds it. Git lists tracked files first."""
    fields_before_path = {"1": 8, "u": 10, "?": 1}
    words = []
    for entry in status:
        if fields := fields_before_path.get(entry[:1]):
            path = PurePosixPath(entry.split(" ", fields)[-1])
            words += [part for part in path.parts[-2:] if PurePosixPath(part).stem not in EMPTY_FILE_WORDS]
    return words


def _identifiers(diff: str) -> list[str]:
    """Return imported modules, then compound names by how often the changed lines and their hunk headers use them."""
    lines = [
        line for line in diff.splitlines() if line.startswith(("+", "-", "@@")) and line[:4] not in ("+++ ", "--- ")
    ]
    imported = [match[1] for line in lines if (match := IMPORT.match(line))]
    names = Counter(word for line in lines for word in WORD.findall(line) if COMPOUND.search(word))
    return list(dict.fromkeys(imported))[:MAX_IMPORTS] + [name for name, _ in names.most_common()]


def _subjects(checkout: Path) -> list[str]:
    scope = () if (checkout / ".git").exists() else ("--", ".")  # a path would hide commits that change nothing
    log = _start_of(checkout, "log", f"-{RECENT_COMMITS}", "--no-merges", "--encoding=UTF-8", "--format=%s", *scope)
    return [parse_message(subject).subject for subject in log.splitlines()]


def _fitted(pieces: Iterable[str], room: int) -> str:
    """Join as many of the distinct pieces as fit, whole and in order."""
    text = ""
    for piece in dict.fromkeys(pieces):
        if piece and len(text) + len(piece) < room:
            text += f" {piece}"
    return text.strip()
