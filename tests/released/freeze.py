"""`python -m tests.released.freeze`: keep this release's stored data and surface, for every later one to be tested on.

The keys in it were made for the purpose, and guard nothing.
"""

import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

from hippo_engine.embedding import shared_model
from hippo_proto import __version__
from tests.machines import GIT_IDENTITY
from tests.node.test_sleep import CONFLICT, DUPLICATES, EPISODES
from tests.projects import LESSON, PYTHON, Project
from tests.released.surface import surface

STORE = "*/app/.git/hippo/store"
KEPT = (f"{STORE}/project.id", f"{STORE}/*.db", "*/.hippo/mesh/*.db", "*/.hippo/mesh/keys/*", "*.*")
RETRACTED = "git stash drops untracked files unless you pass -u"


def live(root):
    """A laptop that has done a little of everything, and a desktop that is invited and has yet to join."""
    laptop, desktop = (
        Project(root / name / "app", root / name, shared_model(), PYTHON) for name in ("laptop", "desktop")
    )
    laptop.hippo("peer", "card", "--name", "laptop")
    card = desktop.json("peer", "card", "--name", "desktop")["card"]
    (root / "desktop.card").write_text(card)
    (root / "desktop.invite").write_text(laptop.json("peer", "invite", card)["invite"])
    for text in (*EPISODES[:3], *CONFLICT, *DUPLICATES):
        laptop.remember(text, declared="local", tags=["größe"], owner="ana")
    laptop.publish(LESSON, error=True)
    laptop.Forget(id=laptop.publish(RETRACTED))
    laptop.remember(
        "Bare make test wipes the data", before=["make test"], unless=["APP_ENV="], paths=["*.py"], for_repo=True
    )
    laptop.Decide(text="Use PostgreSQL")
    laptop.SaveSnapshot(task="Port auth", summary="Half done", next_step="Fix the tests")
    laptop.hippo("sync", "--export", root / "laptop.bundle")
    (root / "expected.json").write_text(json.dumps(laptop.json("export"), indent=1))
    for project in (laptop, desktop):
        project.node.close()


def main():
    target = Path(__file__).with_name(__version__)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    with tempfile.TemporaryDirectory() as name:
        root, spare = Path(name, "data"), Path(name, "spare")
        shared_model().download()
        os.environ.update(GIT_IDENTITY, HOME=name)
        live(root)
        with zipfile.ZipFile(target / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(path for pattern in KEPT for path in root.glob(pattern)):
                archive.write(path, path.relative_to(root))
        lines = surface(Project(spare / "app", spare, shared_model()))
        (target / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
