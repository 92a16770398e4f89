import random

import pytest

from tests.projects import LESSON, PYTHON

TEXTS = [
    LESSON,
    "Always pass timeout= to Python's requests: it has no default timeout, so a call can block forever.",
    "Always run database migrations before deploying",
    "Never run database migrations before deploying",
    "npm ci fails when the lock file is out of date, so run npm install first",
    "pnpm install --frozen-lockfile fails when the lock file is out of date, so run pnpm install first",
    "In Python 3.11, asyncio.wait refuses bare coroutines",
    "In Python 3.8, asyncio.wait refuses bare coroutines",
]


@pytest.mark.parametrize("seed", range(3))
def test_only_equivalent_lessons_merge_whatever_the_order_of_arrival(make_project, seed):
    writer, reader = make_project("writer", PYTHON), make_project("reader", PYTHON)
    for text in random.Random(seed).sample(TEXTS, len(TEXTS)):
        writer.Share(id=writer.remember(text), force=True)
        reader.Embed()
    patterns = reader.call().reader().patterns(range(1, len(TEXTS) + 1)).values()
    groups = {frozenset(member.content for member in pattern.members) for pattern in patterns}
    assert groups == {frozenset(TEXTS[:2]), *(frozenset([text]) for text in TEXTS[2:])}
