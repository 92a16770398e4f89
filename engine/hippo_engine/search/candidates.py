"""The few documents worth scoring: the best by keyword, the nearest by vector, and those written beside them."""

import math
import re
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, false, select

from hippo_engine.database import among
from hippo_engine.embedding import Vector
from hippo_engine.search.analysis import mostly_latin, query_terms
from hippo_engine.search.index import Source
from hippo_engine.search.query import Query
from hippo_engine.search.tables import search_text

MIN_CANDIDATES = 40
# With no word in common, a document below this cosine has nothing to do with the query.
MIN_COSINE = 0.25
CONTEXT_SEEDS = 10
CONTEXT_STEPS = (-2, -1, 1, 2)
# A neighbour in writing order is no context at all below the first cosine, and full context above the second.
RELATED = (0.35, 0.5)
ORDINARY_LENGTH = 100
_QUESTION = re.compile(r"\?(?<=[a-zA-Z]\?)(?!\S)")  # but not `a ?? b` and `/search?q=`


@dataclass(frozen=True)
class Candidate:
    source: int
    doc: int
    sequential: bool
    terms: str  # in reading order, joined by spaces
    vocabulary: frozenset[str]
    credit: dict[str, float]  # up to 1 for each of the query's terms that it has
    coverage: float  # the part of the query that it has, by rarity
    asks: bool  # whether it holds a question
    vector: Vector | None
    cosine: float | None

    @property
    def guessed_cosine(self) -> float:
        """An estimate of a missing cosine: high when the shared words are much of both the query and the document."""
        density = sum(self.credit.values()) / (self.terms.count(" ") + 2)
        return math.sqrt(self.coverage * math.sqrt(min(density, 1)))

    @property
    def promise(self) -> float:
        """A first, rough score."""
        return self.coverage + (self.cosine or 0)


def find_candidates(query: Query, number: int, source: Source, limit: int) -> list[Candidate]:
    """The candidates of the source with this number. Each passes its filter."""
    index, connection, wanted = source.index, source.connection, max(limit, MIN_CANDIDATES)
    frequencies = query.frequencies[number]
    if not frequencies and not index.fulltext.size(connection):
        return []
    docs = set(index.fulltext.by_coverage(connection, frequencies, wanted, source.where))
    docs.update(index.fulltext.by_bm25(connection, frequencies, wanted // 2, source.where))
    if query.period:
        then = and_(source.where, _in_period(query, source))
        docs.update(index.fulltext.by_coverage(connection, frequencies, wanted, then))
        docs.update(connection.scalars(select(index.documents.c.doc).where(then).limit(wanted)))
    vectors = {}
    if query.vector is not None:
        nearest = index.embeddings.nearest(connection, query.vector, MIN_COSINE, wanted, source.where)
        vectors = {each.doc: each.vector for each in nearest}
        docs.update(vectors)
    found = _load(query, number, source, docs, vectors)
    if source.sequential and query.vector is not None:
        beside = _related_neighbours(source, found)
        found += _load(query, number, source, set(beside), beside)
    return found


def _related_neighbours(source: Source, found: list[Candidate]) -> dict[int, Vector]:
    """The documents written beside the most promising ones, and on the same subject."""
    seeds = sorted(found, key=lambda each: -each.promise)[:CONTEXT_SEEDS]
    pairs = [(seed.doc + step, seed.vector) for seed in seeds if seed.vector is not None for step in CONTEXT_STEPS]
    vectors = source.index.vectors(source.connection, list({doc for doc, _ in pairs} - {each.doc for each in found}))
    return {doc: vectors[doc] for doc, seed in pairs if doc in vectors and vectors[doc] @ seed > RELATED[0]}


def _load(query: Query, number: int, source: Source, docs: set[int], known: dict[int, Vector]) -> list[Candidate]:
    if not docs:
        return []
    documents = source.index.documents
    terms = select(search_text.c.terms).where(search_text.c.rowid == documents.c.doc).scalar_subquery()
    selection = select(documents.c.doc, documents.c.content, terms, _in_period(query, source)).order_by(documents.c.doc)
    rows = source.connection.execute(selection.where(among(documents.c.doc, docs), source.where)).all()
    vectors = known | source.index.vectors(source.connection, list(docs - known.keys()))
    shares = dict(zip(query.words, (query.rarities / query.rarities.sum()).tolist(), strict=True))
    # A document from the date that the query names counts as mentioning that date.
    date = {term: 1.0 for term, _ in query_terms(query.period.text) if term in shares} if query.period else {}
    candidates = []
    for doc, content, text, in_period in rows:
        if text is None:  # a neighbour that its store does not index
            continue
        vocabulary = frozenset(text.split())
        credit = _credit([term for term in query.words if term in vocabulary], text) | (date if in_period else {})
        coverage = sum(shares[term] * value for term, value in credit.items())
        vector = vectors.get(doc) if mostly_latin(text) else None
        cosine = None if vector is None or query.vector is None else float(vector @ query.vector)
        asks = bool("?" in content and _QUESTION.search(content))
        candidates.append(
            Candidate(number, doc, source.sequential, text, vocabulary, credit, coverage, asks, vector, cosine)
        )
    return candidates


def _credit(shared: list[str], terms: str) -> dict[str, float]:
    """Score how much each shared term counts.

    BM25's saturation, but only past an ordinary length. A long text has words by chance, so it must repeat them.
    """
    excess = math.log((terms.count(" ") + 1) / ORDINARY_LENGTH) / 2
    if excess <= 0:
        return dict.fromkeys(shared, 1.0)
    padded = f" {terms} "
    return {term: 1 / (1 + excess / padded.count(f" {term} ")) for term in shared}


def _in_period(query: Query, source: Source) -> ColumnElement[bool]:
    created = source.index.documents.c.created
    return and_(created >= query.period.start, created < query.period.end) if query.period else false()
