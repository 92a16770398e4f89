"""Turning a failure that was overcome into a memory, if it teaches anything."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from hippo_node.failures.edits import small_change
from hippo_node.failures.episodes import Episode
from hippo_node.failures.normalising import SOURCE_FILE, is_conventional_source
from hippo_node.failures.shell import Command
from hippo_node.memory.model import PROGRAM, Memory, new_memory
from hippo_proto.text import excerpt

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


def lesson_of(episode: Episode, retry: Command, checkout: Path, now: datetime) -> Memory | None:
    """None if nothing was changed, or if it was only a slip in the code that was being written."""
    failed = episode.commands[-1]
    ran = [text for text in episode.ran if failed.program == "git" or not _BOOKKEEPING.match(text)]
    edited = [path for path in episode.edited if not _NOTES.search(path)]
    is_altered = retry != failed and not episode.overtaken
    if not (ran or edited or is_altered) or (edited and _is_routine(episode.signature, failed, edited)):
        return None
    steps = [f"running {_code(ran[-NAMED_COMMANDS:], ', then ')}"] if ran else []
    steps += _edits(edited, checkout)
    steps += [f"running it as {_code([retry.text])}"] if is_altered else []
    names = " && ".join(command.name for command in episode.commands[-NAMED_COMMANDS:])
    error = episode.signature.replace("\n", " / ")
    in_vain = [text for text in episode.in_vain if text not in ran][-NAMED_COMMANDS:]
    return new_memory(
        f'When `{names}` failed with "{error}", it worked after {", and ".join(steps)}.'
        + (f" Running {_code(in_vain, ' and ')} had not been enough." if in_vain else ""),
        now,
        tags=("error",),
        written_by=PROGRAM,
        source=SOURCE,
        recorded_confidence="observed",
        error_signature=episode.signature,
        # A project's source code stays home, and would be of no use in another.
        declared="local" if any(map(_is_source, edited)) else None,
    )


def was_ignored(lesson: str, episode: Episode) -> bool:
    """Whether the lesson names commands, and those that were run have nothing in common with it."""
    if episode.edited or not episode.ran or "`" not in lesson:
        return False
    said, done = (set(re.findall(r"[a-z]{2,}", text.lower())) for text in (lesson, " ".join(episode.ran)))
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
