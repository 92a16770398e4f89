"""kill -9 at random points: nothing acknowledged is lost, nothing is doubled, and the next command works."""

import json
import multiprocessing
import random
import shutil
import signal
import zipfile
from collections import Counter
from contextlib import ExitStack

import pytest

from hippo_engine.adoption import adopt
from hippo_engine.database import damage
from hippo_engine.local.project import find_project
from tests.faults.victim import work
from tests.machines import git
from tests.node.test_sleep import CONFLICT, DUPLICATES, EPISODES
from tests.peer.mesh.rig import Peer
from tests.released.test_releases import RELEASES

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.faults.victim"])
LESSONS = [
    "git stash drops untracked files unless you pass -u",
    "Python's requests library has no default timeout",
    "npm ci refuses a lock file that is out of date",
]


class Scene:
    """A prepared home, put back as it was before each run."""

    def __init__(self, project, calls):
        project.node.close()
        self.project, self.calls = project, calls
        self._folder = project.folder.parent
        self._saved = shutil.copytree(self._folder, self._folder.with_name("saved"))

    def reset(self):
        shutil.rmtree(self._folder)
        shutil.copytree(self._saved, self._folder)

    def run(self, fatal_step=None):
        ours, theirs = PROCESSES.Pipe(duplex=False)
        victim = PROCESSES.Process(
            target=work, args=(self.project.folder, self.project.home, self.calls, fatal_step, theirs)
        )
        victim.start()
        victim.join(120)
        said = []
        while ours.poll():
            said.append(ours.recv())
        assert victim.exitcode == 0 or (fatal_step and victim.exitcode == -signal.SIGKILL)
        return said

    def killed(self, times):
        """Yields after each kill, with the calls that were acknowledged before it."""
        steps, kills = dict(self.run())["steps"], 0
        for fatal_step in random.Random(steps).sample(range(1, steps), steps - 1):
            self.reset()
            said = self.run(fatal_step)
            assert not any(damage(path) for path in self._folder.rglob("*.db"))
            if "steps" not in dict(said):
                yield [self.calls[number] for _, number in said]
                if (kills := kills + 1) == times:
                    return
        raise AssertionError(f"only {kills} of {steps} steps could be killed")

    def memories(self):
        return self.project.json("export")


@pytest.fixture
def times(rounds):
    return rounds(3, 40)


def test_remember(project, times):
    scene = Scene(project, [("Remember", {"content": text}) for text in LESSONS])
    for acknowledged in scene.killed(times):
        assert {fields["content"] for _, fields in acknowledged} <= {m["content"] for m in scene.memories()}
        scene.run()
        assert [memory["content"] for memory in scene.memories()] == LESSONS


def test_import(project, tmp_path, times):
    texts = [f"Worker {number} listens on port {9000 + number}" for number in range(300)]  # more than one batch
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
    scene = Scene(project, [("Import", {"path": bytes(tmp_path / "rows.jsonl"), "format": "jsonl"})])
    for _ in scene.killed(times):
        scene.run()
        assert [memory["content"] for memory in scene.memories()] == texts


def test_sleep(project, times):
    project.load(*({"content": text} for text in (*EPISODES, *CONFLICT, *DUPLICATES)))
    project.load(*({"content": text, "declared": "universal"} for text in LESSONS))
    scene = Scene(project, [("Sleep", {})])

    def outcome():
        shared = Counter(left["content"] for left in project.json("shared")["departures"])
        states = [(memory["content"], memory["state"]) for memory in scene.memories()]
        status = project.json("status")
        return states, shared, status["global_lessons"], status["open_conflicts"]

    scene.run()
    undisturbed = outcome()
    assert set(LESSONS) <= set(undisturbed[1])
    scene.reset()
    for _ in scene.killed(times):
        scene.run()
        assert outcome() == undisturbed


def test_sync(project, tmp_path, times):
    with ExitStack() as cleanup:
        desktop = Peer(tmp_path / "desktop", cleanup).serve()
        with ExitStack() as briefly:
            desktop.enrol(Peer(project.home, briefly), circle="personal")
        for text in LESSONS[1:]:
            desktop.share(text, circle="personal")
        project.Share(id=project.remember(LESSONS[0]), force=True)
        scene = Scene(project, [("Sleep", {"learn": False})])
        for _ in scene.killed(times):
            scene.run()
            assert desktop.shown("personal") == sorted(LESSONS)
            assert project.json("status")["global_lessons"] == len(LESSONS)


@pytest.mark.parametrize("tracked", [False, True], ids=["renamed", "copied"])
def test_upgrade(tmp_path, make_project, times, tracked):
    """A store of 0.1.0 moves out of the work tree and changes its format."""
    with zipfile.ZipFile(RELEASES[0] / "data.zip") as archive:
        archive.extractall(tmp_path / "release")
    project = make_project()
    project.node.close()
    shutil.rmtree(project.store)
    shutil.copytree(tmp_path / "release" / "laptop" / "app" / ".hippo", project.folder / ".hippo")
    if tracked:
        git(project.folder, "add", "-f", ".hippo/mesh/project.id")
    adopt(find_project(project.folder), project.home)
    expected = [memory["content"] for memory in json.loads((tmp_path / "release" / "expected.json").read_text())]
    scene = Scene(project, [("Status", {})])
    for _ in scene.killed(times):
        assert [memory["content"] for memory in scene.memories()] == expected
        assert not (project.folder / ".hippo" / "mesh" / "memories.db").exists()
