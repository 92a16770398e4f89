"""Fitting results into a budget, which is counted on what is printed. Pure."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

from hippo_node.recall.ranking import Found

CHARACTERS_PER_TOKEN = 4
MAX_CHARACTERS = 400_000  # so that a reply fits in one message
MIN_CUT_CHARACTERS = 24
LONG_CHARACTERS = 500


def tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def characters(budget: int) -> int:
    return min(budget * CHARACTERS_PER_TOKEN, MAX_CHARACTERS)


def fit(ranked: Sequence[Found], room: int, render: Callable[[Found], str]) -> list[Found]:
    """The best that fit in `room` characters.

    A cut text can lose its point, so a result is cut only if it is the best one or is long. A long one leaves
    half the room to the others.
    """
    sizes = [len(render(found)) for found in ranked]
    half, rest = room // 2, sum(sizes)
    fitted: list[Found] = []
    for found, size in zip(ranked, sizes, strict=True):
        rest -= size
        is_long = size > max(half, LONG_CHARACTERS)
        share = min(room, max(room - rest, half)) if is_long else room
        chosen = found if size <= share else _cut(found, share, render) if is_long or not fitted else None
        if chosen:
            fitted.append(chosen)
            room -= len(render(chosen))
    return fitted


def _cut(found: Found, room: int, render: Callable[[Found], str]) -> Found | None:
    def shortened(length: int) -> Found:
        return replace(found, memory=replace(found.memory, content=f"{found.memory.content[:length]}…"), truncated=True)

    lengths = range(MIN_CUT_CHARACTERS, min(room, len(found.memory.content)))
    fitting = bisect_right(lengths, room, key=lambda length: len(render(shortened(length))))
    return shortened(lengths[fitting - 1]) if fitting else None
