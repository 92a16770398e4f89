"""Statements that work alike on SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite

MAX_PARAMETERS = 2000

T = TypeVar("T")


def batches(values: Iterable[T], size: int = MAX_PARAMETERS) -> Iterator[list[T]]:
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def put(connection: Connection, table: Table, **values: Any) -> None:
    """Insert a row, or update the given columns of the one that has its key."""
    upsert = _insert(connection, table).on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    connection.execute(upsert.values(values))


def put_new(connection: Connection, table: Table, **values: Any) -> bool:
    """Insert a row unless its key is taken, and say whether it was free."""
    statement = _insert(connection, table).on_conflict_do_nothing().values(values)
    return connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount == 1


def _insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)
