import random
from contextlib import ExitStack, closing
from functools import cache
from hashlib import sha256
from itertools import count, product

import pytest

from hippo_engine.local.clock import current_time
from hippo_peer.circles import publishing
from hippo_peer.library import links, patterns
from hippo_peer.library.library import Library
from hippo_peer.library.reading import Reader, Similarity
from tests.peer.mesh.rig import BILLING, CRAWLER, cleared
from tests.projects import LESSON

REWORDED = "Always pass timeout= to Python's requests: it has no default timeout, so a call can block forever."
DIFFERENT = [
    "Always run database migrations before deploying",
    "Never run database migrations before deploying",
    "npm ci fails when the lock file is out of date, so run npm install first",
    "pnpm install --frozen-lockfile fails when the lock file is out of date, so run pnpm install first",
    "In Python 3.11, asyncio.wait refuses bare coroutines",
    "In Python 3.8, asyncio.wait refuses bare coroutines",
]
CROWD = [
    " ".join(parts)
    for parts in product(
        ("Python's requests library", "The requests library in Python", "The Python requests library"),
        ("has no default timeout,", "sets no default timeout,", "has no timeout by default,"),
        ("so a slow server", "so a stalled server"),
        ("blocks forever.", "blocks the call forever.", "can block forever."),
    )
]


class Shelf:
    """A global store. All have one key, so that a text gets the same id in each."""

    def __init__(self, home, model, cleanup):
        (home / "keys").mkdir(parents=True)
        (home / "keys" / "machine.key").write_text("01" * 32)
        self.library = cleanup.enter_context(closing(Library.open(home, model)))
        self.machine = self.library.machine
        self.size = 0

    def add(self, texts, label=""):
        ids = [sha256(f"{label}{text}".encode()).hexdigest()[:32] for text in texts]
        publishing.publish(self.machine, self.machine.circle(None).id.hex(), list(map(cleared, texts, ids)), BILLING)
        self.size += len(ids)
        return ids

    def reader(self):
        reader = Reader(self.library, CRAWLER, current_time(), "clock")
        while self.library.catch_up(64):
            pass
        return reader

    def groups(self):
        found = set(self.reader().patterns(range(1, self.size + 1)).values())
        return sorted(sorted(member.content for member in pattern.members) for pattern in found)


@pytest.fixture
def shelf(tmp_path, model, monkeypatch):
    monkeypatch.setattr(model, "embed", cache(model.embed))
    numbers = count()
    with ExitStack() as cleanup:
        yield lambda: Shelf(tmp_path / str(next(numbers)), model, cleanup)


def in_random_orders(shelf, texts):
    for seed in range(3):
        store = shelf()
        store.add(random.Random(seed).sample(texts, len(texts)))
        yield store.groups()


def test_only_equivalent_lessons_merge_whatever_the_order_of_arrival(shelf):
    expected = sorted([[REWORDED, LESSON], *([text] for text in DIFFERENT)])
    assert list(in_random_orders(shelf, [LESSON, REWORDED, *DIFFERENT])) == [expected] * 3


def test_a_crowd_gives_the_same_patterns_in_any_order_and_keeps_its_opposites_apart(shelf):
    old, new = (f"{CROWD[0]} This holds in requests {version}." for version in ("2.28", "2.31"))
    first, *others = in_random_orders(shelf, [*CROWD, old, new])
    assert others == [first, first]
    assert max(map(len, first)) > patterns.WITNESSES + 1
    assert not any(old in group and new in group for group in first)


def test_each_lesson_of_a_crowd_is_compared_with_a_fixed_number(shelf, monkeypatch):
    compared = []
    monkeypatch.setattr(links, "NEAREST", 3)
    monkeypatch.setattr(links, "teach_the_same", lambda *pair: compared.append(pair))
    store = shelf()
    store.add(CROWD)
    store.reader()
    assert len(CROWD) < len(compared) <= 3 * len(CROWD)


def test_a_pattern_stays_whole_when_the_lessons_that_joined_its_halves_are_retracted(shelf, monkeypatch):
    monkeypatch.setattr(links, "NEAREST", 1)
    store = shelf()
    (_,), (between,), (_,) = store.add([LESSON]), store.add([REWORDED]), store.add([REWORDED], "again")
    assert store.groups() == [[REWORDED, REWORDED, LESSON]]
    publishing.retract(store.machine, [between])
    assert store.groups() == [[REWORDED, LESSON]]


def test_a_lesson_that_was_shown_is_recognised_behind_a_crowd_of_nearer_ones(shelf, model):
    store = shelf()
    store.add([REWORDED])
    for copy in range(links.NEAREST + 1):
        store.add([LESSON], copy)
    reader, repeat = store.reader(), ("0" * 32, LESSON, model.embed(LESSON))
    assert reader.similarity(*repeat) == Similarity(learners=1)
    (reworded,) = (member for member in reader.patterns([1])[1].members if member.content == REWORDED)
    reader.record_shown([patterns.Pattern((reworded,))], "", reinforce=False)
    assert reader.similarity(*repeat) == Similarity(echo=True)
