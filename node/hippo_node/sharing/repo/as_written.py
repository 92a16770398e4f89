"""Citations for lesson files that give none: the code that each one named when it was last changed."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hippo_node.model import Memory
from hippo_node.project.citing import cited, commits_of
from hippo_node.project.code import Code

_CODE_NAME = re.compile(r"\b(?=\w*?(?:[_./]\w|[a-z][A-Z]))\w++(?:[./]\w++)*+")


def cited_as_written(checkout: Path, lessons: Sequence[Memory], seconds: float = math.inf) -> list[Memory]:
    """Return the lessons with citations of what they name, in the work tree and at their file's last commit.

    Each commit costs a search, so after `seconds` the rest are left to sleep. Those most in doubt come first.
    """
    found = {lesson.lesson_file: lesson for lesson in cited(Code(checkout), lessons)}
    uncited = sorted((found[lesson.lesson_file] for lesson in lessons if not lesson.cites), key=_doubt, reverse=True)
    by_commit = defaultdict[str, list[Memory]](list)
    for lesson, commit in zip(uncited, commits_of(checkout, uncited) if uncited else [], strict=True):
        by_commit[commit].append(lesson)
    by_commit.pop("", None)
    deadline = time.monotonic() + seconds
    for commit, some in by_commit.items():
        found |= {lesson.lesson_file: lesson for lesson in cited(Code(checkout, commit), some)}
        if time.monotonic() > deadline:
            break
    return list(found.values())


def _doubt(lesson: Memory) -> tuple[bool, bool]:
    """Whether it names code that the work tree lacks, and whether it is told unasked."""
    known = " ".join(lesson.cites)
    return any(name not in known for name in _CODE_NAME.findall(lesson.content)), lesson.pinned or lesson.has_trigger
