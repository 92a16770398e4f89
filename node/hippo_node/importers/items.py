"""What a reader yields. Readers run outside any transaction, and never hold a whole file."""

from collections.abc import Callable
from dataclasses import dataclass

from hippo_node.importers.batch import Batch
from hippo_node.memory.model import Memory

REDACTED = "Secrets or <private> spans were left out."


@dataclass(frozen=True)
class Keep:
    where: str  # such as "Line 3", for the message if it is refused
    memory: Memory
    own_id: bool = False


@dataclass(frozen=True)
class Skip:
    reason: str  # fixed words, never a user's text
    count: int = 1


@dataclass(frozen=True)
class Fail:
    where: str
    why: str


@dataclass(frozen=True)
class Write:
    """Work that needs the store. If it raises InvalidInputError or LimitError, it counts as one failure."""

    where: str
    run: Callable[[Batch], object]


Item = Keep | Skip | Fail | Write
