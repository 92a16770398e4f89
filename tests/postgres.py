"""A PostgreSQL server of the tests' own, on loopback, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.machines import free_port


def find_programs():
    """The folder of `initdb`, or None. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, folder, durable):
        self.port = free_port()
        self._folder = folder
        self._password = os.urandom(12).hex()
        self._numbers = count()
        self._settings = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if durable else 'off'}"
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        (folder / "password").write_text(self._password)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        self._run(
            "initdb", "-D", "data", "-U", "hippo", "-A", "scram-sha-256", "--pwfile", "password", "-N", "-E", "UTF8"
        )

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", self._settings)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def new_database(self):
        name = f"hippo_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://hippo:{self._password}@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *args):
        command = [find_programs() / program, *args]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_postgres(durable=False):
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("needs PostgreSQL, which .ci/install installs")
    with running_postgres() as server:
        yield server
