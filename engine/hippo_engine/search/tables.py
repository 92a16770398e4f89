"""The search tables that every store has beside its own table of documents."""

from sqlalchemy import ColumnElement, Connection, Exists, Table, column, exists, table

_SCHEMA = (
    # Terms arrive analysed and joined by spaces, so FTS5 only has to split them.
    """CREATE VIRTUAL TABLE search_text USING fts5(terms, tokenize = "ascii tokenchars '+#'")""",
    "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_text, row)",
    # One row. `model` names the model that made the vectors.
    "CREATE TABLE search_state (documents INTEGER NOT NULL, removals INTEGER NOT NULL, model TEXT NOT NULL)",
    "INSERT INTO search_state VALUES (0, 0, '')",
    "CREATE TABLE search_backlog (doc INTEGER PRIMARY KEY)",
    # `position` only grows, which makes this table the change log that FAISS follows.
    """CREATE TABLE search_vectors (
        position INTEGER PRIMARY KEY AUTOINCREMENT, doc INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)""",
    # One row for each FAISS file. A stale file still holds a vector that was removed.
    """CREATE TABLE search_segments (
        number INTEGER PRIMARY KEY, through INTEGER NOT NULL, checksum INTEGER NOT NULL, stale INTEGER NOT NULL)""",
)

search_text = table("search_text", column("rowid"), column("terms"), column("rank"))
search_backlog = table("search_backlog", column("doc"))
search_vectors = table("search_vectors", column("position"), column("doc"), column("vector"))


def create_search_tables(connection: Connection) -> None:
    for statement in _SCHEMA:
        connection.exec_driver_sql(statement)


def passes(doc: ColumnElement[int], documents: Table, where: ColumnElement[bool]) -> Exists:
    """The caller's filter as a test on each hit. Given a join, SQLite may choose to walk all documents instead."""
    return exists().where(documents.c.doc == doc, where)
