"""The gate fails closed: it holds what is particular, with no project's names to help."""

import time
from itertools import chain
from pathlib import Path

import pytest

from hippo_node.sharing.gate.clauses import particular_clauses
from hippo_node.sharing.gate.examine import examine
from hippo_node.sharing.gate.generalise import generalise
from hippo_node.sharing.gate.own_affairs import own_affairs
from hippo_node.sharing.gate.unknown_words import unknown_words
from tests.node.test_gate import draft, in_each_field

EXAMPLES = Path(__file__).parents[2] / "fit/examples"


def marked(text):
    return [finding.text for finding in examine(draft(text), []).findings]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Always verify the JWT algorithm, because our production login still accepts alg none.", "our"),
        ("Always retry webhooks with backoff, because Northwind times out.", "Northwind"),
        ("Always rebase first, because Mark pushes without pulling.", "Mark"),
        ("Set a statement timeout, or a slow query locks up pgmaster-fra1.", "pgmaster-fra1"),
        ("Mei-Ling prefers squash merges, so keep commits tidy.", "Mei-Ling"),
        ("Raise the keepalive timeout on edge-lb-2.fra first.", "edge-lb-2.fra"),
        ("Drain connections on kraken before a restart.", "kraken"),
        ("Test restores: an empty backup costs $750,000.", "$750,000"),
        ("Rotate signing keys before 2027-03-01.", "2027-03-01"),
        ("Всегда задавайте тайм-аут.", "Всегда"),
        ("总是设置超时。", "总是设置超时"),
        ("Gebruik altijd een timeout.", "altijd"),
    ],
)
def test_a_particular_is_held_in_any_field_and_marked(text, word):
    assert word in marked(text)
    assert {examine(lesson, []).outcome for lesson in in_each_field(text)} == {"held"}


@pytest.mark.parametrize(
    "text",
    [
        "Stripe retries a webhook for three days.",
        "S3 buckets in us-east-1 reject a LocationConstraint.",
        "Quote $1 in a shell script, or a path with spaces is split.",
        "Index customer_id, because PostgreSQL does not index foreign keys by itself.",
        "Set Content-Type and Cache-Control on each response.",
        "Mark slow tests with a marker, so that they can be skipped.",
    ],
)
def test_a_general_lesson_that_looks_particular_passes(text):
    assert marked(text) == []


@pytest.mark.parametrize(
    ("advice", "fact"),
    [
        ("Always review migrations, ", "because a bad one dropped the index"),
        ("Always check ownership, ", "because the export endpoint is open to anyone"),
        ("Use prepared statements. ", "The booking search builds its query by hand"),
    ],
)
def test_a_fact_about_one_system_is_marked_though_it_names_nothing(advice, fact):
    assert marked(advice + fact) == [fact]
    assert marked(advice.rstrip(", ")) == []


def test_no_wording_is_offered_where_the_sentence_itself_tells_too_much():
    lesson = draft("Always verify the token first, because db1.corp.internal accepts any of them.")
    assert generalise(lesson, examine(lesson, [])) is None


def test_findings_beyond_those_listed_are_counted():
    reasons = examine(draft(" ".join(f"zorbq{letter}" for letter in "abcdefghijkl")), []).reasons
    assert reasons[-1] == "It has 2 more such findings, so read all of it."


@pytest.mark.parametrize(("label", "least", "most"), [("confidential", 0, 0.05), ("general", 0.8, 1)])
def test_the_share_of_the_tuning_examples_that_leaves(label, least, most):
    lines = (EXAMPLES / f"gate_tuning_{label}.txt").read_text("utf-8").splitlines()
    leaves = [not marked(line) for line in lines if not line.startswith("#")]
    assert least <= sum(leaves) / len(leaves) <= most


@pytest.mark.parametrize("unit", ["a", "a-", "a.", "1,", "the ", "because ", " ", "`", "Aa", "a, ", "prod-"])
def test_the_longest_lesson_is_examined_quickly_whatever_it_repeats(unit):
    marked("Load the word lists.")
    started = time.process_time()
    text = unit * (4096 // len(unit))
    list(chain(own_affairs(text), unknown_words(text, []), particular_clauses(text)))
    assert time.process_time() - started < 1


def test_a_review_marks_the_offending_words(make_project):
    project = make_project("app")
    project.remember("Always retry webhooks, because our link to Northwind times out.", declared="universal")
    project.sleep()
    assert "because «our» link to «Northwind» times out" in project.hippo("review", "--list").stdout
