"""The FTS5 index. It finds candidates and counts terms; scores that compare across stores are made elsewhere."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Table, select
from sqlalchemy.exc import DatabaseError

from hippo_engine.database import among, quick_rows
from hippo_engine.search.analysis import index_terms
from hippo_engine.search.tables import passes, search_text

# For each document that has a term, BM25 costs 1.5 µs and listing it 0.1 µs. Past these budgets, common terms sit out.
BM25_POSTINGS = 1000
LISTED_POSTINGS = 25_000


class FullText:
    def __init__(self, documents: Table) -> None:
        self._documents = documents

    def add(self, connection: Connection, texts: Mapping[int, str]) -> None:
        self.remove(connection, texts)
        rows = [(doc, " ".join(index_terms(text))) for doc, text in texts.items()]
        connection.exec_driver_sql("INSERT INTO search_text (rowid, terms) VALUES (?, ?)", rows)
        connection.exec_driver_sql("UPDATE search_state SET documents = documents + ?", (len(rows),))

    def remove(self, connection: Connection, docs: Iterable[int]) -> None:
        statement = "DELETE FROM search_text WHERE rowid IN (SELECT value FROM json_each(?))"
        if removed := connection.exec_driver_sql(statement, (json.dumps(list(docs)),)).rowcount:
            connection.exec_driver_sql("UPDATE search_state SET documents = documents - ?", (removed,))

    def clear(self, connection: Connection) -> None:
        """Empty the index. It works on a damaged index too, which a plain DELETE would have to read."""
        connection.exec_driver_sql("DELETE FROM search_text_content")
        connection.exec_driver_sql("INSERT INTO search_text (search_text) VALUES ('rebuild')")
        connection.exec_driver_sql("UPDATE search_state SET documents = 0")

    def is_sound(self, connection: Connection, documents: int) -> bool:
        """Whether it is undamaged and has this many. FTS5 checks itself only in a write transaction."""
        try:
            connection.exec_driver_sql("INSERT INTO search_text (search_text) VALUES ('integrity-check')")
        except DatabaseError:
            return False
        return bool(connection.exec_driver_sql("SELECT count(*) FROM search_text").scalar() == documents)

    def size(self, connection: Connection) -> int:
        documents: int = quick_rows(connection, "SELECT documents FROM search_state")[0][0]
        return documents

    def frequencies(self, connection: Connection, terms: Sequence[str]) -> dict[str, int]:
        """How many documents have each term, for the terms that any has."""
        query = "SELECT term, doc FROM search_vocabulary WHERE term IN (SELECT value FROM json_each(?))"
        return dict(quick_rows(connection, query, json.dumps(terms)))

    def by_bm25(
        self, connection: Connection, frequencies: Mapping[str, int], limit: int, where: ColumnElement[bool] | None
    ) -> list[int]:
        """The best documents for the rare terms, if there are any. It favours short texts."""
        if terms := _rarest(frequencies, BM25_POSTINGS):
            return list(
                connection.scalars(self._matching(terms, "OR", where).order_by(search_text.c.rank).limit(limit))
            )
        return []

    def by_coverage(
        self, connection: Connection, frequencies: Mapping[str, int], limit: int, where: ColumnElement[bool] | None
    ) -> list[int]:
        """The documents that have most of the terms, by rarity, and the newest among equals."""
        if not frequencies:
            return []
        terms = _rarest(frequencies, LISTED_POSTINGS) or [min(frequencies, key=frequencies.__getitem__)]
        docs = self._passing(connection, self._ranked(connection, terms), limit, where)
        if len(docs) < limit and (common := [term for term in frequencies if term not in terms]):
            newest = self._matching(common, "OR", where).order_by(search_text.c.rowid.desc()).limit(limit)
            docs = list(dict.fromkeys([*docs, *connection.scalars(newest)]))
        return docs[:limit]

    def having_all(self, connection: Connection, terms: Sequence[str], where: ColumnElement[bool] | None) -> list[int]:
        return list(connection.scalars(self._matching(terms, "AND", where))) if terms else []

    def _ranked(self, connection: Connection, terms: list[str]) -> NDArray[np.intp]:
        query = "SELECT group_concat(rowid) FROM search_text WHERE search_text MATCH ?"
        listed = (quick_rows(connection, query, _quoted(term))[0][0] for term in terms)
        postings = [np.fromstring(text, np.int64, sep=",") for text in listed]
        size = self.size(connection)
        weights = np.repeat([math.log(1 + size / len(docs)) for docs in postings], [len(docs) for docs in postings])
        scores = np.bincount(np.concatenate(postings), weights)
        docs = np.flatnonzero(scores > 0)
        return docs[np.argsort(scores[docs], kind="stable")[::-1]]

    def _passing(
        self, connection: Connection, docs: NDArray[np.intp], limit: int, where: ColumnElement[bool] | None
    ) -> list[int]:
        """Return at least the first `limit` that pass the filter, asking about as few as it can."""
        if where is None:
            return [int(doc) for doc in docs[:limit]]
        doc = self._documents.c.doc
        passing: list[int] = []
        start, end = 0, limit + limit // 2
        while start < len(docs) and len(passing) < limit:
            asked = docs[start:end].tolist()
            allowed = set(connection.scalars(select(doc).where(among(doc, asked), where)).all())
            passing += filter(allowed.__contains__, asked)
            start, end = end, end * 4
        return passing

    def _matching(self, terms: Sequence[str], operator: str, where: ColumnElement[bool] | None) -> Select[int]:
        expression = f" {operator} ".join(map(_quoted, dict.fromkeys(terms)))
        query = select(search_text.c.rowid).where(search_text.c.terms.match(expression))
        return query if where is None else query.where(passes(search_text.c.rowid, self._documents, where))


def _quoted(term: str) -> str:
    """A term holds no quote, so within quotes it is never syntax."""
    return f'"{term}"'


def _rarest(frequencies: Mapping[str, int], budget: int) -> list[str]:
    terms = sorted(frequencies, key=frequencies.__getitem__)
    return terms[: np.searchsorted(np.cumsum([frequencies[term] for term in terms]), budget, side="right")]
