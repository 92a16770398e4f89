"""Finding any one of 3,000 memories. They have no vectors, which keeps this quick."""

import random
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from hippo_node.model import new_memory
from hippo_proto.errors import InvalidInputError
from tests.projects import PYTHON

WORDS = [
    "cache",
    "queue",
    "index",
    "token",
    "schema",
    "deploy",
    "worker",
    "socket",
    "parser",
    "build",
    "lock",
    "retry",
    "image",
    "route",
    "backup",
    "log",
]


@pytest.fixture
def project(make_project, no_model, monkeypatch):
    """Note N is N hours old, and they were stored in no order. Ten are tagged `rare`, and match `deploy` poorly."""
    monkeypatch.setattr("hippo_node.server.service.shared_model", lambda: no_model)
    project, dice = make_project("billing", PYTHON, model=no_model), random.Random(1)
    with project.node.store.write(now := project.now) as tx:
        for n in dice.sample(range(3000), 3000):
            is_rare = n % 300 == 7
            words = ["deploy", *["padding"] * 150] if is_rare else dice.sample(WORDS, dice.randint(3, 7))
            text, created = f"Note {n}: {' '.join(words)}", now - timedelta(hours=n)
            tx.memories.insert(new_memory(text, created, written_by="person", tags=("rare",) * is_rare))
    return project


def shown(page):
    return page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.id)")


def test_pages_sorting_tags_and_searches_reach_them_all_and_survive_reload_and_back(project, dashboard, page):
    page.goto(dashboard.url)
    rows, pager = page.locator(".row"), page.locator(".pager").first
    expect(pager).to_contain_text("50 of 3,000")
    expect(rows.first).to_contain_text("Note 0:")
    pager.get_by_role("button", name="Last").click()
    expect(rows.last).to_contain_text("Note 2999:")
    page.get_by_label("Order").select_option("oldest")
    expect(rows.first).to_contain_text("Note 2999:")

    page.get_by_label("Search").fill("deploy worker")
    page.keyboard.press("Enter")
    expect(rows.first).to_be_focused()
    first = shown(page)
    assert first[:10] == project.recalled("deploy worker")
    page.keyboard.press("]")
    expect(pager).to_contain_text("100 of 200")
    assert not set(first) & set(shown(page))
    page.go_back()
    expect(pager).to_contain_text("50 of 200")
    assert shown(page) == first

    page.get_by_label("Tag").fill("#Rare")
    expect(pager).to_contain_text("10 of 10")
    page.get_by_role("button", name="All", exact=True).click()
    page.reload()
    expect(pager).to_contain_text("10 of 10")
    expect(page.get_by_label("Search")).to_have_value("deploy worker")
    expect(page.get_by_role("button", pressed=True)).to_have_text("All")
    for wrong in ({"shelf": "top"}, {"sort": "best"}, {"kind": "odd"}, {"page": -1}):
        with pytest.raises(InvalidInputError):
            project.Browse(**wrong)


def test_keys_act_on_the_focused_row_during_a_call_on_a_narrow_page(project, dashboard, page, in_flight):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(dashboard.url)
    rows = page.locator(".row")
    expect(rows).to_have_count(50)
    ids = shown(page)
    with in_flight("Inspect"):
        page.keyboard.type("j" * 12 + "pjj")
    expect(rows.nth(11)).to_contain_text("rule")
    expect(rows.nth(13)).to_be_focused()
    expect(page.locator(".row:focus + aside")).to_contain_text("Note 13:")
    expect(rows.nth(13)).to_be_in_viewport(ratio=1)
    assert [rule.id for rule in project.ListRules().rules] == [ids[11]]
    page.keyboard.press("e")
    page.get_by_label("Text").press("Escape")
    expect(rows.nth(13)).to_be_focused()
    page.keyboard.press("f")
    page.locator("dialog").get_by_role("button", name="Forget").press("Enter")
    expect(page.locator(".row:focus")).to_contain_text("Note 14:")
    expect(page.locator(".pager").first).to_contain_text("of 2,999")


def test_all_that_has_left_can_be_paged_through(project, dashboard, page):
    with project.node.store.write(project.now) as tx:
        tx.share_log.add("personal", tx.memories.find(limit=130))
    page.goto(f"{dashboard.url}#mesh")
    page.get_by_role("button", name="Last").click()
    expect(page.locator(".pager")).to_contain_text("130 of 130")
    expect(page.locator(".entries li")).to_have_count(10)
