"""Which card a key or a click decides, however slow the node is."""

import pytest
from playwright.sync_api import expect

from tests.node.test_sleep import CONFLICT
from tests.node.test_undo import flag, standing, waiting

HELD = [
    "Always flush ZorbLedger before exit, or buffered writes are lost.",
    "Never open ZorbLedger from two threads, since its cursor is shared.",
    "Give ZorbLedger amounts in cents, because floats drift when summed.",
]


@pytest.fixture
def ids(project, dashboard, page):
    ids = [project.remember(text, declared="universal") for text in HELD]
    project.sleep()
    page.goto(f"{dashboard.url}#review")
    expect(page.locator("article").first).to_be_focused()
    return ids


@pytest.mark.parametrize("slow", ["Review", "ListReview"])
def test_keys_pressed_during_a_call_act_on_the_card_that_had_the_focus(project, page, ids, in_flight, slow):
    with in_flight(slow):
        page.keyboard.type("rja")
    expect(page.locator("#toast")).to_contain_text("Shared at the next sync: Never open ZorbLedger")
    assert (waiting(project), standing(project)) == ([ids[2]], [("personal", HELD[1])])
    with in_flight("Undo"):
        page.keyboard.type("uu")
    expect(page.locator("#toast")).to_contain_text("Undone (kept home): Always flush")
    assert (waiting(project), standing(project)) == (ids, [])
    expect(page.locator("#waiting")).to_have_text("3")


def test_a_slow_double_click_or_a_second_press_decides_one_card(project, page, ids):
    box = page.get_by_role("button", name="Share as it is").first.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 10)
        expect(page.locator("#waiting")).to_have_text("2")
    page.locator("article").first.press("a")
    expect(page.locator("#toast")).to_contain_text("Already decided")
    assert waiting(project) == ids[1:]


def test_a_key_follows_tab_and_decides_nothing_that_is_out_of_sight(project, page, ids):
    page.set_viewport_size({"width": 390, "height": 400})
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("out of sight")
    expect(page.locator("article").first).to_be_in_viewport()
    page.set_viewport_size({"width": 1200, "height": 900})
    for _ in range(page.locator("article").first.get_by_role("button").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("r")
    expect(page.locator("#toast")).to_contain_text("Kept home: Never open")
    assert (waiting(project), standing(project)) == ([ids[0], ids[2]], [])


def test_a_card_that_was_decided_in_the_terminal_is_not_sent(project, page, ids):
    project.hippo("review", "reject", ids[0])
    page.keyboard.press("a")
    expect(page.locator("#warning")).to_contain_text("already decided")
    expect(page.locator(".outcome").first).to_have_text("Already decided")
    assert not standing(project)


def test_an_undone_conflict_is_the_card_that_the_next_key_settles(project, dashboard, page, in_flight):
    rule, other = project.remember(CONFLICT[0], pinned=True), project.remember(CONFLICT[1])
    _, later = flag(project, (rule, other), tuple(map(project.remember, ("Indent with tabs", "Indent with spaces"))))
    page.goto(f"{dashboard.url}#review")
    expect(page.get_by_role("button", name="Keep the second, and drop the rule")).to_be_visible()
    with in_flight("Resolve"):
        page.keyboard.type("2u1")
    expect(page.locator("#toast")).to_contain_text("Kept the first")
    assert [each.id for each in project.ListConflicts().conflicts] == [later]
    assert [project.get(id).state for id in (rule, other)] == ["active", "superseded"]


def test_every_captured_rule_can_be_reached(project, dashboard, page):
    project.load(*({"content": f"Never touch module {n}", "pinned": True, "source": "capture"} for n in range(25)))
    page.goto(f"{dashboard.url}#review")
    page.get_by_role("button", name="Show 5 more of 5").click()
    expect(page.locator("article")).to_have_count(25)
    expect(page.locator("article").nth(20)).to_be_focused()


def test_decisions_can_be_undone_after_a_reload(project, page, ids):
    flag(project, tuple(map(project.remember, CONFLICT)))
    project.Resolve(conflict=project.ListConflicts().conflicts[0].id)
    page.keyboard.press("r")
    expect(page.locator("#toast")).to_contain_text("Kept home")
    page.reload()
    expect(page.locator("article").first).to_be_focused()
    page.keyboard.press("u")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Undone (kept home)")
    page.locator("li", has_text="settled").get_by_role("button", name="Undo").dblclick()
    expect(page.locator("#toast")).to_contain_text("Undone (settled)")
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(4)
    assert waiting(project) == ids
