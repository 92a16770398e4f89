import dataclasses
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_engine.embedding import DIMENSIONS
from hippo_node.sharing.transfer.features import Surroundings, read
from hippo_node.sharing.transfer.score import SHARE_THRESHOLD, Evidence, transfer_score
from hippo_node.sharing.transfer.wording import fitted
from hippo_proto.limits import MAX_TEXT_BYTES

PATHS = ["pyproject.toml", "app/freight_planner.py", *(f"app/views/page{number}.py" for number in range(30))]
PROJECT = Surroundings.of("harbourly", PATHS, ["paramiko", "@scope/left-pad"])

LESSON = "Python's zip() silently stops at the shortest iterable, so pass strict=True when the lengths must match."
LESSONS = [
    LESSON,
    "Python's requests library has no default timeout, so a stalled server hangs the call. Always pass timeout=.",
    "Docker caches a RUN apt-get update layer, so a later install uses stale indexes. Put both in the same RUN.",
    "In JavaScript, typeof null is 'object', so check for null before reading properties.",
    "Postgres aborts the whole transaction after any error, and later statements fail until you roll back.",
    "git clean -fd skips ignored files unless you also pass -x.",
]
FACT = "The metrics exporter listens on port 9102"
FACTS = [
    FACT,
    "The dev server uses port 8080",
    "Planning note number 8",
    "We settled on MySQL for the reporting service",
    "The release was delayed because the translations were late",
    "FreightPlanner in app/freight_planner.py must be warmed up before the morning batch.",
    "can you rename that function and run the tests again?",
    "fix(views): show the carrier name on the tracking page",
]
FOREIGN = [
    "Die Bibliothek setzt standardmäßig keine Zeitbegrenzung, deshalb blockiert der Aufruf für immer.",
    "La biblioteca no tiene tiempo de espera por defecto, así que la llamada se bloquea para siempre.",
    "Python 的 requests 库默认没有超时，所以调用会一直阻塞。",
    "Библиотека requests по умолчанию не задаёт timeout, поэтому вызов зависает.",
]


def scored(text, project=PROJECT, **evidence):
    return transfer_score(text, None, project, Evidence(**evidence))


@pytest.mark.parametrize("project", [PROJECT, Surroundings()], ids=["project", "user-wide"])
@pytest.mark.parametrize("embedder", ["model", "no_model"])
def test_lessons_pass_and_facts_stay_even_when_marked_as_errors(request, embedder, project):
    embed = request.getfixturevalue(embedder).embed
    scores = {text: transfer_score(text, embed(text), project, Evidence(error=True)).score for text in LESSONS + FACTS}
    assert [text for text, score in scores.items() if score >= SHARE_THRESHOLD] == LESSONS


def test_the_vector_moves_the_score(model):
    like_a_lesson, like_a_fact = (
        transfer_score(LESSON, model.embed(text), PROJECT, Evidence()).score for text in (LESSON, FACT)
    )
    assert like_a_lesson > like_a_fact


@pytest.mark.parametrize(
    ("subject", "reason"),
    [
        ("app/freight_planner.py", "it names app/freight_planner.py, a file of this project"),
        ("FreightPlanner", "it names FreightPlanner, a module of this project"),
        ("Harbourly", "it names this project, Harbourly"),
    ],
)
def test_a_name_counts_against_a_text_only_in_the_project_that_owns_it(subject, reason):
    text = f"{subject} drops the last row of an empty batch."
    at_home = scored(text)
    elsewhere = scored(text, Surroundings.of("other", [f"lib/part{number}.go" for number in range(30)], []))
    assert at_home.score < elsewhere.score
    assert reason in at_home.doubts
    assert reason not in elsewhere.doubts


@pytest.mark.parametrize("package", ["paramiko", "left-pad"])
def test_naming_a_dependency_counts_for_a_text(package):
    text = f"{package} silently ignores the timeout unless it is a float."
    without = dataclasses.replace(PROJECT, dependencies=frozenset())
    assert scored(text).score > scored(text, without).score
    assert any(reason.startswith(f"it is about {package}, which") for reason in scored(text).reasons)


@pytest.mark.parametrize("text", LESSONS + FACTS)
def test_reasons_are_few_and_quote_only_words_of_the_text(text):
    reasons = scored(text).reasons
    assert 1 <= len(reasons) <= 4
    assert all(word in text.lower() for word in re.findall(r'"([^"]+)"', " ".join(reasons)))


def test_a_tool_is_named_without_its_possessive():
    assert "it is about Python, which many projects use" in scored(LESSON).reasons


def test_the_fitted_examples_hold_none_of_the_texts_tested_here():
    written = Path(__file__).parents[2] / "fit/examples/transfer_written.jsonl"
    examples = {json.loads(line)["text"].rstrip(".") for line in written.read_text("utf-8").splitlines()}
    assert examples.isdisjoint(text.rstrip(".") for text in LESSONS + FACTS)


def test_the_writer_outranks_the_wording():
    universal = scored(FACT, declared="universal")
    assert (universal.reasons, universal.strong) == (("the writer marked it universal",), True)
    local = scored(LESSON, declared="local", error=True, found_elsewhere=9, helped=9)
    assert (local.score, local.doubts, local.strong) == (0, ("the writer marked it local",), False)


def test_harm_outranks_the_writer_until_help_outweighs_it():
    harmful = scored(LESSON, declared="universal", found_elsewhere=3, helped=1, harmed=1)
    assert harmful.score < SHARE_THRESHOLD
    assert not harmful.strong
    assert harmful.doubts[0] == "it has misled once"
    assert scored(LESSON, declared="universal", helped=2, harmed=1).strong


@pytest.mark.parametrize(("evidence", "is_strong"), [({"found_elsewhere": 1}, True), ({"helped": 100}, False)])
def test_another_project_makes_a_good_lesson_strong_and_outcomes_only_raise_its_score(evidence, is_strong):
    assert not scored(LESSON, error=True).strong
    assert scored(LESSON, **evidence).strong == is_strong
    assert scored(LESSON, **evidence).score > scored(LESSON).score


def test_trivia_stays_home_though_it_helps_and_another_project_says_the_same():
    trivia = scored(FACT, found_elsewhere=1, helped=100)
    assert trivia.score < SHARE_THRESHOLD
    assert not trivia.strong


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_stay_home_unless_the_writer_says_otherwise(text):
    cautious = scored(text, error=True)
    assert cautious.score < SHARE_THRESHOLD
    assert "not in English" in cautious.doubts[0]
    assert scored(text, declared="universal").score >= SHARE_THRESHOLD


def test_repeating_a_text_does_not_inflate_its_score():
    assert scored(f"{LESSON} " * 30).score == pytest.approx(scored(f"{LESSON} " * 2).score)


@pytest.mark.parametrize("unit", ["a", "@", "a.", "a/", "aB", "A_", "1.", "-", "界", "\0"])
def test_the_largest_memory_of_any_shape_is_scored_with_short_reasons(unit):
    result = scored(unit * MAX_TEXT_BYTES)
    assert result.score < SHARE_THRESHOLD
    assert all(len(reason) < 200 for reason in result.reasons + result.doubts)


counts = st.integers(0, 10**6)


@given(st.text(), st.builds(Evidence, found_elsewhere=counts, helped=counts, harmed=counts))
def test_good_evidence_never_lowers_the_score_and_harm_never_raises_it(text, evidence):
    def score(**changes):
        return transfer_score(text, None, PROJECT, dataclasses.replace(evidence, **changes)).score

    assert 0 <= score(harmed=evidence.harmed + 1) <= score() <= score(helped=evidence.helped + 1) <= 1
    assert score() <= score(found_elsewhere=evidence.found_elsewhere + 1)


def test_the_shipped_weights_match_the_features_that_are_read():
    model = fitted()
    signs = {sign for text in LESSONS + FACTS for sign in read(text, PROJECT, model.vocabulary).signs}
    for weights in (model.with_vector, model.without_vector):
        assert signs <= weights.signs.keys()
        assert len(weights.terms) == len(model.terms)
    assert len(model.with_vector.vector) == DIMENSIONS
