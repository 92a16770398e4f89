"""Who makes a call, when and from where, and how progress, warnings and failures are reported."""

import logging
import os
import traceback
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hippo_engine.local.text import printable
from hippo_node.model import AGENT, PERSON, digest
from hippo_peer.views import Progress

log = logging.getLogger(__name__)


@dataclass
class Caller:
    """The circumstances of one call. It reaches no store: a function names those that it needs."""

    now: datetime
    checkout: Path
    session: str = ""
    by_agent: bool = False
    call_id: str = field(default_factory=lambda: os.urandom(8).hex())  # the same when a client sends the call again
    progress: Progress = lambda stage, done, total: None
    folder: str = ""  # where an agent works, from the top of the checkout
    notices: list[str] = field(default_factory=list)

    @property
    def writer(self) -> str:
        """Who writes the text that this call brings."""
        return AGENT if self.by_agent else PERSON

    def new_id(self, prefix: str = "mem") -> str:
        """An id for the memory that this call writes, which is the same if the call is made again."""
        return f"{prefix}_{digest(self.call_id)[:12]}"

    def notice(self, warning: str) -> None:
        """Have a warning shown to the user, once."""
        if warning not in self.notices:
            self.notices.append(warning)


def log_failure(what: str, error: Exception) -> None:
    """Log a failure without the exception's words, which may quote a prompt or a memory that is later forgotten."""
    log.error("%s failed with %s:\n%s", what, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


def ask_for_report(log_file: Path) -> str:
    return printable(f"Please report it, with {log_file}.")
