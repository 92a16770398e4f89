"""A second embedding model's vectors. The default model's stay: fitted weights and other machines rely on them."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
from filelock import FileLock

from hippo_engine.embedding import Vector
from hippo_engine.search.segments import STORED_TYPE
from hippo_node.providers import on_disk, remote
from hippo_node.providers.choice import Choice, ServiceError, outgoing, sendable
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.stores import OwnStores
from hippo_node.store.where import Condition

BATCH = 32  # texts of the greatest length still fit the 300,000 tokens of one request


def backlog(stores: OwnStores, now: datetime, choice: Choice) -> int:
    """How many memories lack a vector of this model."""
    total = 0
    for store in stores.all():
        with store.read(now) as tx:
            total += tx.memories.count(_lacking(store, choice))
    return total


def catch_up(stores: OwnStores, now: datetime, choice: Choice) -> Iterator[int]:
    """Embed what has no vector of this model, newest first, and yield the size of each batch."""
    for store in stores.all():
        while embedded := _embed_batch(store, now, choice):
            yield embedded


def cosines(stores: OwnStores, now: datetime, choice: Choice, query: str, condition: Condition) -> dict[str, float]:
    """The query's cosine with each memory that matches and has a vector, by id. With none, the query is not sent."""
    model, found, wanted = _identity(choice), dict[str, float](), None
    for store in stores.all():
        allowed = condition & sendable(store, choice)
        with store.read(now) as tx:
            if not tx.memories.find(allowed, where.has_second_vector(model), limit=1):
                continue
        if wanted is None:
            wanted = _unit_vectors(choice, [stores.project.settings.embedding_query_prefix + query], patient=False)[0]
        with store.read(now) as tx:
            for blobs in tx.second_vectors.read(model, allowed):
                if any(len(blob) != len(wanted) * STORED_TYPE.itemsize for blob in blobs.values()):
                    raise ServiceError("Its vectors have changed size. Serve the new model under a new name.")
                matrix = np.frombuffer(b"".join(blobs.values()), STORED_TYPE).reshape(len(blobs), -1)
                found |= zip(blobs, (matrix.astype(np.float32) @ wanted).tolist(), strict=True)
    return found


def _embed_batch(store: Store, now: datetime, choice: Choice) -> int:
    with FileLock(store.folder / "second-model.lock"):  # or every node would pay for the user's own notes
        model = _identity(choice)
        with store.read(now) as tx:
            due = tx.memories.find(_lacking(store, choice), order="newest", limit=BATCH)
        if not due:
            return 0
        vectors = _unit_vectors(choice, [memory.content for memory in due], patient=True).astype(STORED_TYPE)
        with store.write(now) as tx:
            tx.second_vectors.save(model, {m.doc: vector.tobytes() for m, vector in zip(due, vectors, strict=True)})
    return len(due)


def _lacking(store: Store, choice: Choice) -> Condition:
    return sendable(store, choice) & ~where.has_second_vector(_identity(choice))


def _identity(choice: Choice) -> str:
    """A key for the model, since vectors compare only with those of the very same one."""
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
