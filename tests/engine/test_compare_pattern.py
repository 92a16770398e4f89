import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippo_engine.compare import word_pattern


def test_one_varying_slot_becomes_a_list():
    episodes = [f"The {suite} tests failed because the broker was not up." for suite in ("cart", "sign-up", "mail")]
    assert word_pattern(episodes) == "The cart, sign-up and mail tests failed because the broker was not up."


def test_slots_that_vary_together_keep_which_value_goes_with_which():
    cases = [("api", "Monday"), ("web", "Tuesday"), ("api", "Friday")]
    assert word_pattern([f"Deploy of {app} failed on {day} because the disk was full." for app, day in cases]) == (
        "Deploy of api failed on Monday because the disk was full. Likewise: web, on Tuesday; api, on Friday."
    )


def test_free_wording_leads_with_the_most_central_episode_and_adds_only_what_is_new():
    episodes = [
        "The cart suite timed out in CI since the browser was slow. It passed on a retry.",
        "The search tests timed out in CI because the browser was slow.",
        "The profile tests timed out in CI because the browser was slow.",
    ]
    assert word_pattern(episodes) == (
        "The search tests timed out in CI because the browser was slow. Likewise: "
        "the cart suite timed out in CI; it passed on a retry; the profile tests timed out in CI."
    )


def test_an_opening_that_the_episodes_share_is_said_once():
    tasks = ("exporting the 2 GB report", "importing a 900 MB table", "resizing a very large scan")
    assert word_pattern([f"The worker ran out of memory while {task}" for task in tasks]) == (
        "The worker ran out of memory while exporting the 2 GB report. "
        "Likewise: while importing a 900 MB table; while resizing a very large scan."
    )


@pytest.mark.parametrize(
    "episodes",
    [
        ["The cart tests failed in CI", "The mail tests failed in CI"],
        ["The cart tests failed in CI", "The mail tests failed in CI", "The search tests did not fail in CI"],
        [f"The proxy uses port {port}" for port in (7000, 7100, 7200)],
        ["The cart tests failed in CI", "The mail tests failed in CI", "Lunch was late"],
        [f"Тесты {suite} упали ночью" for suite in ("корзины", "почты", "поиска")],
        [f"The {suite} tests failed. " + "Then more. " * 100 for suite in ("cart", "mail", "search")],
    ],
    ids=["too few", "negated", "conflicting", "unrelated", "foreign", "too long"],
)
def test_there_is_no_pattern_without_an_honest_one(episodes):
    assert word_pattern(episodes) is None


episode = st.builds(
    "{} job crashed {} because the queue was {}{}".format,
    st.sampled_from(["The mail", "The image resize", "Our v2.1", "The sync-all"]),
    st.sampled_from(["at night", "on host 7", "on host 71", "with --fast", "in src/run.py, twice"]),
    st.sampled_from(["full", "full of 40 items", "not drained", "never emptied"]),
    st.sampled_from(["", ".", ". A restart helped.", "; no alert fired", ", so we paged ops."]),
)


@settings(max_examples=100)
@given(st.lists(episode, min_size=3, max_size=12))
def test_a_pattern_loses_no_content_word_number_or_negation(episodes):
    def words(text):
        return set(re.findall(r"[\w/-]+(?:\.\w+)*", text.lower())) - {"the", "our", "a"}

    pattern = word_pattern(episodes)
    if len({" not " in text or " never " in text for text in episodes}) == 1:
        assert pattern is not None
    if pattern is not None:
        assert words(" ".join(episodes)) <= words(pattern)
