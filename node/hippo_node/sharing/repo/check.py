"""`hippo repo check`: reading every lesson file of a checkout, with no store, node or model."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_node.project.tree import list_files
from hippo_node.project.view import Checker, View
from hippo_node.sharing.repo.as_written import cited_as_written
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
    for lesson in View(Checker(checkout)).seen(cited_as_written(checkout, lessons)):
        path = lesson.lesson_file or ""
        if lesson.invalidated_by:
            report.errors[path] = f"{lesson.stale_reason}. Correct the lesson, or delete its file."
        elif reasons := risks(lesson):
            report.warnings[path] = f"It {' and '.join(reasons)}, so each user must approve it. Reword it if you can."
        elif lesson.stale_reason:
            report.warnings[path] = f"{lesson.stale_reason}. Bring the lesson up to date."
    return report
