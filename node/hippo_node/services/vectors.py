"""A second embedding model's vectors. The default model's stay: fitted weights and other machines rely on them."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from filelock import FileLock
from sqlalchemy import ColumnElement, LargeBinary, bindparam, exists, literal, select

from hippo_engine.embedding import Vector
from hippo_engine.search.segments import STORED_TYPE
from hippo_node.services import on_disk, remote
from hippo_node.services.choice import Choice, ServiceError, outgoing, sendable
from hippo_node.services.schema import second_vectors
from hippo_node.store.schema import memories
from hippo_node.store.store import Store
from hippo_node.workspace import Call

BATCH = 32  # texts of the greatest length still fit the 300,000 tokens of one request
READ_BATCH = 1024


def backlog(call: Call, choice: Choice) -> int:
    total = 0
    for store in call.workspace.stores():
        with store.read(call.now) as tx:
            total += tx.count(memories, _lacking(store, choice, _identity(choice)))
    return total


def catch_up(call: Call, choice: Choice) -> Iterator[int]:
    """Embed what has no vector of this model, newest first, and yield the size of each batch."""
    for store in call.workspace.stores():
        while embedded := _embed_batch(call, store, choice):
            yield embedded


def cosines(call: Call, choice: Choice, query: str, where: ColumnElement[bool]) -> dict[str, float]:
    """For each memory that passes the filter and has a vector, by id. With none, the query is not sent."""
    model, found = _identity(choice), dict[str, float]()
    stored = select(memories.c.id, second_vectors.c.vector).join(memories).where(second_vectors.c.model == model, where)
    wanted = None
    for store in call.workspace.stores():
        allowed = stored.where(sendable(store, choice))
        with store.read(call.now) as tx:
            if not tx.sql.execute(allowed.limit(1)).first():
                continue
        if wanted is None:
            wanted = _unit_vectors(choice, [call.store.settings.embedding_query_prefix + query], patient=False)[0]
        with store.read(call.now) as tx:
            for rows in tx.sql.execute(allowed).partitions(READ_BATCH):
                ids, blobs = zip(*rows, strict=True)
                if any(len(blob) != len(wanted) * STORED_TYPE.itemsize for blob in blobs):
                    raise ServiceError("Its vectors have changed size. Serve the new model under a new name.")
                matrix = np.frombuffer(b"".join(blobs), STORED_TYPE).reshape(len(ids), -1).astype(np.float32)
                found |= zip(ids, (matrix @ wanted).tolist(), strict=True)
    return found


def _embed_batch(call: Call, store: Store, choice: Choice) -> int:
    model = _identity(choice)
    with FileLock(store.folder / "second-model.lock"):  # or every node would pay for the user's own notes
        with store.read(call.now) as tx:
            due = tx.find(_lacking(store, choice, model), order=[memories.c.doc.desc()], limit=BATCH)
        if not due:
            return 0
        vectors = _unit_vectors(choice, [memory.content for memory in due], patient=True).astype(STORED_TYPE)
        # A memory that was forgotten meanwhile gets no vector.
        row = select(memories.c.doc, literal(model), bindparam("blob", type_=LargeBinary))
        insert = second_vectors.insert().prefix_with("OR REPLACE")
        with store.write(call.now) as tx:
            tx.sql.execute(
                insert.from_select(["doc", "model", "vector"], row.where(memories.c.doc == bindparam("row"))),
                [{"row": memory.doc, "blob": vector.tobytes()} for memory, vector in zip(due, vectors, strict=True)],
            )
    return len(due)


def _lacking(store: Store, choice: Choice, model: str) -> ColumnElement[bool]:
    embedded = exists().where(second_vectors.c.doc == memories.c.doc, second_vectors.c.model == model)
    return sendable(store, choice) & ~embedded


def _identity(choice: Choice) -> str:
    """Vectors are compared only with those of the very same model."""
    source = on_disk.find(choice) if choice.on_disk else choice.url
    return hashlib.sha256(ascii((choice.model, source)).encode()).hexdigest()[:16]


def _unit_vectors(choice: Choice, texts: Sequence[str], *, patient: bool) -> Vector:
    texts = list(map(outgoing, texts))
    rows = on_disk.embed(choice, texts) if choice.on_disk else remote.embed(choice, texts, patient=patient)
    if len(set(map(len, rows))) == 1:
        matrix = np.array(rows, np.float64)
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        if np.isfinite(lengths).all() and lengths.all():
            return np.asarray(matrix / lengths, np.float32)
    raise ServiceError("Its vectors are empty, uneven or not numbers. Check that it is an embedding model.")
