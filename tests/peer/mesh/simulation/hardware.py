"""Disks and keys in memory, so that a store can be backed up, restored or cloned by copying bytes."""

import sqlite3
import tempfile
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import NullPool, create_engine

from hippo_engine.database import SqliteDatabase
from hippo_peer.identity.keyring import Keyring
from hippo_peer.identity.keys import new_tls_identity
from hippo_peer.store.schema import MIGRATIONS

one_tls_identity = cache(new_tls_identity)


@cache
def empty_store():
    with tempfile.TemporaryDirectory() as folder:
        SqliteDatabase(Path(folder, "empty.db"), MIGRATIONS).close()
        connection = sqlite3.connect(Path(folder, "empty.db"))
        connection.execute("PRAGMA journal_mode = DELETE")
        return connection.serialize()


@cache
def engine():
    """One for all disks, so that each statement is compiled once. Each of its connections is a database of its own."""
    return create_engine("sqlite://", poolclass=NullPool, connect_args={"check_same_thread": False})


class MemoryDisk:
    scrub_pending = replaced = False

    def __init__(self, image):
        self._connection = engine().connect()
        self._lock = threading.Lock()
        self.image = image

    @property
    def image(self):
        return self._connection.connection.driver_connection.serialize()

    @image.setter
    def image(self, image):
        with self._lock:
            self._connection.connection.driver_connection.deserialize(image)

    @contextmanager
    def write(self):
        with self._lock, self._connection.begin():
            yield self._connection

    read = write

    def request_scrub(self):
        pass

    scrub = request_scrub


class MemoryKeyring(Keyring):
    def __init__(self, folder, random):
        super().__init__(folder, random)
        self.files = {"tls.pem": one_tls_identity()}

    def tls_identity(self):
        return self.files["tls.pem"]

    def _read(self, name):
        return self.files.get(name)

    def _write(self, name, content, **_):
        self.files[name] = content
