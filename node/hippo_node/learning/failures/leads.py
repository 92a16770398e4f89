"""Turning a failure that was overcome into a lead, if it teaches anything."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hippo_engine.git import git
from hippo_engine.local.text import excerpt
from hippo_node.learning.failures.shell import Command
from hippo_node.learning.failures.signatures import SOURCE_FILE, is_conventional_source
from hippo_node.model import PROGRAM, Memory, new_memory
from hippo_node.store.sessions import OpenFailure

SOURCE = "failure"
NAMED_COMMANDS = 4
NAMED_FILES = 3
COMMAND_CHARACTERS = 200

# The ordinary noise of writing code: the message already says all that there is to know.
_SLIP = re.compile(
    r"""(?ix) assert | \bexpect(?:ed|\() | (?:syntax|indentation|name|reference|notimplemented)error | syntax\ error
    | not\ (?:yet\ )?implemented | is\ not\ defined | undeclared | cannot\ find\ (?:symbol|name|value|function)
    | not\ found\ in\ this\ scope | \bunused\b | mismatched\ types | not\ assignable | would\ reformat"""
)
_NOT_WRITTEN_YET = re.compile(
    r"(?i)no module named|cannot import name|no attribute|not a function|cannot find module|unexpected keyword|"
    r"positional argument|did not raise|\bfail(?:ed)?\b"
)
_BOOKKEEPING = re.compile(r"git (?:add|commit)\b")
_NOTES = re.compile(r"\.(?:md|rst)$")

QUOTED_LINES = 3
QUOTED_CHARACTERS = 160
_MAY_HOLD_SECRETS = re.compile(r"(?i)(?:^|/)\.?env(?:rc)?(?:\.|$)|secret|credential|\.(?:pem|key|netrc)$")


def lead_from_failure(failure: OpenFailure, retry: Command, checkout: Path, now: datetime) -> Memory | None:
    """Say what overcame a failure.

    None if nothing was changed, or if it was only a slip in the code that was being written.
    """
    failed = commands_of(failure)[-1]
    ran = [text for text in failure.ran if failed.program == "git" or not _BOOKKEEPING.match(text)]
    edited = [path for path in failure.edited if not _NOTES.search(path)]
    is_altered = retry != failed and not failure.overtaken
    if not (ran or edited or is_altered) or (edited and _is_routine(failure.signature, failed, edited)):
        return None
    steps = [f"running {_code(ran[-NAMED_COMMANDS:], ', then ')}"] if ran else []
    steps += _edits(edited, checkout)
    steps += [f"running it as {_code([retry.text])}"] if is_altered else []
    names = " && ".join(command.name for command in commands_of(failure)[-NAMED_COMMANDS:])
    error = failure.signature.replace("\n", " / ")
    in_vain = [text for text in failure.in_vain if text not in ran][-NAMED_COMMANDS:]
    return new_memory(
        f'When `{names}` failed with "{error}", it worked after {", and ".join(steps)}.'
        + (f" Running {_code(in_vain, ' and ')} had not been enough." if in_vain else ""),
        now,
        tags=("error",),
        written_by=PROGRAM,
        source=SOURCE,
        recorded_confidence="observed",
        error_signature=failure.signature,
        # A project's source code stays home, and would be of no use in another.
        declared="local" if any(map(_is_source, edited)) else None,
    )


def commands_of(failure: OpenFailure) -> list[Command]:
    return [Command(tuple(words)) for words in failure.words]


def was_ignored(lesson: str, failure: OpenFailure) -> bool:
    """Whether the lesson names commands, and those that were run have nothing in common with it."""
    if failure.edited or not failure.ran or "`" not in lesson:
        return False
    said, done = (set(re.findall(r"[a-z]{2,}", text.lower())) for text in (lesson, " ".join(failure.ran)))
    return said.isdisjoint(done)


def _is_routine(signature: str, failed: Command, edited: Sequence[str]) -> bool:
    is_red_to_green = failed.runs_tests and _NOT_WRITTEN_YET.search(signature)
    return all(map(_is_source, edited)) and bool(is_red_to_green or failed.lints or _SLIP.search(signature))


def _is_source(path: str) -> bool:
    return bool(SOURCE_FILE.search(path)) and not is_conventional_source(path.rpartition("/")[2])


def _edits(paths: Sequence[str], checkout: Path) -> list[str]:
    if len(paths) > NAMED_FILES:
        return [f"editing {', '.join(paths[-NAMED_FILES:])} and other files"]
    return [_edit(path, *small_change(checkout, path)) for path in paths]


def _edit(path: str, lost: Sequence[str], gained: Sequence[str]) -> str:
    if lost and gained:
        return f"changing {_code(lost)} to {_code(gained)} in {path}"
    if gained:
        return f"adding {_code(gained)} to {path}"
    return f"removing {_code(lost)} from {path}" if lost else f"editing {path}"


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
