"""What the hook would tell an agent at a command or a file, by the hook's own code."""

import json
import os
from pathlib import Path

from hippo_engine.local.project import Project
from hippo_hook.moments import Moments
from hippo_hosts.payloads import Json, before_command_event, command_event, files_event
from hippo_proto.errors import InvalidInputError


class _Unmarked(Moments):
    """Moments that leave no mark, so that nothing is counted."""

    def _mark(self, what: str, id: str = "", characters: str = "") -> None:
        pass


def told_at(project: Project, home: Path, body: bytes) -> dict[str, Json]:
    """Answer a request's `command` or `file` at each of its moments, as if that came first in a new session."""
    try:
        request = json.loads(body)
        command, file = {"command": request.get("command")}, [request.get("file")]
    except (ValueError, AttributeError, RecursionError):
        raise InvalidInputError("That is not a request for Moment.") from None
    events = (
        before_command_event(command),
        command_event(command, "", 0),
        files_event("read", file),
        files_event("before edit", file),
    )
    top = str(project.checkout)
    session = {"session": os.urandom(8).hex(), "checkout": top, "cwd": top, "carries_context": True}
    return {each["kind"]: _Unmarked(str(project.store), str(home), each | session).answer() for each in events if each}
