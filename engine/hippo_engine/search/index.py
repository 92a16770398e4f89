"""One store's search index."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table

from hippo_engine.database import SqliteDatabase
from hippo_engine.embedding import Model, Vector
from hippo_engine.search.analysis import name_terms, query_terms
from hippo_engine.search.fulltext import FullText
from hippo_engine.search.vectors import KnownVectors, Vectors

MAX_NEIGHBOUR_TERMS = 64


class SearchIndex:
    """The keyword and vector indexes of one table.

    Follows the caller's table, which has `doc` (never reused), `content` (never changed) and `created`.
    Safe across threads and processes. `catch_up` and `maintain` write, so call them outside any write transaction.
    """

    def __init__(self, db: SqliteDatabase, documents: Table, model: Model, first_file_at: int = 0) -> None:
        """Until it has had `first_file_at` vectors, it does without FAISS."""
        self._db = db
        self.documents = documents
        self.fulltext = FullText(documents)
        self.embeddings = Vectors(db, documents, model, first_file_at)

    def add(self, connection: Connection, rows: Sequence[tuple[int, str]]) -> None:
        """Make each doc findable by its text, in place of any text that it had. Its vector comes with `catch_up`."""
        if texts := dict(rows):
            self.fulltext.add(connection, texts)
            self.embeddings.enqueue(connection, texts)

    def remove(self, connection: Connection, docs: Sequence[int]) -> None:
        """The words leave the disk with the database's next scrub, and the vectors with `maintain` after that."""
        if docs:
            self.fulltext.remove(connection, docs)
            self.embeddings.remove(connection, list(docs))

    def backlog(self) -> int:
        """How many documents have no vector."""
        with self._db.read() as connection:
            return self.embeddings.backlog(connection)

    def catch_up(self, limit: int, known: KnownVectors | None = None) -> int:
        """Embed up to `limit` documents, oldest first, and say how many. With no model, that is none."""
        return self.embeddings.catch_up(limit, known)

    def maintain(self) -> None:
        """Save or repair the FAISS files. Cheap when nothing is due."""
        self.embeddings.segments.maintain()

    def embedded_through(self, connection: Connection) -> int:
        """Return the last doc up to which every one has a vector."""
        return self.embeddings.embedded_through(connection)

    def vectors(self, connection: Connection, docs: Sequence[int]) -> dict[int, Vector]:
        return self.embeddings.get(connection, docs)

    def neighbours(
        self,
        connection: Connection,
        vector: Vector,
        *,
        min_cosine: float,
        limit: int,
        where: ColumnElement[bool] | None = None,
    ) -> list[tuple[int, float]]:
        """The nearest docs with their exact cosines, best first, and oldest first among equals."""
        return [
            (each.doc, each.cosine) for each in self.embeddings.nearest(connection, vector, min_cosine, limit, where)
        ]

    def keyword_neighbours(
        self, connection: Connection, text: str, *, limit: int, where: ColumnElement[bool] | None = None
    ) -> list[int]:
        """The docs that share most with a text, best first. It needs no model."""
        terms = list(dict(query_terms(text)))[:MAX_NEIGHBOUR_TERMS]
        return self.fulltext.by_coverage(connection, self.fulltext.frequencies(connection, terms), limit, where)

    def containing(self, connection: Connection, phrase: str, where: ColumnElement[bool] | None = None) -> list[int]:
        """Find every doc that has all the words of a name, such as `webpack` or `config/app.yml`, in any inflection."""
        return self.fulltext.having_all(connection, name_terms(phrase), where)


@dataclass(frozen=True)
class Source:
    """A store as one search sees it."""

    index: SearchIndex
    connection: Connection
    where: ColumnElement[bool]
    sequential: bool  # whether neighbouring docs were written one after another, and so may explain each other
