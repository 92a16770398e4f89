"""Turning a failure that was overcome into a lead, if it teaches anything."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hippo_engine.git import git
from hippo_engine.local.text import excerpt
from hippo_node.learning.failures.remedies import (
    IN_VAIN,
    WORKED_AFTER,
    Retry,
    checks_code,
    commands_of,
    is_drastic,
    is_well_formed,
    remedy_in,
)
from hippo_node.learning.failures.shell import Command
from hippo_node.learning.failures.signatures import SOURCE_FILE, is_conventional_source
from hippo_node.model import PROGRAM, Memory, new_memory
from hippo_node.store.sessions import OpenFailure

SOURCE = "failure"
NAMED_COMMANDS = 4
MAX_CURING_COMMANDS = 3  # after more, nobody can say which it was
MAX_CURING_FILES = 2
COMMAND_CHARACTERS = 200

# The ordinary noise of writing code: the message already says all that there is to know.
_SLIP = re.compile(
    r"""(?ix) assert | \bexpect(?:ed|\() | (?:syntax|indentation|name|reference|notimplemented)error | syntax\ error
    | not\ (?:yet\ )?implemented | is\ not\ defined | undeclared | cannot\ find\ (?:symbol|name|value|function)
    | not\ found\ in\ this\ scope | \bunused\b | mismatched\ types | not\ assignable | would\ reformat
    | and\ not\ used | \bundefined(?::|\ \() | cannot\ use\ .*\ as\  | (?:enough|many)\ arguments | error\ TS\d
    | has\ no\ member"""
)
_NOT_WRITTEN_YET = re.compile(
    r"(?i)no module named|cannot import name|no attribute|not a function|cannot find module|unexpected keyword|"
    r"positional argument|did not raise|\bfail(?:ed)?\b"
)
_EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception):")
_BARE_EDIT = re.compile(r"(?:^|, and )editing ")
_NOTES = re.compile(r"\.(?:md|rst)$")

QUOTED_LINES = 3
QUOTED_CHARACTERS = 160
_MAY_HOLD_SECRETS = re.compile(r"(?i)(?:^|/)\.?env(?:rc)?(?:\.|$)|secret|credential|\.(?:pem|key|netrc)$")


def is_worth_a_lesson(failure: OpenFailure, retry: Retry) -> bool:
    """Whether something cured the failure, and it was more than a slip in the code that was being written."""
    edited = _edited(failure)
    if failure.signature.startswith("CONFLICT "):
        return False
    if not any(map(_is_source, edited)):
        return bool(failure.ran or edited or _was_altered(failure, retry))
    failed = commands_of(failure)[-1]
    if _SLIP.search(failure.signature) or (failed.runs_tests and _NOT_WRITTEN_YET.search(failure.signature)):
        return False
    # A check's finding is routine until it keeps coming back. An exception is the program's own behaviour.
    is_finding = checks_code(failed) or failed.program == "git"
    return failure.met_before or not is_finding or bool(_EXCEPTION.match(failure.signature))


def lead_from_failure(failure: OpenFailure, retry: Retry, checkout: Path, now: datetime) -> Memory | None:
    """Say what overcame a failure, or return None if that cannot be told or done again.

    That a file was edited is no fix, and it casts doubt on the commands that ran beside the edit.
    """
    ran, edited = ([], []) if retry.is_corrected else (failure.ran, _edited(failure))
    if len(edited) > MAX_CURING_FILES or len(ran) > MAX_CURING_COMMANDS:
        return None
    edits = [_edit(path, *small_change(checkout, path)) for path in edited]
    steps = ([f"running {_code(ran, ', then ')}"] if ran else []) + edits
    advised = list(ran)
    if _was_altered(failure, retry) and retry.folder:
        steps.append(f"changing folder with {_code([f'cd {retry.folder}'])}")
    elif _was_altered(failure, retry):
        without = f", without {_code([' '.join(retry.dropped)])}" if retry.dropped else ""
        steps.append(f"running it as {_code([retry.command.text])}{without}")
        advised.append(retry.command.text)
    involved = [*commands_of(failure), *(Command(tuple(text.split())) for text in ran)]
    if not steps or not all(edits) or any(map(is_drastic, advised)) or not all(map(is_well_formed, involved)):
        return None
    names = " && ".join(dict.fromkeys(command.name for command in commands_of(failure)[-NAMED_COMMANDS:]))
    error = failure.signature.replace("\n", " / ")
    in_vain = [text for text in failure.in_vain if text not in failure.ran][-NAMED_COMMANDS:]
    return new_memory(
        f'When `{names}` failed with "{error}"{WORKED_AFTER}{", and ".join(steps)}.'
        + (f" Running {_code(in_vain, ' and ')}{IN_VAIN}" if in_vain else ""),
        now,
        tags=("error",),
        written_by=PROGRAM,
        source=SOURCE,
        recorded_confidence="observed",
        error_signature=failure.signature,
        # A project's source code stays home, and would be of no use in another.
        declared="local" if any(map(_is_source, edited)) else None,
    )


def names_no_fix(memory: Memory) -> bool:
    """Whether it is a lead that credits an edit without quoting it, as those of version 0.1.0 may."""
    return memory.source == SOURCE and memory.is_lead and bool(_BARE_EDIT.search(remedy_in(memory.content)))


def _edited(failure: OpenFailure) -> list[str]:
    """The files that may have been the cure. Notes are not, unless a check or a commit's hook read them."""
    reads_notes = (failed := commands_of(failure)[-1]).name == "git commit" or checks_code(failed)
    return [path for path in failure.edited if reads_notes or not _NOTES.search(path)]


def _was_altered(failure: OpenFailure, retry: Retry) -> bool:
    """Whether the change in the retry may be the cure. After another cure, a new launcher is only a change of habit."""
    first = retry.command.words[0]
    is_habit = bool(failure.ran) and first in retry.added and "=" not in first
    return retry.is_altered and not failure.overtaken and not is_habit


def _is_source(path: str) -> bool:
    is_code = SOURCE_FILE.search(path) and not is_conventional_source(path.rpartition("/")[2])
    return bool(is_code or _NOTES.search(path))


def _edit(path: str, lost: Sequence[str], gained: Sequence[str]) -> str:
    if lost and gained:
        return f"changing {_code(lost)} to {_code(gained)} in {path}"
    if gained:
        return f"adding {_code(gained)} to {path}"
    return f"removing {_code(lost)} from {path}" if lost else ""


def _code(texts: Sequence[str], joint: str = " ") -> str:
    return joint.join(f"`{excerpt(text, COMMAND_CHARACTERS)}`" for text in texts)


def project_path(checkout: Path, path: str) -> str:
    """Return a path from the top of the project. Of a file outside it, only the name is kept."""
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
