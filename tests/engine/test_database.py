import shutil
import sqlite3
from contextlib import closing

import pytest
from filelock import FileLock, Timeout
from sqlalchemy import event, text

from hippo_engine.database import SqliteDatabase
from tests.machines import files_holding

SCRIPT = """
from alembic import op
revision, down_revision = {revision!r}, {previous!r}
def upgrade():
    {body}
"""
CREATE = 'op.execute("CREATE TABLE notes (text TEXT)")'
EXTEND = 'op.execute("ALTER TABLE notes ADD COLUMN tag TEXT")'


@pytest.fixture
def open_at(tmp_path):
    """Opens the one database with these migrations."""

    def open_at(*bodies):
        scripts = tmp_path / "scripts"
        shutil.rmtree(scripts, ignore_errors=True)
        scripts.mkdir()
        for number, body in enumerate(bodies, 1):
            names = {"revision": f"{number:04}", "previous": f"{number - 1:04}" if number > 1 else None}
            (scripts / f"{number:04}_step.py").write_text(SCRIPT.format(body=body, **names))
        return closing(SqliteDatabase(tmp_path / "data" / "notes.db", scripts))

    return open_at


def write(db, statement):
    with db.write() as connection:
        connection.execute(text(statement))


def rows(db):
    with db.read() as connection:
        return connection.execute(text("SELECT * FROM notes")).all()


def test_an_upgrade_keeps_a_copy_and_a_failed_one_changes_nothing(open_at):
    with open_at(CREATE) as db:
        write(db, "INSERT INTO notes VALUES ('kept')")
    with pytest.raises(ZeroDivisionError):
        open_at(CREATE, f"{EXTEND}; 1 / 0")
    with open_at(CREATE) as db:
        assert rows(db) == [("kept",)]
    with open_at(CREATE, EXTEND) as db:
        assert rows(db) == [("kept", None)]
        (copy,) = db.backups()
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_an_erasure_stays_pending_while_a_reader_can_still_see_the_text(open_at, tmp_path, monkeypatch):
    monkeypatch.setattr("hippo_engine.database.CHECKPOINT_WAIT_MS", 10)
    with open_at(CREATE) as db:
        write(db, "INSERT INTO notes VALUES ('quibble')")
        with db.read() as reader:
            assert reader.scalar(text("SELECT text FROM notes")) == "quibble"
            write(db, "DELETE FROM notes")
            db.request_scrub()
            assert not db.scrub()
            assert files_holding(tmp_path, "quibble")
        assert db.scrub()
        assert not files_holding(tmp_path, "quibble")
        assert all(path.stat().st_mode & 0o077 == 0 for path in (db.path, db.path.parent))


def test_no_other_connection_may_write_until_a_commit_and_its_checkpoint_are_over(open_at):
    def is_locked(*_):
        try:
            with FileLock(f"{db.path}-lock", timeout=0):
                return False
        except Timeout:
            return True

    with open_at(CREATE) as db:
        held = []
        with db.write() as connection:
            assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
            # SQLite checkpoints inside the commit, which is over when the connection goes back to the pool.
            event.listen(connection.engine, "checkin", lambda *_: held.append(is_locked()))
        assert (held, is_locked()) == ([True], False)
