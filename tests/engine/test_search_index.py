import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hippo_engine.search import segments, tail
from tests.engine.search_store import ClusteredModel, Store, documents

TEXTS = [f"topic{number % 5} note {number}" for number in range(150)]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_SIZE", 64)
    monkeypatch.setattr(segments, "MAX_TAIL", 16)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path, ClusteredModel(), TEXTS)
    store.index.maintain()
    return store


def faiss_files(store):
    return {path.name: path.read_bytes() for path in (store.folder / "store.db-faiss").iterdir()}


def exact_neighbours(store, text, min_cosine):
    with store.db.read() as connection:
        stored = store.index.vectors(connection, range(200))
    vector = store.model.embed(text).astype(float)
    pairs = [(doc, round(float(vector @ other), 6)) for doc, other in stored.items()]
    return sorted((pair for pair in pairs if pair[1] >= min_cosine), key=lambda pair: (-pair[1], pair[0]))


def test_a_small_store_finds_the_same_without_files_and_gets_them_as_it_grows(store, tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "BLOCK_ROWS", 32)
    small = Store(tmp_path / "small", ClusteredModel(), TEXTS, first_file_at=len(TEXTS))
    small.index.maintain()
    assert not list(small.folder.glob("*-faiss/*"))
    assert all(small.neighbours(text, 0.5, 7) == store.neighbours(text, 0.5, 7) for text in TEXTS[:10])
    small.add(["one more"])
    small.index.maintain()
    assert faiss_files(small)


@pytest.mark.parametrize(("min_cosine", "limit"), [(0.8, 100), (0.79, 3), (-1, 40), (0.5, 1), (-1, 10**6)])
def test_neighbours_are_as_near_as_those_of_an_exact_search_over_files_and_tail(store, min_cosine, limit):
    store.add([f"topic1 late {number}" for number in range(5)])
    for text in TEXTS[:10]:
        found, exact = store.neighbours(text, min_cosine, limit), exact_neighbours(store, text, min_cosine)
        assert set(found) <= set(exact)
        assert [cosine for _, cosine in found] == pytest.approx([cosine for _, cosine in exact[:limit]], abs=0.005)


def test_filters_apply_before_the_limit(tmp_path):
    store = Store(tmp_path, ClusteredModel(), ["rare cache"] + [f"common cache {number}" for number in range(1500)])
    only_first = documents.c.doc == 1
    assert [doc for doc, _ in store.neighbours("common cache", -1, 1, only_first)] == [1]
    assert store.find("common cache", limit=1, where=only_first) == [1]
    with store.db.read() as connection:
        assert store.index.keyword_neighbours(connection, "common cache", limit=1, where=only_first) == [1]


def test_the_backlog_is_embedded_oldest_first(tmp_path):
    store = Store(tmp_path, ClusteredModel())
    store.add(TEXTS[:5], embed=False)
    assert (store.index.backlog(), store.index.catch_up(3), store.index.backlog()) == (5, 3, 2)
    with store.db.read() as connection:
        assert store.index.embedded_through(connection) == 3
        assert list(store.index.vectors(connection, range(9))) == [1, 2, 3]
    assert (store.index.catch_up(9), store.index.catch_up(9)) == (2, 0)


def test_with_no_model_the_backlog_waits(tmp_path, no_model):
    store = Store(tmp_path, no_model, TEXTS[:2])
    store.index.maintain()
    assert (store.index.catch_up(9), store.index.backlog()) == (0, 2)


def test_racing_indexes_embed_each_document_once(tmp_path):
    model = ClusteredModel()
    stores = [Store(tmp_path, model) for _ in range(3)]
    stores[0].add(TEXTS, embed=False)

    def work(store):
        while store.index.catch_up(10):
            store.index.maintain()
            store.find("note")

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, stores))
    assert [text for text in model.embedded if text != "note"] == TEXTS
    assert all(store.neighbours(TEXTS[-1])[0][0] == len(TEXTS) for store in stores)


def test_a_document_removed_while_it_is_embedded_gets_no_vector(tmp_path):
    class Interrupted(ClusteredModel):
        def embed(self, text):
            store.remove([1])
            return super().embed(text)

    store = Store(tmp_path, Interrupted())
    store.add(["secret plan"])
    with store.db.read() as connection:
        assert store.index.vectors(connection, [1]) == {}


def test_another_index_on_the_database_follows_every_change(store):
    other = Store(store.folder, store.model)
    assert other.neighbours(TEXTS[0])[0][0] == 1
    store.remove([1])
    [added] = store.add(["fresh note"])
    for _ in ("before saving", "after saving"):
        assert 1 not in dict(other.neighbours(TEXTS[0]))
        assert other.neighbours("fresh note")[0][0] == added
        store.index.maintain()


def test_adding_again_replaces_the_words_and_keeps_the_vector(store):
    with store.db.write() as connection:
        store.index.add(connection, [(1, "retagged")])
        assert store.index.containing(connection, "retagged") == [1]
        assert 1 not in store.index.containing(connection, "topic0")
        assert store.index.fulltext.size(connection) == len(TEXTS)
    assert store.index.backlog() == 0


def test_removed_words_and_vectors_leave_every_file(store):
    doc, *_ = store.add(["zanzibar launch plan", *TEXTS[:20]])
    store.index.maintain()
    vector = store.model.embed("zanzibar launch plan").astype(segments.STORED_TYPE)
    index = segments._empty_index()
    codes = index.index.sa_encode(vector[None].astype(np.float32))
    traces = [b"zanzibar", vector.tobytes()[:64], codes.tobytes()]

    def on_disk():
        files = [path.read_bytes() for path in store.folder.rglob("*") if path.is_file()]
        return [any(trace in file for file in files) for trace in traces]

    assert on_disk() == [True, True, True]
    (store.folder / "store.db-faiss" / ".2.faiss.crashed.tmp").write_bytes(codes.tobytes())
    store.remove([doc])
    assert store.db.scrub()
    store.index.maintain()
    assert on_disk() == [False, False, False]


@pytest.mark.parametrize(
    "damage",
    [Path.unlink, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(path.read_bytes()[::-1])],
    ids=["missing", "cut short", "scrambled"],
)
def test_a_damaged_file_heals_even_while_it_is_mapped(store, damage):
    files, expected = faiss_files(store), store.neighbours(TEXTS[70])
    damage(store.folder / "store.db-faiss" / "1.faiss")
    assert store.neighbours(TEXTS[70]) == expected
    store.index.maintain()
    assert faiss_files(store) == files


def test_a_cold_search_reads_only_the_tail_from_sql(store, monkeypatch):
    store.add(["late note"])
    decoded = []
    decode = segments.decode
    monkeypatch.setattr(segments, "decode", lambda blobs: decoded.extend(blobs) or decode(blobs))
    assert Store(store.folder, store.model).neighbours(TEXTS[0])
    assert len(decoded) == 1


@pytest.mark.parametrize("removed", [[], list(range(1, 151))], ids=["full", "emptied"])
def test_maintenance_writes_nothing_when_nothing_is_due(store, removed, monkeypatch):
    store.remove(removed)
    store.index.maintain()
    monkeypatch.setattr(store.db, "write", lambda: pytest.fail("it wrote"))
    store.index.maintain()


def test_a_new_model_never_meets_old_vectors_and_embeds_everything_again(store):
    changed = Store(store.folder, ClusteredModel("newer"))
    assert (changed.index.backlog(), changed.neighbours(TEXTS[0], -1)) == (len(TEXTS), [])
    assert changed.index.catch_up(1000) == len(TEXTS)
    assert changed.neighbours(TEXTS[0])[0] == (1, pytest.approx(1, abs=1e-3))


def test_writing_does_not_import_faiss(tmp_path):
    script = f"""
import pathlib, sys
from tests.engine.search_store import ClusteredModel, Store
Store(pathlib.Path({str(tmp_path)!r}), ClusteredModel(), ["a note"]).remove([1])
assert "faiss" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
