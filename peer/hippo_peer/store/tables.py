"""Statements that work alike on SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Table

MAX_PARAMETERS = 2000

T = TypeVar("T")


def batches(values: Iterable[T], size: int = MAX_PARAMETERS) -> Iterator[list[T]]:
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def insert_many(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows, straight to the driver: SQLAlchemy's work on each value would double the cost."""
    slot = "%s" if connection.dialect.name == "postgresql" else "?"
    names, slots = ", ".join(table.columns.keys()), ", ".join([slot] * len(table.columns))
    connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({slots})", rows)


def put(connection: Connection, table: Table, **values: Any) -> None:
    """Insert a row, or update the given columns of the one that has its key."""
    connection.execute(_upsert(connection.dialect.name, table, tuple(values)), values)


def put_new(connection: Connection, table: Table, **values: Any) -> bool:
    """Insert a row unless its key is taken, and say whether it was free."""
    return connection.execute(_upsert(connection.dialect.name, table, ()), values).rowcount == 1


@cache
def _upsert(dialect: str, table: Table, updated: tuple[str, ...]) -> Any:
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)  # PostgreSQL's is slow to import
    if not updated:
        return statement.on_conflict_do_nothing().execution_options(preserve_rowcount=True)
    changes = {name: statement.excluded[name] for name in updated}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
