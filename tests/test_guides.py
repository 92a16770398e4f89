"""The commands in the guides run as they are written, and the manual's links lead somewhere."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from hippo_cli.main import hippo
from tests.machines import HIPPO, Shell, free_port, git, make_repository
from tests.projects import LESSON, PYTHON

ROOT = Path(__file__).parent.parent
PAGES = (*ROOT.glob("docs/*.md"), *(ROOT / name for name in ("README.md", "bench/README.md", "fit/README.md")))
PLACEHOLDERS = {"CARD": r"hippo-card-\S+", "INVITE": r"hippo-invite-\S+", "ID": r"(?<=Remembered \[)\w+"}


def block(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)[1]


def commands(page, *headings):
    """Who types what, in the page's shell blocks under these headings, or under all."""
    sections = re.split(r"^## ", (ROOT / "docs" / page).read_text(), flags=re.MULTILINE)
    chosen = "".join(section for section in sections if not headings or section.partition("\n")[0] in headings)
    for block in re.findall(r"^```sh\n(.*?)^```", chosen, re.MULTILINE | re.DOTALL):
        for who, line in re.findall(r"^(?:(\w+)\$ +)?hippo (.*)", block, re.MULTILINE):
            yield who, shlex.split(line, comments=True)


class Reader:
    """Pastes what earlier commands printed, as a person would."""

    def __init__(self):
        self.known = {}

    def type(self, run, words):
        output = run(*(self.known.get(word.removesuffix("..."), word) for word in words)).stdout
        self.known |= {name: found[0] for name, shape in PLACEHOLDERS.items() if (found := re.search(shape, output))}
        return output


def hook(shell, event, **payload):
    done = subprocess.run(
        [HIPPO.with_name("hippo-hook"), "claude-code", event],
        input=json.dumps({"session_id": "s1", "cwd": str(shell.folder), **payload}),
        env=shell.env | {"HIPPO_HOOK_SECONDS": "60"},
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout or "{}").get("hookSpecificOutput")


@pytest.mark.usefixtures("model")
def test_the_readmes_exchange_happens_as_it_is_shown(machine):
    readme, mine, theirs = (ROOT / "README.md").read_text(), machine("mine"), machine("theirs")
    correction, file = re.search(r"^> (.*)", readme, re.MULTILINE)[1], block("README.md", "markdown")
    shop = Shell(make_repository(mine.home / "shop"), mine.env)
    for _, words in commands("../README.md"):
        shop.run(*words)
    hook(shop, "UserPromptSubmit", prompt=correction)
    lesson = file.splitlines()[-1]
    shop.run("remember", lesson, "--repo", "--before", "npm install", "--quote", correction, CLAUDECODE="1")
    assert (shop.folder / re.search(r"`(\.lessons/.+?\.md)`", readme)[1]).read_text() == file

    git(shop.folder, "add", ".lessons")
    git(shop.folder, "commit", "-m", "Add a lesson")
    git(theirs.home, "clone", shop.folder)
    clone = Shell(theirs.home / "shop", theirs.env)
    clone.run("init")
    command = re.search(r"tries `(.+?)`", readme)[1]
    answer = hook(clone, "PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert answer["permissionDecision"] == "deny"
    shown, given = block("README.md", "text").strip(), answer["permissionDecisionReason"]
    assert re.sub(r"mem_\w+", "ID", given) == re.sub(r"mem_\w+", "ID", shown)


@pytest.mark.usefixtures("model")
def test_getting_started(machine):
    machines, reader, port = {name: machine(name) for name in ("laptop", "desktop")}, Reader(), free_port()
    shells = {name: Shell(make_repository(one.home / "app", PYTHON), one.env) for name, one in machines.items()}
    reader.known["desktop.local:7447"] = f"127.0.0.1:{port}"
    said = {}
    for who, words in commands("start.md"):
        if words[:2] == ["peer", "serve"]:
            machines[who].serve(port)
        else:
            said[who, words[0]] = reader.type(shells[who].run, words)
    assert "from app on laptop" in said["desktop", "recall"]
    assert "crontab" in said["laptop", "uninstall"]
    assert not shells["desktop"].json("recall", "HTTP call hangs")["results"]


def test_the_team_guide_from_a_new_circle_to_a_stolen_laptop(make_project, tmp_path):
    owner, member = make_project("billing", PYTHON, home="owner"), make_project("crawler", PYTHON, home="member")
    reader = Reader()
    (tmp_path / "drive").mkdir()
    reader.known |= {"~/Drive/hippo": tmp_path / "drive", "acme.bundle": tmp_path / "acme.bundle"}

    def follow(*headings):
        for who, words in commands("team.md", *headings):
            for project in {"": (member, owner), "member": (member,)}.get(who, (owner,)):
                reader.type(project.hippo, words)

    follow("Make a circle")
    member.publish()
    follow("Ways to sync")
    assert LESSON in owner.hippo("recall", "timeout").stdout
    reader.known["KEY"] = member.json("peer", "card")["key"]
    follow("A laptop is stolen")
    assert not owner.hippo("recall", "timeout").stdout


def test_a_hub_is_enrolled_as_the_team_guide_says(machine):
    machines, reader, port = {name: machine(name) for name in ("owner", "hub")}, Reader(), free_port()
    reader.known["hub.example:7447"] = f"127.0.0.1:{port}"
    machines["owner"].run("circle", "create", "acme")
    for who, words in commands("team.md", "A hub"):
        if words[:2] == ["peer", "serve"]:
            machines[who].serve(port, "--metrics", f"127.0.0.1:{free_port()}")
        else:
            said = reader.type(machines[who].run, words)
    assert "hub" in said


def test_the_team_guides_lesson_files_pass_the_check(make_project):
    project = make_project(files={"Makefile": "test:\n\tpytest\n", "src/billing/tax.py": ""})
    for _, words in commands("team.md", "Share through git"):
        project.hippo(*words)
    (project.folder / ".lessons" / "by-hand.md").write_text(block("docs/team.md", "markdown"))
    assert "2 lessons: 0 errors" in project.hippo("repo", "check").stdout


@pytest.mark.parametrize("page", ["memory.md", "agents.md", "privacy.md", "import.md", "troubleshooting.md"])
def test_a_pages_commands_succeed(page, make_project):
    project = make_project(files={"CLAUDE.md": "- Use ruff for linting\n", "src/billing/tax.py": ""})
    project.remember("Amounts are rounded down")
    assert [project.hippo(*words, code=0) for _, words in commands(page)]


def test_the_clients_example_runs(machine):
    shell, code = machine("laptop").project("app"), block("docs/architecture.md", "python")
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=shell.folder, env=shell.env, capture_output=True, check=True
    )
    assert b"--no-build-isolation" in done.stdout


def test_every_command_and_flag_in_the_prose_exists():
    unknown = []
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for line in re.findall(r"`hippo (?!help)([^`&]*)", page.read_text()):
            command, words = hippo, line.split()
            while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]+", words[0]):
                command = command.get_command(click.Context(command), words.pop(0))
            flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
            if {word for word in words if word.startswith("--")} - flags - {"--help"}:
                unknown.append(f"{page.name}: hippo {line}")
    assert unknown == []


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            if not target.exists() or (anchor and anchor not in [_slug(title) for title in titles]):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def _slug(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
