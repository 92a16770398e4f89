import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hippo_engine.use_days import use_days
from hippo_node.store import tables
from hippo_peer.library import schema as library_schema


@pytest.mark.parametrize("store", ["project", "global"])
def test_the_migrations_build_the_schema_that_the_code_expects(project, store):
    db, metadata = {
        "project": (project.node.store.db, tables.metadata),
        "global": (project.node.library.get().db, library_schema.metadata),
    }[store]
    names = {*metadata.tables, use_days.name}
    options = {"compare_type": False, "include_name": lambda name, kind, _: kind != "table" or name in names}
    with db.read() as connection:
        assert not compare_metadata(MigrationContext.configure(connection, opts=options), [metadata, use_days.metadata])


def test_a_newer_store_is_refused_untouched(project):
    project.remember("The linter runs on every push")
    path = project.node.store.db.path
    project.node.close()
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    assert "Upgrade hippo-mesh" in project.hippo("remember", "More", code=1).stderr
    assert path.read_bytes() == before


def test_a_damaged_store_is_reported_and_never_replaced(project):
    path = project.node.store.db.path
    project.node.close()
    path.write_bytes(b"not a database" * 1000)
    assert "left as it is" in project.hippo("recall", "anything", code=1).stderr
    assert path.read_bytes() == b"not a database" * 1000
