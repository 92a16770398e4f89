"""Taking in the events that the hook left on disk, oldest first."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from hippo_engine.local import hooks
from hippo_engine.local.places import path_key
from hippo_engine.local.settings import load_settings
from hippo_node.caller import log_failure
from hippo_node.sessions.events import Event, Started, parse_event
from hippo_node.store import meta
from hippo_node.store.store import Store
from hippo_proto.errors import StoreError, UnavailableError

ABANDONED_SECONDS = 3600


@dataclass
class Spool:
    _store: Store
    _handle: Callable[[Event], None]

    def waiting(self, session: str | None = None) -> list[Path]:
        if not self._store.adopted:  # whatever is there came with someone else's files
            return []
        return sorted((self._store.folder / hooks.SPOOL_FOLDER).glob(f"*-{path_key(session) if session else '*'}.json"))

    def take_in(self, session: str | None = None) -> bool:
        """Handle the events that wait, and say whether a session started among them.

        A file goes only after its event's id is stored, so a crash repeats nothing.
        """
        has_started = False
        for path in self.waiting(session):
            with FileLock(path.with_name("lock")):
                if path.exists():  # or another thread or process has taken it
                    has_started |= isinstance(self._take(path), Started)
                    path.unlink()
        return has_started

    def before_sleep(self, now: datetime) -> None:
        """Take everything in. The sleep that follows is the one that ended sessions wait for."""
        if not self._store.adopted:
            return
        self.take_in()
        for draft in (self._store.folder / hooks.SPOOL_FOLDER).glob(".*.tmp"):  # left by a killed hook
            with suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                    draft.unlink()
        with self._store.write(now) as tx:
            tx.set_meta(meta.SLEEP_DUE, None)

    def _take(self, path: Path) -> Event | None:
        """Handle one event. Trouble with the store keeps it for later; trouble with the event blocks no other."""
        try:
            event = parse_event(path.read_bytes())
            self._handle(event)
        except (StoreError, UnavailableError):
            raise
        except Exception as error:
            load_settings(self._store.home, self._store.folder)  # raises if a bad setting was the cause
            log_failure(f"The spooled event {path.name}", error)
            return None
        return event
