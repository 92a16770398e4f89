"""A very large global store. Its vectors are synthetic, and its rows are written directly, with no signed records."""

import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from bench.commands import query_of
from bench.processes import megabytes, node_pid
from bench.stores import Stores
from bench.timing import Row
from hippo_engine.embedding import DIMENSIONS, Vector, shared_model
from hippo_engine.local.clock import current_time
from hippo_engine.search.segments import STORED_TYPE
from hippo_peer.library.library import Library
from hippo_peer.library.schema import lessons

BATCH, QUERIES, NEAREST = 20_000, 20, 10
SUBJECTS = 200
SPREAD = 1.2  # which puts a lesson at a cosine of about 0.64 from its subject


def large(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    size, model = 10 * sizes[-1], shared_model()
    questions = [query_of(text) for text in stores.spare[:QUERIES]]
    subjects = np.array([model.embed(text) for text in stores.spare[:SUBJECTS]])
    queries = np.array([model.embed(question) for question in questions])
    with stores.project(sizes[0]) as project:
        with closing(Library.open(Path(project.env["HIPPO_HOME"], "mesh"), model)) as library:
            print(f"Building a global store of {size:,} lessons", file=sys.stderr)
            exact = _fill(library, size, stores.texts(sizes[-1]), subjects, queries)
            with library.db.read() as connection:
                found = [library.index.neighbours(connection, query, min_cosine=0, limit=NEAREST) for query in queries]
        project.run("recall", "--no-reinforce", "warm up")
        seconds = []
        for question in questions:
            started = time.perf_counter()
            project.run("recall", "--", question)
            seconds.append(time.perf_counter() - started)
        memory = megabytes(node_pid(project), "VmRSS")
    agreed = statistics.mean(len(best & dict(got).keys()) / NEAREST for best, got in zip(exact, found, strict=True))
    what = f"Global store of {size:,} lessons"
    yield f"{what}, warm `recall`", f"{statistics.median(seconds) * 1000:.0f} ms", ""
    yield f"{what}, node memory with its mapped index", f"{memory:,.0f} MB", ""
    yield f"{what}, the index's {NEAREST} nearest against exact search", f"{agreed:.1%}", ""


def _fill(library: Library, size: int, texts: list[str], subjects: Vector, queries: Vector) -> list[set[int]]:
    """Returns each query's nearest docs by exact search."""
    now, random, cosines = current_time(), np.random.default_rng(0), []
    library.follow(now)
    same = dict.fromkeys(("author", "author_name", "project_id", "project_name", "error_signature"), "")
    same |= {name: [] for name in ("hold_reasons", "helped", "harmed", "stack", "tags")}
    same |= {"circle_id": library.machine.circle(None).id.hex(), "kind": "lesson", "created": now, "arrived": now}
    same |= {"visible": True, "held": False, "linked": True}
    for first in range(1, size + 1, BATCH):
        docs = range(first, min(first + BATCH, size + 1))
        noise = random.standard_normal((len(docs), DIMENSIONS), np.float32) * SPREAD / DIMENSIONS**0.5
        vectors = subjects[random.integers(len(subjects), size=len(docs))] + noise
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines.append(queries @ vectors.T)
        words = {doc: query_of(texts[doc % len(texts)]) for doc in docs}
        rows = [same | {"doc": d, "id": f"g_{d:016x}", "lesson_id": f"{d:032x}", "content": words[d]} for d in docs]
        with library.db.write() as connection:
            connection.execute(lessons.insert(), rows)
            library.index.fulltext.add(connection, words)
            stored = list(zip(docs, map(bytes, vectors.astype(STORED_TYPE)), strict=True))
            connection.exec_driver_sql("INSERT INTO search_vectors (doc, vector) VALUES (?, ?)", stored)
            connection.exec_driver_sql("UPDATE search_state SET model = ?", (shared_model().name,))
    library.index.maintain()
    return [set((np.argpartition(-row, NEAREST)[:NEAREST] + 1).tolist()) for row in np.hstack(cosines)]
