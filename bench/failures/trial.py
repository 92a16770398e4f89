"""One project that holds the distractors, in which lessons are planted and then asked for."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from bench.failures.provoking import Failure, Kind
from bench.stores import CACHE, RememberingModel
from hippo_node.failures import after_command
from hippo_node.importers.importing import import_file
from hippo_node.indexing import embed
from hippo_node.memory.keeping import remember
from hippo_node.store.schema import memories
from hippo_node.workspace import Call, Workspace
from hippo_proto.clock import current_time
from hippo_proto.project import create_project

PROSE = ("quoted", "described")
FORMS = ("learned", *PROSE)


class Trial:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sessions = count()

    def call(self) -> Call:
        """In a session of its own."""
        return Call(self._workspace, current_time(), self._workspace.store.project.root, str(next(self._sessions)))

    def plant(self, kind: Kind, form: str, failure: Failure) -> str | None:
        """The lesson's id, or None if the product learned nothing."""
        call = self.call()
        if form != "learned":
            return remember(call, content=getattr(kind, form), error=True).id
        before = self._newest()
        after_command(call, **vars(failure), offer=False)
        for command in (kind.fix, failure.command):
            after_command(call, command=command, output="", exit_code=0)
        return None if self._newest() == before else self._newest()

    def offered(self, failure: Failure) -> str | None:
        """The id in what an agent would be shown."""
        ids = re.findall(r"mem_[0-9a-f]{12}", after_command(self.call(), **vars(failure)))
        return ids[0] if ids else None

    def set_state(self, ids: list[str], state: str) -> None:
        with self._workspace.store.write(current_time()) as tx:
            tx.sql.execute(memories.update().where(memories.c.id.in_(ids)).values(state=state))

    def _newest(self) -> str:
        with self._workspace.store.read(current_time()) as tx:
            return tx.find(order=[memories.c.doc.desc()], limit=1)[0].id


@contextmanager
def trial_among(texts: list[str]) -> Iterator[Trial]:
    vectors = CACHE / "hippo-mesh-bench" / "vectors.db"
    vectors.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, closing(RememberingModel(vectors)) as model:
        home, root, rows = (Path(folder, name) for name in ("home", "app", "rows.jsonl"))
        root.mkdir()
        rows.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        with closing(Workspace(create_project(root, home)[0], home, model)) as workspace:
            trial = Trial(workspace)
            import_file(trial.call(), path=bytes(rows), format="jsonl", tags=(), user_wide=False, dry_run=False)
            embed(trial.call())
            yield trial
