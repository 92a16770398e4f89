"""Links between lessons that teach the same. They say where to look for a pattern, which `patterns` then settles.

A new lesson is compared with a fixed number of its nearest, so a crowd of similar lessons costs no more for each
than a few do. Every lesson of the crowd can still be reached from every other, through those in between.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, select

from hippo_engine.database import SqliteDatabase, among
from hippo_engine.embedding import Vector
from hippo_engine.search import SearchIndex
from hippo_peer.library.patterns import MIN_COSINE, teach_the_same
from hippo_peer.library.schema import lessons, links

NEAREST = 24

Links = dict[int, set[int]]

# As text, because it runs for every prompt, and building a query takes longer than running it.
_NEXT_TO = """
    SELECT a, b FROM links WHERE a IN (SELECT value FROM json_each(:docs))
    UNION ALL
    SELECT one.doc, twin.doc FROM lessons one JOIN lessons twin USING (id)
    WHERE one.doc IN (SELECT value FROM json_each(:docs))
"""


def equivalents(
    index: SearchIndex, connection: Connection, text: str, vector: Vector, where: ColumnElement[bool], limit: int
) -> Iterator[int]:
    """The docs that teach what this text does, among the `limit` that are nearest to it."""
    cosines = dict(index.neighbours(connection, vector, min_cosine=MIN_COSINE, limit=limit, where=where))
    if not cosines:
        return iter(())
    rows = connection.execute(select(lessons.c.doc, lessons.c.content).where(among(lessons.c.doc, cosines))).all()
    return (doc for doc, other in rows if teach_the_same(text, other, cosines[doc]))


def link_new(db: SqliteDatabase, index: SearchIndex, limit: int) -> int:
    """Link up to `limit` lessons with those that came before them, and say how many."""
    with db.read() as connection:
        due = select(lessons.c.doc, lessons.c.content).where(~lessons.c.linked).order_by(lessons.c.doc)
        texts = dict(connection.execute(due.limit(limit)).all())
        vectors = index.vectors(connection, list(texts))
        pairs = [
            (doc, other)
            for doc, vector in vectors.items()
            for other in equivalents(index, connection, texts[doc], vector, lessons.c.doc < doc, NEAREST)
        ]
    if vectors:
        with db.write() as connection:
            docs = {doc for pair in pairs for doc in pair}
            present = set(connection.scalars(select(lessons.c.doc).where(among(lessons.c.doc, docs))))
            if rows := [{"a": a, "b": b} for pair in pairs if present >= set(pair) for a, b in (pair, pair[::-1])]:
                connection.execute(links.insert().prefix_with("OR IGNORE"), rows)
            connection.execute(lessons.update().where(among(lessons.c.doc, vectors)).values(linked=True))
    return len(vectors)


def relink_around(connection: Connection, leaving: Sequence[int]) -> None:
    """Have the neighbours of departing lessons linked again.

    These lessons may have been the only way between others, which must therefore look again.
    """
    later = select(links.c.b).where(among(links.c.a, leaving), links.c.b > links.c.a)
    connection.execute(lessons.update().where(lessons.c.doc.in_(later)).values(linked=False))


def reach(connection: Connection, docs: Iterable[int]) -> Links:
    """The links of these docs, and of all that they lead to. One lesson's rows in several circles count as linked."""
    found: Links = defaultdict(set)
    edge = set(docs)
    while edge:
        for a, b in connection.exec_driver_sql(_NEXT_TO, {"docs": json.dumps(list(edge))}):
            found[a].add(b)
        edge = set().union(*(found[doc] for doc in edge)) - found.keys()
    return found


def families(linked: Links) -> Iterator[list[int]]:
    """The docs, in groups that no link joins."""
    left = set(linked)
    while left:
        family = [left.pop()]
        for doc in family:  # which grows as it is walked
            family += linked[doc] & left
            left -= linked[doc]
        yield family
