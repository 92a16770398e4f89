"""Taking in the events that the hook left on disk, oldest first."""

import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from hippo_node.agents.events import Event
from hippo_node.agents.handling import SLEEP_DUE, handle
from hippo_node.logs import log_failure
from hippo_node.store.store import Store
from hippo_node.workspace import Call, Workspace
from hippo_proto import hooks
from hippo_proto.errors import StoreError, UnavailableError
from hippo_proto.places import path_key
from hippo_proto.settings import load_settings

ABANDONED_SECONDS = 3600


def waiting(store: Store, session: str | None = None) -> list[Path]:
    if not store.adopted:  # whatever is there came with someone else's files
        return []
    return sorted((store.folder / hooks.SPOOL_FOLDER).glob(f"*-{path_key(session) if session else '*'}.json"))


def take_in(workspace: Workspace, session: str | None = None) -> set[str]:
    """Returns the kinds of event met. A file goes only after its event's id is stored, so a crash repeats nothing."""
    kinds = set()
    for path in waiting(workspace.store, session):
        with FileLock(path.with_name("lock")):
            if path.exists():  # or another thread or process has taken it
                kinds.add(_take(workspace, path))
                path.unlink()
    return kinds


def before_sleep(call: Call) -> None:
    """Take everything in. The sleep that follows is the one that ended sessions wait for."""
    if not call.store.adopted:
        return
    take_in(call.workspace)
    for draft in (call.store.folder / hooks.SPOOL_FOLDER).glob(".*.tmp"):  # left by a killed hook
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()
    with call.store.write(call.now) as tx:
        tx.note(SLEEP_DUE, "")


def _take(workspace: Workspace, path: Path) -> str:
    """Trouble with the store keeps the event for later. Trouble with the event must not block those behind it."""
    try:
        event = Event.parse(path.read_bytes())
        handle(event.call(workspace), event)
    except (StoreError, UnavailableError):
        raise
    except Exception as error:
        load_settings(workspace.home, workspace.store.folder)  # raises if a bad setting was the cause
        log_failure(f"The spooled event {path.name}", error)
        return "broken"
    return event.kind
