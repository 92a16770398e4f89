"""A project's dashboard, and its page in a real Chromium."""

import os
import shutil
import threading
import time
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from hippo_cli.dashboard.calls import Calls
from hippo_cli.dashboard.server import Dashboard
from tests.projects import PYTHON

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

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


@pytest.fixture
def in_flight(page):
    """`with in_flight("Review"):` keeps the page's calls of that name waiting until the block ends."""

    @contextmanager
    def holding(name):
        held, is_holding = [], True
        page.route(f"**/{name}", lambda route: held.append(route) if is_holding else route.continue_())
        yield
        deadline = time.monotonic() + 30
        while not held:
            assert time.monotonic() < deadline, f"The page did not call {name}."
            page.wait_for_timeout(10)
        is_holding = False
        for route in held:
            route.continue_()

    return holding
