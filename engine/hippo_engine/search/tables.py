"""The search tables that every store has beside its own table of documents. Its first migration creates them."""

from sqlalchemy import ColumnElement, Exists, Table, column, exists, table

search_text = table("search_text", column("rowid"), column("terms"), column("rank"))
search_backlog = table("search_backlog", column("doc"))
search_vectors = table("search_vectors", column("position"), column("doc"), column("vector"))


def passes(doc: ColumnElement[int], documents: Table, where: ColumnElement[bool]) -> Exists:
    """The caller's filter as a test on each hit. Given a join, SQLite may choose to walk all documents instead."""
    return exists().where(documents.c.doc == doc, where)
