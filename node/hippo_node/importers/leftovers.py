"""The copies that editors, file managers and sync services leave beside a note. They hold its outdated text."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from hippo_node.importers.files import File
from hippo_proto.errors import InvalidInputError, LimitError

SAMPLE_BYTES = 4096
MIN_LIKENESS = 0.6

# All three match a name in lower case, without its ending.
_LEFTOVER = re.compile(
    r"^(?:\._|\.#|~\$|\.~|\.syncthing\.)|\.sync-conflict-\d|_conflict-\d|_(?:backup|base|local|remote)_\d+$"
    r"|\([^()]*\b(?:conflicted copy|case conflict|sfconflict)\b[^()]*\)"
)
_COPY = re.compile(
    r"^copy of |(?: - | |_|-)(?:copy|kopie|copie|copia)(?: \d+| \(\d+\))?$| ?\((?:\d{1,2}|(?:\w+ )?copy(?: \d+)?)\)$"
    r"|\.(?:bak|backup|orig|old|tmp)$|~$|-(?:desktop|laptop)-\w+$"
)
_NUMBERED = re.compile(r" \d$")  # as iCloud names a conflict, and as people name a second part


def without_leftovers(files: Sequence[File]) -> list[File]:
    by_name = {(file.path.parent, file.path.stem.lower(), file.suffix): file for file in files}

    def original(file: File, mark: re.Pattern[str]) -> File | None:
        found = by_name.get((file.path.parent, mark.sub("", file.path.stem.lower()), file.suffix))
        return found if found and found.name != file.name else None

    def is_leftover(file: File) -> bool:
        if _LEFTOVER.search(file.path.stem.lower()) or original(file, _COPY):
            return True
        first = original(file, _NUMBERED)
        return bool(first and SequenceMatcher(None, _words(first), _words(file)).ratio() >= MIN_LIKENESS)

    return [file for file in files if not is_leftover(file)]


def _words(file: File) -> list[bytes]:
    try:
        with file.binary() as stream:
            return stream.read(SAMPLE_BYTES).split()
    except (InvalidInputError, LimitError):  # reported when it is imported
        return []
