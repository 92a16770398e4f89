"""A query as the search reads it: its terms, its vector and the dates that it names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hippo_engine.embedding import Model, Vector
from hippo_engine.search.analysis import mostly_latin, query_terms
from hippo_engine.search.index import Source

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?P<month>{})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?".format("|".join(_MONTHS))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(rf"\b{form}\b", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"(?:{_DAY} )?{_MONTH},? {_YEAR}",
    )
]

MAX_LOOKUPS = 512
MAX_TERMS = 96
# Counted as if every store had this many more documents, or else a word's weight would collapse in a tiny one.
PRIOR_DOCUMENTS = 20

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # the first moment after it
    text: str  # as the query spells it


def named_period(query: str) -> Period | None:
    found = next(filter(None, (form.search(query) for form in _FORMS)), None)
    if found is None:
        return None
    month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"].lower()) + 1
    try:
        start = datetime(int(found["year"]), month, int(found["day"] or 1), tzinfo=UTC)
    except ValueError:
        return None
    end = start + timedelta(days=1) if found["day"] else (start + timedelta(days=31)).replace(day=1)
    return Period(start, end, found[0])


@dataclass(frozen=True)
class Query:
    words: dict[str, str]  # each term, in the query's order, and the word that it stands for
    frequencies: list[dict[str, int]]  # for each source, how many of its documents have each term
    pooled: Numbers  # for each term, how many documents of all sources have it
    documents: int
    vector: Vector | None
    period: Period | None

    @cached_property
    def rarities(self) -> Numbers:
        return self.rarity(self.pooled)

    def rarity(self, frequency: Numbers) -> Numbers:
        """Return the inverse document frequency, from near 0 for a term in every document to 1 for a term in none."""
        total = self.documents + PRIOR_DOCUMENTS
        rarity: Numbers = np.log((total + 1) / (np.minimum(frequency, self.documents) + 0.5)) / np.log(2 * (total + 1))
        return rarity


def read_query(text: str, model: Model, sources: Sequence[Source]) -> Query:
    words = dict(query_terms(text))
    terms = list(words)
    if len(terms) > MAX_LOOKUPS:  # a pasted log has its point at the start or at the end
        terms = terms[: MAX_LOOKUPS // 2] + terms[-MAX_LOOKUPS // 2 :]
    frequencies = [source.index.fulltext.frequencies(source.connection, terms) for source in sources]
    pooled = sum(map(Counter, frequencies), Counter[str]())
    kept = set(sorted(terms, key=lambda term: pooled[term] or np.inf)[:MAX_TERMS])
    words = {term: word for term, word in words.items() if term in kept}
    return Query(
        words=words,
        frequencies=[{term: count for term, count in counts.items() if term in kept} for counts in frequencies],
        pooled=np.array([pooled[term] for term in words], float),
        documents=sum(source.index.fulltext.size(source.connection) for source in sources),
        vector=model.embed(text) if words and mostly_latin(text) else None,
        period=named_period(text),
    )
