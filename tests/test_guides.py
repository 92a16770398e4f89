"""The commands in the guides run as they are written, and the manual's links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tests.machines import Shell, free_port, make_repository
from tests.projects import LESSON, PYTHON

ROOT = Path(__file__).parent.parent
PLACEHOLDERS = {"CARD": r"hippo-card-\S+", "INVITE": r"hippo-invite-\S+", "ID": r"(?<=Remembered \[)\w+"}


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


@pytest.mark.usefixtures("model")
def test_getting_started(machine):
    machines, reader, port = {name: machine(name) for name in ("laptop", "desktop")}, Reader(), free_port()
    shells = {name: Shell(make_repository(one.home / "app", PYTHON), one.env) for name, one in machines.items()}
    reader.known["desktop.local:7447"] = f"127.0.0.1:{port}"
    said = {}
    for who, words in commands("getting-started.md"):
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
        for who, words in commands("teams.md", *headings):
            for project in {"": (member, owner), "member": (member,)}.get(who, (owner,)):
                reader.type(project.hippo, words)

    follow("Make a circle")
    member.publish()
    follow("A shared folder", "A bundle file")
    assert LESSON in owner.hippo("recall", "timeout").stdout
    reader.known["KEY"] = member.json("peer", "card")["key"]
    follow("A laptop is stolen")
    assert not owner.hippo("recall", "timeout").stdout


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            if not target.exists() or (anchor and anchor not in [_slug(title) for title in titles]):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def _slug(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
