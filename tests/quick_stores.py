"""New SQLite stores for tests. Alembic builds the first of each kind, and the others replay its statements.

Loading the scripts for each store took two fifths of a small test. Upgrading an old store always runs Alembic.
"""

from pathlib import Path

from sqlalchemy import event

from hippo_engine import migrations

_alembic_upgrade = migrations.upgrade
_recorded = {}


def upgrade(connection, scripts):
    if connection.dialect.name != "sqlite" or migrations.stored_revision(connection):
        _alembic_upgrade(connection, scripts)
        return
    kind = frozenset(Path(scripts).glob("*.py"))
    if kind in _recorded:
        for statement, parameters in _recorded[kind]:
            connection.exec_driver_sql(statement, parameters)
    else:
        _recorded[kind] = _record(connection, scripts)


def _record(connection, scripts):
    statements = []

    @event.listens_for(connection, "after_cursor_execute")
    def note(connection, cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    _alembic_upgrade(connection, scripts)
    return list(statements)
