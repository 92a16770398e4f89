"""A memory is checked against the code that it names, in the checkout where it is told."""

import time

import pytest

from hippo_proto.errors import InvalidInputError
from hippo_proto.wire import CHECKOUT_KEY
from tests.agents import Agent
from tests.machines import git
from tests.node.test_repo_lessons import commit, put

MONEY = "def round_cents(x):\n    return x\n\n\ndef vat(x):\n    return x\n"
FILES = {
    "src/money.py": MONEY,
    "src/cart.ts": "export function addItem() {}\ncart.total = function () {}\nf({max_items: 3})\n",
    "pyproject.toml": '[project]\nname = "app"\ndependencies = ["pytest", "numpy>=1.24,<2"]\n',
    "package.json": '{"dependencies": {"react": "^18.2.0"}}',
}
ROUNDING = "round_cents rounds half down"


@pytest.fixture
def app(make_project):
    return make_project(files=FILES)


@pytest.mark.parametrize(
    ("text", "cites"),
    [
        (ROUNDING, ["src/money.py:round_cents"]),
        ("vat in money.py expects cents.", ["src/money.py:vat"]),
        ("Never call addItem() twice", ["src/cart.ts:addItem"]),
        ("total in src/cart.ts is cached", ["src/cart.ts:total"]),
        ("requires_python is not read from src/money.py", ["src/money.py"]),
        ("`react` in package.json is patched", ["package.json"]),
        ("Raise max_items in src/cart.ts with care", ["src/cart.ts:max_items"]),
        ("./src/money.py:12 is generated", ["src/money.py"]),
        ("Pin pytest<8.3", ["pyproject.toml:pytest<8.3"]),
        ("Keep numpy below 2, and stay on react@18", ["pyproject.toml:numpy<2", "package.json:react==18"]),
        ("numpy>=2 breaks the build", []),
        ("The vat rate is read by os.path.expanduser and/or lib/money.py", []),
        ("See https://example.com/src/money.py, and never create setup.py", []),
    ],
)
def test_only_what_the_project_has_is_cited(app, text, cites):
    assert app.Remember(content=text).cites == cites


@pytest.mark.parametrize(
    ("text", "name", "now", "reason"),
    [
        ("src/money.py is generated", "src/money.py", None, "src/money.py is gone"),
        (ROUNDING, "src/money.py", "def vat(x): ...\n", "round_cents is no longer in"),
        (ROUNDING, "src/money.py", "# was round_cents\ndef round_cents_up(x): ...\n", "round_cents is no longer in"),
        (
            ROUNDING,
            "src/money.py",
            'def f():\n    """Not\n round_cents."""\n    warn("round_cents")',
            "round_cents is no",
        ),
        (ROUNDING, "src/money.py", "def vat(x):\n    return theirs.round_cents(x)", "round_cents is no longer in"),
        ("Pin pytest<8.3", "uv.lock", '[[package]]\nname = "pytest"\nversion = "9.2.0"\n', "pytest is now at 9.2.0"),
        ("Pin pytest<8.3", "pyproject.toml", 'dependencies = ["pytest-cov", "pytest[x]>=9.2"]', "pytest >=9.2"),
        ("Pin pytest<8.3", "pyproject.toml", 'dependencies = ["pytest-cov"]', "pytest is no longer in"),
        ("Stay on react@18", "package.json", '{"dependencies": {"react": "^19.0.0"}}', "react ^19.0.0"),
    ],
)
def test_a_memory_is_stale_while_its_code_is_gone(app, text, name, now, reason):
    id = app.remember(text, before=["make"])
    assert text in Agent(app, "a").stops("make")
    (app.folder / name).unlink() if now is None else put(app, name, now)
    assert not Agent(app, "b").stops("make") and text not in Agent(app, "b").start()
    assert app.get(id).confidence == "stale" and reason in app.get(id).stale_reason
    assert "[stale]" in app.Context(query=text).text
    git(app.folder, "stash", "-uq")
    assert text in Agent(app, "c").stops("make") and app.get(id).confidence == "verified"


@pytest.mark.parametrize(
    "now", ["from theirs import a, round_cents", "from theirs import (\n    round_cents,\n)", "self.round_cents = f"]
)
def test_a_name_that_is_still_offered_holds(app, now):
    id = app.remember(ROUNDING)
    put(app, "src/money.py", now)
    assert app.get(id).confidence == "verified"


def test_a_pin_is_held_against_what_is_installed(app):
    id = app.remember("Pin pytest<8.3")
    (app.folder / ".venv/lib/python3.12/site-packages/pytest-9.2.0.dist-info").mkdir(parents=True)
    assert app.json("inspect", id)["stale_reason"] == "pytest is now at 9.2.0"


def test_a_stale_rule_is_marked_with_the_reason(app):
    app.remember(ROUNDING, pinned=True)
    put(app, "src/money.py", "")
    assert f"(May be outdated: round_cents is no longer in src/money.py) {ROUNDING}" in Agent(app).start()


def test_renames_are_followed_with_the_trigger(app):
    id = app.remember("vat in src/money.py expects cents", paths=["src/money.py"])
    for old, new in (("src/money.py", "src/cash.py"), ("src", "lib")):
        git(app.folder, "mv", old, new)
        assert app.get(id).confidence == "verified"
        commit(app)
    app.Learn()
    assert (app.get(id).confidence, app.get(id).stale_reason) == ("verified", "src/money.py is now lib/cash.py")
    assert "is now lib/cash.py" in Agent(app).denial("Edit", file_path=str(app.folder / "lib/cash.py"))


def test_a_definition_is_followed_to_another_file(app):
    id = app.remember(ROUNDING)
    put(app, "src/money.py", "")
    put(app, "src/rounding.py", MONEY)
    assert (app.get(id).confidence, app.get(id).stale_reason) == ("verified", "round_cents is now in src/rounding.py")


def test_a_namesake_that_was_there_before_is_no_new_home(app):
    id = app.remember(ROUNDING)
    put(app, "src/other.py", MONEY)
    commit(app)
    put(app, "src/money.py", "")
    commit(app)
    assert app.get(id).confidence == "stale"


def test_staleness_belongs_to_one_checkout(app, tmp_path):
    cited, tool = app.remember(ROUNDING), app.remember("Raise the webpack cache size when builds are slow")
    time.sleep(1)  # git counts whole seconds, and the commit must be the later one
    git(app.folder, "worktree", "add", "-q", str(other := tmp_path / "other"))
    (other / "src/money.py").unlink()
    git(other, "commit", "-qam", "feat: migrate from webpack to vite")
    app.metadata[CHECKOUT_KEY] = bytes(other)
    app.Learn()
    assert {app.get(id).confidence for id in (cited, tool)} == {"stale"}
    app.metadata.clear()
    assert {app.get(id).confidence for id in (cited, tool)} == {"verified"} and "webpack" in Agent(app).start()
    app.commit("feat: migrate from webpack to vite (#12)")
    app.Learn()
    assert app.get(tool).confidence == "stale" and "webpack cache" not in Agent(app, "later").start()


def test_the_agent_is_asked_once_where_it_works_and_can_confirm(app):
    id, agent = app.remember(ROUNDING), Agent(app)
    agent.start()
    edited = put(app, "src/money.py", "")
    assert id not in agent.used("Edit", file_path=str(app.folder / "src/cart.ts"))
    assert f"{id} may be outdated" in agent.used("Edit", file_path=str(edited))
    assert id not in Agent(app, "next").used("Edit", file_path=str(edited))
    assert agent.remember(ROUNDING)[0].id == id and app.get(id).confidence == "verified"


def test_a_new_wording_drops_the_citations_of_the_old(app):
    old = app.remember(ROUNDING, cites=["package.json"])
    assert app.Supersede(id=old, content="addItem rounds").cites == ["package.json", "src/cart.ts:addItem"]


def test_a_citation_that_is_not_there_is_said_to_be_so(app):
    assert app.Remember(content="Rounds down", cites=[f"{app.folder}/src/money.py::vat()"]).cites == [
        "src/money.py:vat"
    ]
    assert app.get(app.remember("Rounds up", cites=["src/mony.py"])).confidence == "stale"
    assert "src/mony.py" in app.notices[-1]
    with pytest.raises(InvalidInputError):
        app.remember("Rounds off", cites=["../other/money.py"])


def test_a_citation_may_be_given_from_a_subfolder(app):
    assert app.Remember(content="Rounds down", cites=["money.py:vat"]).cites == ["src/money.py:vat"]


def test_a_path_is_cited_only_if_it_is_the_one_path_and_other_clones_have_it(app):
    put(app, ".gitignore", "dist/\n")
    put(app, "dist/app.js", "")
    for paths, cites in ((["src/"], ["src"]), (["dist/"], []), (["src/", "package.json"], [])):
        assert app.Remember(content=f"Take care, for {len(app.active())} reasons", paths=paths).cites == cites


def test_a_trigger_fades_only_while_its_code_is_gone(app):
    gone, kept = app.remember(ROUNDING, before=["make"]), app.remember("addItem is slow", before=["make"])
    put(app, "src/money.py", "")
    app.sleep()
    app.work(100)
    assert app.sleep().archived == [gone]
    put(app, "src/money.py", MONEY)
    app.sleep()
    assert app.active() == {gone, kept} and app.get(gone).strength == 1


def test_what_came_without_citations_is_read_against_the_code_of_its_time(app):
    put(app, ".lessons/rounding.md", ROUNDING)
    commit(app)
    app.hippo("repo", "check")
    written = app.now.isoformat()
    time.sleep(1)
    git(app.folder, "rm", "-q", "src/money.py")
    commit(app)
    assert ".lessons/rounding.md: error: src/money.py is gone" in app.hippo("repo", "check", code=1).stdout
    app.load({"content": "src/money.py is generated", "created": written}, {"content": "Never bring src/money.py back"})
    app.sleep()
    assert [memory.confidence for memory in app.List().memories] == ["stale", "stale", "verified"]


def test_only_what_its_writer_verified_is_called_so(app):
    app.remember("Builds are cached")
    assert "[noted]" in app.Context().text and "[verified]" not in app.Context().text
    app.hippo("remember", "Builds are cached", "--verified")
    assert "[verified]" in app.Context().text
    assert [hit["vouched"] for hit in app.json("recall", "builds are cached")["results"]][:1] == [True]
