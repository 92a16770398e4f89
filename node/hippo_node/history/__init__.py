"""What a git history teaches, what it outdates, and what is being worked on now. Nothing here writes."""

from hippo_node.history.commits import Commit, head, read_commits
from hippo_node.history.lessons import lesson_of
from hippo_node.history.migrations import Migration, migrations_of
from hippo_node.history.outdating import outdates, still_in_use
from hippo_node.history.work import current_work

__all__ = [
    "Commit",
    "Migration",
    "current_work",
    "head",
    "lesson_of",
    "migrations_of",
    "outdates",
    "read_commits",
    "still_in_use",
]
