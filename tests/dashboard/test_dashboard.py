"""The dashboard's guards over HTTP, and its page in a real Chromium."""

import http.client
import json
import os
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hippo_client import launcher
from hippo_engine.local.address import address_of
from hippo_engine.local.places import path_key
from hippo_node.server.service import Service
from hippo_peer.circles import members
from hippo_proto.errors import NotFoundError
from tests.agents import Agent
from tests.node.test_sleep import CONFLICT
from tests.node.test_undo import carry, team_up
from tests.projects import LESSON, PYTHON

MARKUP = '<img src=x onerror="document.title=1"><b>Escape</b> the tooltip'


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
    pane.get_by_role("button", name="Pin", exact=True).click()
    expect(pane).to_contain_text("It never fades")
    pane.get_by_role("button", name="Edit").click()
    page.get_by_label("Text").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dialog")).to_contain_text("empty")
    page.get_by_label("Text").fill("Quote the tooltip")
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
    page.keyboard.type("gj2jdud")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    expect(page.locator("#toast")).to_contain_text("Dropped: Never run git push")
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
    expect(page.get_by_text("1 fix delivered")).to_be_visible()
    page.get_by_label("Project").select_option(label="crawler")
    expect(page.get_by_text("No fix has been delivered yet")).to_be_visible()


@pytest.mark.parametrize("in_process", ["1", ""], ids=["in process", "with a node"])
def test_a_project_that_has_moved_is_not_made_again_nor_mistaken_for_another(
    project, dashboard, page, monkeypatch, tmp_path, in_process
):
    monkeypatch.setenv("HIPPO_IN_PROCESS", in_process)
    project.remember(LESSON)
    project.remember("Answer briefly", user_wide=True)
    address = address_of(project.node.store.project, project.home)
    try:
        page.goto(dashboard.url)
        expect(page.locator("aside")).to_contain_text("sluggish")
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        project.folder.rename(tmp_path / "elsewhere")
        page.get_by_role("link", name="Value").click()
        expect(page.locator("main")).to_contain_text("moved or deleted")
        page.reload()
        expect(page.locator("main")).to_contain_text("not on this machine")
    finally:
        launcher.stop(address)
    with pytest.raises(NotFoundError, match="moved or deleted"):
        Service(project.node.store.project, project.home)
    assert not project.folder.exists()


def test_forgetting_quotes_the_text_and_says_how_far_it_reaches(project, dashboard, page):
    page.goto(f"{dashboard.url}#memories/{project.remember('Answer briefly', user_wide=True)}")
    expect(page.locator("aside")).to_contain_text("All your projects")
    page.keyboard.press("f")
    expect(page.locator("dialog blockquote")).to_have_text("Answer briefly")
    expect(page.locator("dialog")).to_contain_text("for all your projects")


def test_emoji_and_persian_keep_their_joiners_and_hidden_characters_are_spelled_out(project, dashboard, page):
    whole = "👩\u200d💻 \u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
    project.remember(f"{whole} pass\u200dword")
    page.goto(f"{dashboard.url}#memories/%")
    expect(page.locator("aside")).to_contain_text("No memory has the id '%'")
    expect(page.locator(".row .text")).to_have_text(f"{whole} pass\\u{{200d}}word")


def test_the_mesh_tells_machines_of_one_name_apart_and_a_revoked_one_from_a_member(
    project, make_project, dashboard, page
):
    teammate, gone = (make_project("crawler", PYTHON, home=home) for home in ("desktop", "stolen"))
    team_up(project, teammate, gone)
    teammate.publish()
    carry(teammate, project)
    key = gone.node.library.get().machine.key.public.hex()
    members.revoke(project.node.library.get().machine, key, "acme", keep_lessons=True)
    page.goto(f"{dashboard.url}#mesh")
    expect(page.locator("svg.map g", has_text="revoked")).to_contain_text(key[:8])
    expect(page.locator("svg.map g", has_text="through others")).to_have_count(1)
    expect(page.locator("svg.map path")).to_have_count(3)  # the project's two circles, and the one member's
    expect(page.locator("tr", has_text="through others")).to_contain_text("when their latest lesson arrived")


def test_a_preview_is_what_the_hook_says_and_leaves_no_mark(project, dashboard, page):
    project.remember("Install with pnpm here", before=["npm install"])
    project.remember("The ledger is append-only", paths=["zorbledger.py"])
    project.load({"content": "The stripe webhook must verify its signature", "source": "git-learn"})
    project.Embed()
    before = project.List(), project.Audit(), sorted(project.store.glob("marks/*"))
    project.day = 1
    page.goto(f"{dashboard.url}#preview")
    said = {}
    for at, text, words in (
        ("prompt", "verify the stripe webhook signature", "must verify"),
        ("command", "cd . && npm install left-pad", "the call is stopped once"),
        ("file", "zorbledger.py", "Lessons for this file"),
    ):
        page.get_by_label("At", exact=True).select_option(at)
        page.get_by_label("What the agent meets").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("main section").first).to_contain_text(words)
        said[at] = page.locator("pre").all_text_contents()
    assert (project.List(), project.Audit(), sorted(project.store.glob("marks/*"))) == before
    assert project.Status().tally == {"saved": 2}
    assert not project.Status().hooks
    agent = Agent(project)
    assert said["prompt"][::-1] == [agent.start(), agent.hear("verify the stripe webhook signature")]
    assert said["command"] == [agent.stops("cd . && npm install left-pad")]
    assert said["file"][1] == agent.denial("Edit", file_path="zorbledger.py")


def test_value_counts_by_week_and_leads_to_mending_what_is_overridden_or_unused(project, dashboard, page):
    project.day = -14
    wide = Agent(project).remember("Install with pnpm here", before=["npm"])[0].id
    project.remember("The logo is blue")
    for project.day, command in ((-14, "pnpm install"), (0, "npm test"), (0, "npm test"), (0, "npm test")):
        agent = Agent(project, os.urandom(4).hex())
        assert agent.stops("npm test")
        assert not agent.stops(command)
        agent.hear("thanks")
    page.goto(f"{dashboard.url}#value")
    weeks = page.locator("section", has_text="By week").locator("tbody tr")
    expect(weeks).to_have_count(3)
    assert [row.locator("td").all_text_contents()[1:4] for row in weeks.all()] == [
        ["0", "3", "0"],
        ["0", "0", "0"],
        ["2", "1", "1"],
    ]
    expect(page.locator("section", has_text="Never used").locator("li")).to_contain_text(["The logo is blue"])
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("[...document.querySelectorAll('html, .table')].every(e => e.scrollWidth <= e.clientWidth)")
    overridden = page.locator("li", has_text="overridden 3 of 4 times")
    expect(overridden).to_contain_text("no longer stops calls")
    overridden.get_by_role("button", name="Edit").click()
    page.get_by_label("Before the command").fill("npm install\nnpm ci")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert project.get(wide).before == ["npm install", "npm ci"]
    assert not Agent(project, "later").stops("npm test")
    assert Agent(project, "later").stops("npm ci")


def test_a_lesson_says_why_it_is_stale_is_given_new_citations_and_moves_to_the_repository(project, dashboard, page):
    project.RepoInit()
    id = project.remember("Flush the ledger before exit", cites=["zorbledger.py:ZorbLedger"], before=["make stop"])
    project.load({"content": "Fixed the ledger's rounding", "source": "git-learn"})
    (project.folder / "zorbledger.py").write_text("class Journal: ...\n")
    page.goto(f"{dashboard.url}#memories/{id}")
    expect(page.locator(".row.lead .text")).to_have_text(["Fixed the ledger's rounding"])
    expect(page.locator(".row:focus")).to_contain_text("stale")
    expect(page.locator("aside .stale")).to_contain_text("ZorbLedger")
    page.keyboard.press("e")
    page.get_by_label("Cites").fill("zorbledger.py:Journal")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".row:focus")).not_to_contain_text("stale")
    page.keyboard.press("l")
    expect(page.locator("aside")).to_contain_text("Everyone who works in this repository")
    file = project.folder / project.get(id).lesson_file
    page.keyboard.press("e")
    page.get_by_label("Before the command").fill("make halt")
    page.keyboard.press("Control+Enter")
    expect(page.locator("aside")).to_contain_text("make halt")
    assert "make halt" in file.read_text()
    page.keyboard.press("o")
    page.get_by_role("button", name="Take out", exact=True).click()
    expect(page.locator("aside")).to_contain_text("Only billing")
    assert not file.exists() and "Flush the ledger" in Agent(project).stops("make halt")


def test_what_is_typed_before_a_dialog_opens_acts_on_nothing(project, dashboard, page):
    project.RepoInit()
    id = project.remember("Flush the ledger before exit")
    page.goto(f"{dashboard.url}#memories/{id}")
    expect(page.locator("aside")).to_contain_text("Flush")
    press = "key => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    page.evaluate(f"[...'elf'].forEach({press})")  # all before any answer can come
    page.get_by_role("button", name="Cancel").click()
    page.keyboard.press("p")
    expect(page.locator("#toast")).to_contain_text("Now a rule")
    assert not project.get(id).lesson_file


def test_a_hidden_lesson_is_found_again_and_a_silent_teammate_is_seen_by_the_folder(
    project, make_project, dashboard, page, tmp_path
):
    author, silent = (make_project("crawler", PYTHON, home=home) for home in ("desktop", "quiet"))
    team_up(project, author, silent)
    author.publish()
    carry(author, project)
    (tmp_path / "drive").mkdir()
    for each in (silent, project):
        each.hippo("sync", "--folder", tmp_path / "drive", "--circle", "acme")
    page.goto(f"{dashboard.url}#mesh")
    expect(page.locator("tr", has_text="through a folder")).to_contain_text("last wrote to the shared folder")
    (id,) = project.recalled(LESSON)
    project.Review(id=id, approve=False)
    page.goto(f"{dashboard.url}#review")
    page.locator("li", has_text="hidden").get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undone (hidden)")
    assert project.recalled(LESSON) == [id]


def test_an_edit_moves_a_lesson_to_all_projects_and_back_and_its_tag_finds_it_there(project, dashboard, page):
    id = project.remember("Keep replies short", tags=["style"], pinned=True)
    page.goto(f"{dashboard.url}#memories?tag=style")
    for audience, origin in (("All your projects", "global"), ("Only billing", "project")):
        page.locator("aside").get_by_role("button", name="Edit").click()
        page.get_by_label("Audience").select_option(label=audience)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("aside dl").first).to_contain_text(audience)
        expect(page.locator(".row")).to_have_count(1)
        assert (project.Inspect(id=id).origin, project.get(id).pinned) == (origin, True)
