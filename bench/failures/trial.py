"""One project that holds the distractors, in which lessons are planted and then asked for."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.failures.provoking import Failure, Kind
from bench.stores import CACHE, RememberingModel
from hippo_engine.local.clock import current_time
from hippo_engine.local.project import create_project
from hippo_node.memory.write import remember
from hippo_node.model import new_memory
from hippo_node.server.node import Node
from hippo_node.server.rpc.imports import import_file
from hippo_node.server.rpc.status import embed
from hippo_node.store import where
from hippo_node.store.sessions import Session
from hippo_proto.v1 import node_pb2 as pb

PROSE = ("quoted", "described")
FORMS = ("learned", *PROSE)


class Trial:
    def __init__(self, node: Node) -> None:
        self.node = node

    def embed(self) -> None:
        embed(self.node, self.node.own_caller(), pb.Empty())

    def plant(self, kind: Kind, form: str, failure: Failure) -> str | None:
        """The lesson's id, or None if the product learned nothing."""
        caller, session, tracker = self.node.own_caller(), Session(""), self.node.failures
        if form != "learned":
            lesson = new_memory(getattr(kind, form), caller.now, written_by="person", tags=("error",))
            return remember(self.node.store, caller, lesson).id
        tracker.after_command(caller, session, **vars(failure), offer=False)
        runs = [tracker.after_command(caller, session, command, "", 0) for command in (kind.fix, failure.command)]
        return next((lead.id for run in runs for lead in run.learned), None)

    def offered(self, failure: Failure) -> str | None:
        """The id in what an agent would be shown."""
        fix = self.node.failures.after_command(self.node.own_caller(), Session(""), **vars(failure)).fix
        return next(iter(re.findall(r"mem_[0-9a-f]{12}", fix)), None)

    def set_state(self, ids: list[str], state: str) -> None:
        with self.node.store.write(current_time()) as tx:
            tx.memories.update_where(where.one_of("id", ids), state=state)


@contextmanager
def trial_among(texts: list[str]) -> Iterator[Trial]:
    vectors = CACHE / "hippo-mesh-bench" / "vectors.db"
    vectors.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, closing(RememberingModel(vectors)) as model:
        home, root, rows = (Path(folder, name) for name in ("home", "app", "rows.jsonl"))
        root.mkdir()
        rows.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        with closing(Node(create_project(root, home)[0], home, model)) as node:
            trial = Trial(node)
            import_file(node, node.own_caller(), pb.ImportRequest(path=bytes(rows), format="jsonl"))
            trial.embed()
            yield trial
