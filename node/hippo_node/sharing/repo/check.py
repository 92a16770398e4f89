"""`hippo repo check`: reading every lesson file of a checkout, with no store, node or model."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_node.model import Memory
from hippo_node.project.citing import cited, commits_of
from hippo_node.project.code import Code
from hippo_node.project.tree import list_files
from hippo_node.project.view import Checker, View
from hippo_node.sharing.repo.folder import folders_among, list_lessons, read_file
from hippo_node.sharing.repo.lesson_file import parse
from hippo_node.sharing.repo.screen import risks
from hippo_proto.errors import InvalidInputError, LimitError


@dataclass
class CheckReport:
    files: int
    errors: dict[str, str]  # by path
    warnings: dict[str, str] = field(default_factory=dict)


def check_lessons(checkout: Path, now: datetime) -> CheckReport:
    listing = list_lessons(checkout, {LESSONS_FOLDER, *folders_among(list_files(checkout).paths)})
    report, lessons = CheckReport(len(listing.files), listing.problems), []
    for path in listing.files:
        try:
            lessons.append(parse(path, read_file(checkout, path), now))
        except (InvalidInputError, LimitError) as error:
            report.errors[path] = str(error)
    for lesson in View(Checker(checkout)).seen(_cited_as_written(checkout, lessons)):
        path = lesson.lesson_file or ""
        if lesson.invalidated_by:
            report.errors[path] = f"{lesson.stale_reason}. Correct the lesson, or delete its file."
        elif reasons := risks(lesson):
            report.warnings[path] = f"It {' and '.join(reasons)}, so each user must approve it. Reword it if you can."
        elif lesson.stale_reason:
            report.warnings[path] = f"{lesson.stale_reason}. Bring the lesson up to date."
    return report


def _cited_as_written(checkout: Path, lessons: list[Memory]) -> list[Memory]:
    """Give a file without `cites` those of what it named when it was last changed."""
    uncited, by_commit = [lesson for lesson in lessons if not lesson.cites], defaultdict[str, list[Memory]](list)
    for lesson, commit in zip(uncited, commits_of(checkout, uncited), strict=True):
        by_commit[commit].append(lesson)
    named = (lesson for commit, some in by_commit.items() for lesson in cited(Code(checkout, commit), some))
    return [*(lesson for lesson in lessons if lesson.cites), *named]
