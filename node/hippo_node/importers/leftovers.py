"""The copies that editors, file managers and sync services leave beside a note. They hold its outdated text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hippo_engine.local.text import decode
from hippo_node.importers.files import File
from hippo_proto.errors import InvalidInputError, LimitError

SAMPLE_BYTES = 64 * 1024
MIN_LIKENESS = 0.6

# Paths that only a program writes, in lower case. These need no original beside them.
_LEFTOVER = re.compile(
    r"/(?:\._|\.#|~\$|\.~|\.syncthing\.)[^/]*$|\.sync-conflict-\d|_conflict-\d|_(?:backup|base|local|remote)_\d+\.\w+$"
    r"|\([^()]*\b(?:conflicted copy|case conflict|sfconflict)\b[^()]*\)|/logseq/(?:bak|version-files)/"
)
# What is added to the name of a copy. Beside its original, such a file need not resemble it any longer.
_COPY_MARK = re.compile(
    r"\.(?:bak|backup|orig|old|tmp)|~[\d-]*|(?: -)? copy(?: \d+| \(\d+\))?|copy (?:\(\d+\) )?of "
    r"|[ ._-]+[(\[]?conflicted\b.*| \(conflict\b.*|-(?:desktop|laptop)-[a-z\d]{7}(?:-\d+)?"
)
_SEPARATOR = re.compile(r"[\W_]")
_WORD = re.compile(r"[^\W\d_][^\W_]+")


def leftovers_among(files: Sequence[File]) -> list[File]:
    """Find the files that a program marked as copies, and those that copy a sibling under a longer name."""
    by_name = {(file.path.parent, file.path.stem.lower(), file.suffix): file for file in files}

    def is_leftover(file: File) -> bool:
        siblings = (by_name.get((file.path.parent, stem, file.suffix)) for stem in _shorter(file.path.stem.lower()))
        is_marked = bool(_LEFTOVER.search(f"/{file.path}".lower()))
        return is_marked or any(_is_copy(file, sibling) for sibling in siblings if sibling)

    return list(filter(is_leftover, files))


def _shorter(stem: str) -> Iterator[str]:
    """The names that this one extends: "notes" for "notes (1)", and for "copy of notes"."""
    for separator in _SEPARATOR.finditer(stem):
        yield stem[: separator.start()]
        if separator[0] == " ":
            yield stem[separator.end() :]


def _is_copy(file: File, original: File) -> bool:
    """Whether a file is named as a copy of the original, or most of its text is the original's.

    A variant that someone wrote speaks of what its name adds, as deploy-staging.md does of staging. A copy does not.
    """
    text, first = _sample(file), _sample(original)
    added = set(_WORD.findall(file.name)) - set(_WORD.findall(original.name))
    if added.intersection(_WORD.findall(text)).difference(_WORD.findall(first)):
        return False
    if _COPY_MARK.fullmatch(file.path.stem.lower().replace(original.path.stem.lower(), "", 1)):
        return True
    pairs = set(pairwise(text.split()))
    return bool(pairs) and len(pairs.intersection(pairwise(first.split()))) >= MIN_LIKENESS * len(pairs)


def _sample(file: File) -> str:
    try:
        with file.binary() as stream:
            return decode(stream.read(SAMPLE_BYTES)).text.lower()
    except (InvalidInputError, LimitError):  # reported when it is imported
        return ""
