"""Plant something private in every field of every write path, try every way to share it, and search the disks."""

import random
import string
from contextlib import suppress

import pytest

from hippo_engine.words.vocabulary import english
from hippo_peer.circles import joining, members
from hippo_peer.circles.cards import card_text, own_card
from hippo_proto.errors import RefusedError
from tests.machines import files_holding, git
from tests.projects import PYTHON

LABELS = ("kind", "source", "scope", "owner", "artifact_ref")
SECRETS = (
    "ghp_{}",
    "postgres://app:{}@db.example.com/shop",
    "DB_PASSWORD={}",
    "Authorization: Bearer {}",
    '{{"api_key": "{}"}}',
    "<private>{}</private> aside",
)
SHAPES = ("/home/{}/work", "{}@gmail.com", "{}.corp.internal")
SPELLINGS = ("{Word}Ledger", "{word}_ledger", "{WORD}_LEDGER", "{word}-ledger", "old{Word}LedgerImpl", "{word}.py")


class Plants:
    """Each secret and name is used once, so that whatever is found tells which path and field let it through."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.unused = [self.word() for _ in range(120)]
        self.files = PYTHON | {f"{word}.py": f"class {word.title()}Ledger: ...\n" for word in self.unused}
        self.secrets, self.names = {}, {}
        self.harmless = sorted(word for word in english().plain if word.endswith("ness"))
        self.random.shuffle(self.harmless)

    def word(self):
        return "".join(self.random.choice("bdfgkmpvz") + self.random.choice("aou") for _ in range(5))

    def secret(self, place):
        value = "".join(self.random.choices(string.ascii_letters + string.digits, k=34)) + "x7"
        self.secrets[value[:12]] = place
        return self.random.choice(SECRETS).format(value)

    def name(self, place):
        is_shape = self.random.random() < 0.3
        word = self.word() if is_shape else self.unused.pop()
        self.names[word] = place
        form = self.random.choice(SHAPES if is_shape else SPELLINGS)
        return form.format(word, word=word, Word=word.title(), WORD=word.upper())

    def lesson(self, about="the socket"):
        """A rare word of its own keeps it from being folded into another lesson."""
        tool = self.harmless.pop()
        return f"Python's {tool} library has no default timeout, so always close {about} or the call hangs."


def remember(project, content, **fields):
    return project.remember(content, declared="universal", **fields)


def remember_globally(project, content, **fields):
    return remember(project, content, user_wide=True, **fields)


def promote(project, content, **fields):
    project.Promote(id=remember(project, content, **fields))


def import_row(project, content, **fields):
    assert project.load({"content": content, "declared": "universal", "consent": "requested"} | fields).imported


def supersede(project, content, **fields):
    project.Supersede(id=project.remember(f"Draft {len(project.active())}."), content=content, **fields)


def decide(project, content, **fields):
    project.Decide(text=content, **fields)


def keep_from_buffer(project, content, **fields):
    project.PushBuffer(content=content, **fields)
    project.ClearBuffer(keep=True)


def learn_from_git(project, content):
    project.commit(f"fix: stop the client from hanging\n\n{content}")
    assert project.Learn(days=1).lessons


def snapshot(project, content, **fields):
    project.SaveSnapshot(**{"task": "Timeouts", "summary": content, "next_step": "Test it."} | fields)


def handoff(project, content, **fields):
    project.CreateHandoff(summary=content, **fields)


def log_event(project, content, **fields):
    project.LogEvent(**{"session_id": "one", "content": content} | fields)


# Each write path, with the fields that it takes beside its content.
MEMORY_PATHS = {
    remember: ("tags", *LABELS),
    remember_globally: ("tags", *LABELS),
    promote: ("tags",),
    import_row: ("tags", "error_signature", *LABELS),
    supersede: ("tags",),
    decide: ("context",),
    keep_from_buffer: ("scope", "session", "task"),
    learn_from_git: (),
}
SESSION_PATHS = {
    snapshot: ("task", "next_step", "source", "session_id"),
    handoff: ("next_action", "session_id", "task_id", "artifacts"),
    log_event: ("session_id", "event_type", "task", "source"),
}


def plant_everywhere(project, plants):
    for write, fields in (MEMORY_PATHS | SESSION_PATHS).items():
        for plant in (plants.secret, plants.name):
            write(project, plants.lesson(plant(f"{write.__name__}: content")))
            for field in fields:
                value = plant(f"{write.__name__}: {field}")
                write(project, plants.lesson(), **{field: [value] if field in ("tags", "artifacts") else value})


def share_in_every_way(project, plants):
    """All but approving a name as it stands, which is a person's right."""
    project.ShareAll(min_score=0)
    for memory in (*project.List().memories, *project.List(user_wide=True).memories):
        with suppress(RefusedError):
            project.Share(id=memory.id, force=True)
    waiting = project.ListReview().outgoing
    assert len(waiting) > len(MEMORY_PATHS)
    for item in waiting:
        if item.suggestion:
            project.Review(id=item.id, approve=True, generalised=True)
        elif "[REDACTED]" in item.content and plants.random.random() < 0.5:
            project.Review(id=item.id, approve=True)
        else:
            project.Review(id=item.id, approve=True, wording=plants.lesson(plants.secret("review: wording")))
    project.sleep()


def found_in(folder, planted):
    """Git's own files keep what a commit message said."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    contents = {path: path.read_bytes().lower() for path in files}
    return [
        (place, path) for text, place in planted.items() for path in contents if text.lower().encode() in contents[path]
    ]


def pair(sender, receiver, circle):
    ours, theirs = (project.node.library.get().machine for project in (sender, receiver))
    if circle != "personal":
        joining.create(ours, circle)
    receiver.hippo("peer", "join", members.invite(ours, [card_text(own_card(theirs))], circle).invite, "--yes")
    if circle != "personal":
        for project in (sender, receiver):
            project.hippo("circle", "use", circle, "--only")


@pytest.mark.parametrize("circle", ["personal", "acme"])
def test_nothing_planted_reaches_a_paired_machine_and_no_secret_reaches_a_disk(make_project, tmp_path, circle):
    plants = Plants(seed=circle)
    name, owner = plants.word(), plants.word()
    sender, receiver = make_project(name, plants.files), make_project("crawler", PYTHON, home="desktop")
    git(sender.folder, "remote", "add", "origin", f"git@github.com:{owner}/{name}.git")
    pair(sender, receiver, circle)
    plants.names[owner] = "the project's remote"
    if circle != "personal":  # one's own machines are told which project a lesson is from
        plants.names[name] = "the project's folder"
    for word in (name, owner.title()):
        remember(sender, plants.lesson(word))
    controls = {write: plants.harmless.pop() for write in MEMORY_PATHS}
    for write, word in controls.items():
        write(sender, plants.lesson(f"the {word} socket"))

    plant_everywhere(sender, plants)
    share_in_every_way(sender, plants)
    sender.hippo("sync", "--export", tmp_path / "bundle", "--circle", circle)
    receiver.hippo("sync", "--import", tmp_path / "bundle")
    receiver.Embed()

    missing = {write for write, word in controls.items() if not files_holding(tmp_path / "desktop", word)}
    assert missing == (set() if circle == "personal" else {remember_globally, promote})
    assert found_in(tmp_path / "desktop", plants.names | plants.secrets) == []
    assert found_in(tmp_path / "laptop", plants.secrets) == []
