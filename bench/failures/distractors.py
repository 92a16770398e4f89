"""The texts among which the lessons are hidden."""

import json
import re
import sys
from pathlib import Path

MAX_CHARACTERS = 600
_QUOTES_AN_ERROR = re.compile(r"(?:error|fatal|exception)(?:\[\w+\])?: |no such file|not found|denied", re.IGNORECASE)
_MENTIONS_ONE = re.compile(r"error|exception|fail", re.IGNORECASE)


def read_texts(source: Path) -> list[str]:
    return [json.loads(row)["content"] for row in source.read_bytes().splitlines()]


def distractors(source: Path, count: int) -> list[str]:
    """The hardest in the file: first those that quote an error, then those that speak of one."""
    texts = list(dict.fromkeys(text[:MAX_CHARACTERS] for text in read_texts(source)))
    if len(texts) < count:
        sys.exit(f"{source} has {len(texts):,} distinct texts, and {count:,} are needed.")
    hardest = sorted(texts, key=lambda text: (not _QUOTES_AN_ERROR.search(text), not _MENTIONS_ONE.search(text)))
    # Half are cut down to the size of a note, or length alone would tell them from the lessons.
    return list(dict.fromkeys(_gist(text) if n % 2 else text for n, text in enumerate(hardest)))[:count]


def _gist(text: str) -> str:
    """The sentence or paragraph about the error."""
    parts = [" ".join(part.split()) for part in re.split(r"(?<=\.)\s+|\n\n", text)]
    about = (part for pattern in (_QUOTES_AN_ERROR, _MENTIONS_ONE) for part in parts if pattern.search(part))
    return next(about, parts[0])
