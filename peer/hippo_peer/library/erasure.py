"""Carrying an erasure from the signed records to every file of the machine, whether or not a node is running."""

from contextlib import closing

from hippo_engine.local.clock import current_time
from hippo_peer.library.schema import FILE_NAME
from hippo_peer.machine import Machine
from hippo_peer.store.postgres import PostgresDatabase


def finish_erasure(machine: Machine) -> None:
    """Remove erased lessons from every file.

    It also finishes for a process that erased and then died. Cheap when there is nothing to do.
    """
    store = machine.store
    if not store.erasure.is_set() and not store.database.scrub_pending:
        return
    store.erasure.clear()
    # The global store follows the SQLite records alone.
    if (machine.home / FILE_NAME).exists() and not isinstance(store.database, PostgresDatabase):
        from hippo_engine.embedding import shared_model  # here, so that a hub never loads the search libraries
        from hippo_peer.library.library import Library

        library = Library(machine, shared_model())
        with closing(library.db):
            library.follow(current_time())
    store.database.scrub()
