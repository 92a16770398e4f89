"""The dashboard's guards over HTTP, and its page in a real Chromium."""

import http.client
import json
import os
import shutil
import threading
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from hippo_cli.dashboard.calls import Calls
from hippo_cli.dashboard.server import Dashboard
from hippo_engine.local.places import path_key
from tests.node.test_sleep import CONFLICT
from tests.projects import LESSON, PYTHON

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = '<img src=x onerror="document.title=1"><b>Escape</b> the tooltip'

expect.set_options(timeout=30_000)


@pytest.fixture
def project(make_project):
    return make_project("billing", PYTHON | {"zorbledger.py": "class ZorbLedger: ...\n"})


@pytest.fixture
def dashboard(project, monkeypatch):
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    with closing(Calls(project.node.store.project, project.home)) as calls, Dashboard(0, calls) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("chromium"))}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE, env=env)
        yield browser
        browser.close()


@pytest.fixture
def page(dashboard, browser):
    with closing(browser.new_page()) as page:
        errors = []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.startswith(dashboard.url) or errors.append(request.url))
        yield page
    assert errors == []


def status(dashboard, path, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", dashboard.server_port)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse().status


def test_only_its_own_page_with_its_token_is_answered(project, dashboard):
    own, forget = f"/{dashboard.token}", json.dumps({"id": project.remember(LESSON)})
    calls = f"{own}/call/{path_key(project.folder)}"
    assert status(dashboard, f"{own}/") == status(dashboard, f"{calls}/Status", "{}") == 200
    assert [status(dashboard, path) for path in ("/", "/projects", f"{own}x/", "/%C3%A9/")] == [401] * 4
    assert status(dashboard, calls.removeprefix(own) + "/Forget", forget) == 401
    assert status(dashboard, f"{own}/", Host="rebound.example") == 403
    assert status(dashboard, f"{calls}/Forget", forget, Origin="http://other.example") == 403
    assert status(dashboard, f"{own}/../server.py") == 404
    assert [status(dashboard, f"{calls}/{name}", "{") for name in ("Import", "Status")] == [400, 400]
    assert status(dashboard, f"{calls}/Status", "", **{"Content-Length": str(2**23)}) == 413
    assert project.active()


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(project, dashboard, monkeypatch):
    monkeypatch.setattr("hippo_cli.commands.dashboard.USUAL_PORT", dashboard.server_port)
    monkeypatch.setattr("hippo_cli.commands.dashboard.Dashboard.serve_forever", lambda server: None)
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    assert "is in use" in project.hippo("dashboard", "--port", dashboard.server_port, code=1).stderr
    assert urlsplit(project.hippo("dashboard").stdout).port not in (None, dashboard.server_port)


def test_a_memory_is_found_explained_pinned_edited_and_forgotten_and_stays_text(project, dashboard, page):
    page.goto(dashboard.url)
    expect(page.get_by_text("No memories yet")).to_be_visible()
    project.remember(LESSON)
    id = project.remember(MARKUP, tags=["<i>ui</i>"])
    page.keyboard.press("/")
    page.keyboard.type("tooltip")
    expect(page.locator(".row mark")).to_have_text("tooltip")
    pane = page.locator("aside")
    expect(pane.locator(".content")).to_have_text(MARKUP)
    expect(pane).to_contain_text("relevance")
    expect(pane.locator("svg.curve")).to_be_visible()
    assert page.locator("main b, main i, main img").count() == project.get(id).retrieval_count == 0
    pane.get_by_role("button", name="Pin").click()
    expect(pane).to_contain_text("It never fades")
    pane.get_by_role("button", name="Edit").click()
    page.locator("dialog textarea").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dialog")).to_contain_text("empty")
    page.locator("dialog textarea").fill("Quote the tooltip")
    page.get_by_role("button", name="Save").click()
    expect(pane.locator(".content")).to_have_text("Quote the tooltip")
    page.get_by_label("Search").fill("")
    expect(page.locator(".row .score")).to_have_count(0)
    page.get_by_role("button", name="Superseded").click()
    expect(pane.locator(".content")).to_have_text(MARKUP)
    pane.get_by_role("link", name="Quote the tooltip").click()
    expect(pane.locator(".content")).to_have_text("Quote the tooltip")
    pane.get_by_role("button", name="Forget").click()
    page.locator("dialog").get_by_role("button", name="Forget").click()
    expect(page.locator("#toast")).to_contain_text("Forgotten")
    assert [memory.content for memory in project.List().memories] == [LESSON]


def test_your_own_notes_are_browsed_by_key_and_a_dead_link_spoils_nothing(project, dashboard, page):
    project.remember("Answer briefly", user_wide=True, pinned=True)
    project.remember("A Makefile needs tabs", user_wide=True)
    page.goto(f"{dashboard.url}#memories/mem_000000000000")
    pane = page.locator("aside")
    expect(pane).to_contain_text("No memory has")
    page.get_by_label("Project").select_option(label="Your own notes")
    expect(pane).to_contain_text("needs tabs")
    page.keyboard.press("j")
    expect(pane).to_contain_text("Answer briefly")
    page.get_by_role("button", name="Rules").click()
    expect(page.locator(".row .text")).to_have_text(["Answer briefly"])


def test_review_marks_the_offending_words_of_a_lesson_that_has_no_generalised_wording(project, dashboard, page):
    project.remember("Always retry webhooks, because our link to Northwind costs $1,200.", declared="universal")
    project.sleep()
    page.goto(f"{dashboard.url}#review")
    expect(page.locator("article mark")).to_have_text(["our", "Northwind", "$1,200"])


def test_review_is_worked_through_by_keyboard_and_the_mesh_and_value_show_what_happened(
    project, make_project, dashboard, page
):
    project.remember("Always flush ZorbLedger before exit, or buffered writes are lost.", declared="universal")
    _, kept = map(project.remember, CONFLICT)
    project.Capture(text="Never run git push --force on main.")
    project.sleep()
    make_project("crawler", PYTHON).publish("pip's externally-managed-environment error means: create a virtualenv.")
    failure = {"command": "pip install lxml", "output": "error: externally-managed-environment", "exit_code": 1}
    assert project.after_command(**failure)
    page.goto(f"{dashboard.url}#review")
    expect(page.locator("article mark")).to_have_count(3)  # the private name, and what the two sides differ in
    page.locator("body").dispatch_event("keydown", {"key": "a", "repeat": True})  # held down, so it shares nothing
    for cards, keys in ((3, "j2"), (2, "d"), (1, "u"), (2, "jd"), (1, "g")):
        expect(page.locator("article")).to_have_count(cards)
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert project.Inspect(id=kept).memory.state == "active"
    assert not project.ListRules().rules
    page.get_by_role("link", name="Mesh").click()
    expect(page.locator("svg.map")).to_contain_text("crawler")
    expect(page.locator(".entries")).to_contain_text("buffered writes are lost")
    expect(page.locator(".entries")).not_to_contain_text("ZorbLedger")
    page.get_by_role("button", name="Retract").click()
    page.locator("dialog").get_by_role("button", name="Retract").click()
    expect(page.locator(".entries")).to_contain_text("retracted")
    page.get_by_role("link", name="Value").click()
    expect(page.locator(".figure").first).to_contain_text("1fix delivered")
    page.get_by_label("Project").select_option(label="crawler")
    expect(page.get_by_text("No fix has been delivered yet")).to_be_visible()
