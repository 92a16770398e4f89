"""The vectors that no FAISS file holds yet, in memory at one byte a dimension, and searched by a plain scan."""

import numpy as np
from numpy.typing import NDArray

from hippo_engine.embedding import DIMENSIONS, Vector

BLOCK_ROWS = 256  # as floats, so many fit the processor's cache
_STEPS = 127


class Tail:
    def __init__(self) -> None:
        self._blocks = [np.empty((0, DIMENSIONS), np.int8)]
        self._docs = np.empty(0, np.int64)

    def add_with_ids(self, vectors: Vector, docs: NDArray[np.int64]) -> None:
        codes = np.concatenate([self._blocks.pop(), np.rint(vectors * _STEPS).astype(np.int8)])
        self._blocks += np.split(codes, range(BLOCK_ROWS, len(codes), BLOCK_ROWS))
        self._docs = np.concatenate([self._docs, docs])

    def search(self, vector: Vector, count: int, only: NDArray[np.int64] | None) -> tuple[Vector, NDArray[np.int64]]:
        """Return the rough cosines and the docs of the nearest, in no order."""
        cosines = np.concatenate([block.astype(np.float32) @ vector for block in self._blocks]) / np.float32(_STEPS)
        rows = np.arange(len(cosines)) if only is None else np.flatnonzero(np.isin(self._docs, only))
        if len(rows) > count:
            rows = np.sort(rows[np.argpartition(-cosines[rows], count)[:count]])
        return cosines[rows], self._docs[rows]
