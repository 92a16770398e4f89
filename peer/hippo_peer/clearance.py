"""The one value that may cross from a project to the mesh."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class ClearedLesson:
    """A lesson that may leave its project. Only the node's privacy gate builds one, and no other text is signed."""

    lesson_id: str  # 32 hex digits, minted with the memory, so that a restored store cannot undo a retraction
    text: str
    tags: tuple[str, ...]
    stack: tuple[str, ...]
    kind: str  # "lesson", "error", "rule" or "decision"
    error_signature: str
    created: datetime
