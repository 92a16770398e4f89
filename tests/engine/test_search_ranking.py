import pytest
from sqlalchemy import true

from hippo_engine.search import Source, search
from tests.engine.search_store import Store, documents

TIMEOUT = (
    "Python's requests library has no default timeout, so a sluggish server blocks the call forever. "
    "Always pass timeout=."
)
LESSONS = [
    TIMEOUT,
    "Run pip as python -m pip, or it may install into another interpreter",
    "Docker reuses a cached apt-get update layer, so join it to the install",
    "Git counts commit times in whole seconds",
]


@pytest.fixture(scope="module")
def lessons(tmp_path_factory, model):
    return Store(tmp_path_factory.mktemp("lessons"), model, LESSONS)


def test_a_symptom_finds_its_lesson_with_no_word_in_common(lessons):
    [match] = lessons.search("HTTP GET hangs indefinitely", where=documents.c.doc != 3)
    assert (match.doc, match.words, match.keyword, match.confident) == (1, (), 0, True)


def test_unrelated_documents_are_not_returned(lessons):
    assert lessons.search("make the header blue") == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("requests call hangs", [1]),
        ("set a timeout on the server call", [1]),
        ("fix docker image Dockerfile compose.yaml README.md bump version apt-get install fails add logo", [3]),
        ("rename the server module", []),
        ("always", []),
    ],
)
def test_only_a_match_worth_showing_unasked_is_confident(lessons, query, expected):
    matches = lessons.search(query)
    assert matches
    assert [match.doc for match in matches if match.confident] == expected


def test_words_that_every_document_has_are_still_confident(tmp_path, model):
    store = Store(tmp_path, model, [f"Cache shard {number} is warmed by job {number * 7}" for number in range(60)])
    assert [match.confident for match in store.search("cache shard", limit=100)] == [True] * 60
    assert store.find("cache shard 3")[0] == 4


def test_factors_add_up_to_the_relevance(lessons):
    match = lessons.search("Requests timeouts")[0]
    assert match.words == ("requests", "timeouts")
    assert sum(match.factors.values()) == pytest.approx(match.relevance, abs=1e-5)


def test_a_text_scores_the_same_in_a_tiny_store_and_in_a_larger_one(tmp_path, lessons, model):
    tiny = Store(tmp_path, model, [TIMEOUT])
    with tiny.db.read() as first, lessons.db.read() as second:
        sources = [Source(tiny.index, first, true(), False), Source(lessons.index, second, true(), False)]
        one, other = search("python requests timeout", model, sources, 2)
    assert {one.source, other.source} == {0, 1}
    assert one.relevance == pytest.approx(other.relevance, abs=1e-5)


def test_a_document_that_waits_for_its_vector_can_come_first(tmp_path, model):
    store = Store(tmp_path, model, LESSONS)
    [doc] = store.add(["The staging server needs the VPN"], embed=False)
    best = store.search("staging server")[0]
    assert (best.doc, best.cosine, best.confident) == (doc, None, True)


def test_copies_of_a_lesson_do_not_sink_it(tmp_path, lessons, model):
    copied = Store(tmp_path, model, [TIMEOUT] * 5 + LESSONS[1:])
    once, many = (store.search("HTTP request hangs")[0].factors["meaning"] for store in (lessons, copied))
    assert many == pytest.approx(once, rel=0.01)


def test_cosines_are_not_trusted_in_a_script_that_the_model_cannot_read(tmp_path, model):
    store = Store(tmp_path, model, ["部署前先备份数据库", "Не храните секреты в репозитории"])
    assert store.search("今天天气很好") == store.search("хорошая погода") == []
    assert store.search("备份")[0].vector is None


def test_related_neighbours_are_context_only_in_a_sequential_store(tmp_path, model):
    texts = [
        "Which port does the staging database listen on?",
        "The database listens on 6432, behind the pooler",
        "Bananas ripen faster on a staging shelf",
    ]
    store = Store(tmp_path, model, texts)

    def factors(**options):
        return {match.doc: set(match.factors) for match in store.search("staging database port", **options)}

    context = {"words nearby", "answer"}
    assert context <= factors()[2]
    assert not context & factors()[3]
    assert not context & factors(sequential=False)[2]
    assert not context & factors(where=documents.c.doc != 1)[2]


def test_a_word_is_implied_by_likeness_to_the_documents_that_have_it(tmp_path, model):
    texts = [
        "Postgres locks the table while it builds an index",
        "Postgres needs a vacuum after a large delete from a table",
        "Building an index locks the SQL table, so builds fail",
        "Icon builds fail when the artwork has no alpha channel",
    ]
    texts += [f"The {job} fails now and then" for job in ("login", "upload", "linter", "printer", "release")]
    matches = Store(tmp_path, model, texts).search("postgres fails", sequential=False)
    implied = {match.doc: match.factors.get("implied word", 0) for match in matches}
    assert implied[3] > implied[4]


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("embedder", ["model", "no_model"])
def test_a_small_store_speaks_only_for_a_query_with_a_subject(tmp_path, request, embedder, size):
    texts = ["Run the failing tests again with pytest --lf", *LESSONS][:size]
    store = Store(tmp_path, request.getfixturevalue(embedder), texts)

    def shown(query):
        return [match.doc for match in store.search(query) if match.confident]

    assert shown("pytest fails") == shown("pytest") == [1]
    assert shown("run the tests again") == shown("fix the failing test") == shown("run the dev server") == []


def test_a_store_with_no_documents_has_no_matches(tmp_path, model):
    assert Store(tmp_path, model).search("anything") == []
