"""The FTS5 index. It finds candidates and counts terms; scores that compare across stores are made elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, func, literal_column, select

from hippo_engine.database import among
from hippo_engine.search.analysis import index_terms
from hippo_engine.search.tables import passes, search_text, search_vocabulary

# BM25 costs a few microseconds for each document that has a term, so only the rarest terms are ranked by it.
MAX_RANKED_POSTINGS = 3000
MAX_COMMON_TERMS = 4


class FullText:
    def __init__(self, documents: Table) -> None:
        self._documents = documents

    def add(self, connection: Connection, texts: Mapping[int, str]) -> None:
        self.remove(connection, texts)
        rows = [(doc, " ".join(index_terms(text))) for doc, text in texts.items()]
        connection.exec_driver_sql("INSERT INTO search_text (rowid, terms) VALUES (?, ?)", rows)
        connection.exec_driver_sql("UPDATE search_state SET documents = documents + ?", (len(rows),))

    def remove(self, connection: Connection, docs: Iterable[int]) -> None:
        if removed := connection.execute(delete(search_text).where(among(search_text.c.rowid, docs))).rowcount:
            connection.exec_driver_sql("UPDATE search_state SET documents = documents - ?", (removed,))

    def size(self, connection: Connection) -> int:
        documents: int = connection.exec_driver_sql("SELECT documents FROM search_state").scalar_one()
        return documents

    def frequencies(self, connection: Connection, terms: Iterable[str]) -> dict[str, int]:
        """How many documents have each term, for the terms that any has."""
        rows = connection.execute(select(search_vocabulary).where(among(search_vocabulary.c.term, terms)))
        return dict(rows.all())

    def best(
        self, connection: Connection, frequencies: Mapping[str, int], limit: int, where: ColumnElement[bool] | None
    ) -> list[int]:
        """Up to `limit` documents by BM25 on the rare terms. Common terms add the newest documents that have them."""
        terms = sorted(frequencies, key=lambda term: (frequencies[term], term))
        affordable = sum(total <= MAX_RANKED_POSTINGS for total in accumulate(frequencies[term] for term in terms))
        rare, common = terms[:affordable], terms[affordable:][:MAX_COMMON_TERMS]
        newest = search_text.c.rowid.desc()

        def first(terms: list[str], operator: str, *order: ColumnElement[float]) -> list[int]:
            query = self._matching(terms, operator, where).order_by(*order, newest).limit(limit)
            return list(connection.scalars(query)) if terms else []

        docs = first(rare, "OR", func.bm25(literal_column("search_text")))
        docs += first(common, "AND") if len(common) > 1 else []
        docs += first(common, "OR") if len(set(docs)) < limit else []
        return list(dict.fromkeys(docs))

    def having_all(self, connection: Connection, terms: Sequence[str], where: ColumnElement[bool] | None) -> list[int]:
        return list(connection.scalars(self._matching(terms, "AND", where))) if terms else []

    def _matching(self, terms: Sequence[str], operator: str, where: ColumnElement[bool] | None) -> Select[int]:
        # A term holds no quote, so within quotes it is never syntax.
        expression = f" {operator} ".join(f'"{term}"' for term in dict.fromkeys(terms))
        query = select(search_text.c.rowid).where(search_text.c.terms.match(expression))
        return query if where is None else query.where(passes(search_text.c.rowid, self._documents, where))
