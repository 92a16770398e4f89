from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_engine.embedding import Model
from hippo_engine.search import fulltext
from hippo_engine.search.analysis import index_terms, query_terms
from hippo_engine.search.query import named_period
from tests.engine.search_store import Store

TEXTS = {
    "部署前先备份数据库": ["备份", "库", "如何备份数据库"],
    "デプロイの前にキャッシュを消す": ["キャッシュ", "ｷｬｯｼｭ"],
    "배포하기 전에 로그를 확인한다": ["로그"],
    "สำรองข้อมูลก่อนเสมอ": ["ข้อมูล"],
    "Не храните новые секреты в репозитории": ["секрет", "РЕПОЗИТОРИЙ", "новый"],
    "पासवर्ड कभी साझा न करें": ["पासवर्ड"],
    "Le café de Łódź, Hauptstraße": ["cafe", "lodz", "HAUPTSTRASSE", "cafe\u0301"],
    "The C++ build needs ninja": ["C++", "building"],
    "The C# one needs dotnet": ["c#"],
    "Plain C needs gcc": ["C"],
    "Raise max_retries in getHTTPResponse": ["maxRetries", "retry", "http", "gethttpresponse"],
}


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    return Store(folder, Model(cache=folder / "empty-cache"), list(TEXTS))


@pytest.mark.parametrize(("doc", "query"), [(doc, q) for doc, queries in enumerate(TEXTS.values(), 1) for q in queries])
def test_words_are_found_in_any_script_and_spelling(scripts, doc, query):
    assert scripts.find(query) == [doc]


@pytest.mark.parametrize(
    "query", ['"ninja', "ninja OR", "ninja.b:x*", "NEAR(ninja", "-ninja", "terms:ninja", "\0ninja"]
)
def test_a_query_is_never_syntax(scripts, query):
    assert scripts.find(query) == [8]


@given(st.text())
def test_any_text_is_a_query_that_would_find_itself(scripts, text):
    assert all(0 <= match.relevance <= 1 for match in scripts.search(text))
    assert {term for term, _ in query_terms(text)} <= set(index_terms(text))


def test_stop_words_count_only_when_alone_and_are_never_confident(scripts):
    assert scripts.find("the dotnet") == [9]
    assert {(match.doc, match.confident) for match in scripts.search("the")} == {(8, False), (9, False)}
    assert scripts.search("?! ...") == scripts.search("") == []


@pytest.mark.parametrize("unit", ["a", "a_", "aB", "字", "\u0e31", "\u0301", "+#"])
def test_the_largest_texts_are_found(tmp_path, no_model, unit):
    text = "start " + unit * (65_000 // len(unit.encode()))
    assert Store(tmp_path, no_model, [text]).find(text) == [1]


def test_a_long_query_keeps_its_end(scripts):
    assert scripts.find(" ".join(f"x{number}y" for number in range(8000)) + " ninja") == [8]


def test_containing_wants_every_word_of_a_name(tmp_path, no_model):
    store = Store(
        tmp_path, no_model, ["Edit config/app.yml first", "The app reads its config", "webpack_config is slow"]
    )
    with store.db.read() as connection:
        found = [store.index.containing(connection, name) for name in ("config/app.yml", "Webpack", "pack", "/")]
    assert found == [[1], [3], [], []]


def test_terms_too_common_to_rank_still_find_documents(tmp_path, no_model, monkeypatch):
    monkeypatch.setattr(fulltext, "BM25_POSTINGS", 2)
    monkeypatch.setattr(fulltext, "LISTED_POSTINGS", 2)
    store = Store(tmp_path, no_model, ["cache purge"] + ["cache shard"] * 5)
    assert store.find("cache purge") == [1, 6, 5, 4, 3, 2]
    assert store.find("cache shard") == [6, 5, 4, 3, 2, 1]


def test_a_huge_text_does_not_win_by_having_every_word(tmp_path, no_model):
    huge = " ".join(f"filler{number}x" for number in range(5000)) + " certificate expired proxy"
    assert Store(tmp_path, no_model, ["The proxy certificate is in the vault", huge]).find(
        "proxy certificate expired"
    ) == [1, 2]


def test_the_exact_error_message_comes_first(tmp_path, no_model):
    texts = ["got connection reset by peer today", "peer review reset the connection pool"]
    assert Store(tmp_path, no_model, texts).find("connection reset by peer") == [1, 2]


@pytest.mark.parametrize("date", ["2026-03-05", "2026-03", "5 March 2026", "Mar 5th, 2026", "march 2026"])
def test_a_date_in_the_query_favours_what_was_written_then(tmp_path, no_model, date):
    store = Store(tmp_path, no_model)
    store.add(["The deploy failed"], created=datetime(2026, 3, 5, 12, tzinfo=UTC))
    store.add(["The deploy failed"] * 60, created=datetime(2026, 4, 1, tzinfo=UTC))
    assert store.find(f"deploy on {date}")[0] == 1
    assert store.find(f"what happened on {date}") == [1]


@pytest.mark.parametrize("text", ["2026-13-01", "30 February 2026", "it may 20 times", "port 2026"])
def test_what_is_not_a_date_names_no_period(text):
    assert named_period(text) is None
