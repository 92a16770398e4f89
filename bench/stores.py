"""Projects of a given size, built once and kept outside the checkout, since embedding 100,000 texts is slow."""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.texts import load_texts
from hippo_engine.adoption import adopt
from hippo_engine.database import SqliteDatabase
from hippo_engine.embedding import Model, Vector
from hippo_engine.local.project import create_project, find_project
from hippo_node.server.node import Node
from hippo_node.server.rpc.imports import import_file
from hippo_node.server.rpc.status import embed
from hippo_node.store import where
from hippo_node.store.mirror import refresh_mirror
from hippo_node.store.store import FILE_NAME, MIGRATIONS
from hippo_node.store.tables import COMPARED
from hippo_peer.library.library import Library
from hippo_proto.v1 import node_pb2 as pb
from tests.machines import GIT_IDENTITY, Machine, Shell, make_repository

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
SPARE = 1000  # texts that no store holds, for queries and new memories


class Stores:
    def __init__(self, source: Path | None) -> None:
        self._source = source
        self._folder = CACHE / "hippo-mesh-bench"
        self._folder.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("HF_HOME", str(CACHE / "huggingface"))
        os.environ.update(GIT_IDENTITY)

    @cached_property
    def _all(self) -> list[str]:
        return load_texts(self._source)

    @property
    def spare(self) -> list[str]:
        return self._all[:SPARE]

    def texts(self, size: int) -> list[str]:
        if SPARE + size > len(self._all):
            sys.exit(f"There are only {len(self._all):,} texts. Give more with --texts, or use --quick.")
        return self._all[SPARE : SPARE + size]

    @contextmanager
    def project(self, size: int) -> Iterator[Shell]:
        """A throwaway copy, in a home of its own, with no node running yet."""
        with self.projects(size, 1) as (project,):
            yield project

    @contextmanager
    def projects(self, size: int, count: int) -> Iterator[list[Shell]]:
        """Several such copies in one home."""
        built = self._built(size)
        with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
            machine = Machine(Path(folder, "home"), cleanup, {})
            shutil.copytree(built, machine.home, dirs_exist_ok=True)
            more = [shutil.copytree(built / "app", machine.home / f"app{number}") for number in range(1, count)]
            for each in (folders := [machine.home / "app", *more]):
                adopt(find_project(each), machine.home / ".hippo" / "mesh")
            yield [Shell(each, machine.env) for each in folders]

    def _built(self, size: int) -> Path:
        texts = self.texts(size)
        recipe = hashlib.sha256(json.dumps(texts).encode())
        home = self._folder / f"{size}-{recipe.hexdigest()[:12]}"
        if not home.exists():
            print(f"Building a store of {size:,} memories in {home}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=self._folder) as draft:
                self._build(Path(draft, "home"), texts)
                Path(draft, "home").rename(home)
        # A store of an earlier format is brought up to date here, or the migration would count as the node's work.
        with closing(SqliteDatabase(find_project(home / "app").store / FILE_NAME, MIGRATIONS)) as db:
            db.drop_upgrade_copies()
        Library.open(home / ".hippo" / "mesh", Model()).close()
        return home

    def _build(self, home: Path, texts: list[str]) -> None:
        mesh, rows = home / ".hippo" / "mesh", home.with_name("rows.jsonl")
        project, _ = create_project(make_repository(home / "app"), mesh)
        rows.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        model = RememberingModel(self._folder / "vectors.db")
        with closing(Node(project, mesh, model)) as node, closing(model):
            caller = node.own_caller()
            node.sleep.run(caller, learn=False)
            import_file(node, caller, pb.ImportRequest(path=bytes(rows), format="jsonl"))
            embed(node, caller, pb.Empty())
            # As if every memory had been through a sleep, which is the state of a store that grew day by day.
            with node.store.write(caller.now) as tx:
                tx.memories.update_where(where.LASTING, compared=COMPARED, share_due=False)
            refresh_mirror(node.store, caller.now)


class RememberingModel(Model):
    """Keeps each vector, so that stores share them and a build that was cut off resumes."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._known = sqlite3.connect(path, isolation_level=None, timeout=60)
        self._known.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
        )

    def embed(self, text: str) -> Vector | None:
        key = hashlib.sha256(f"{self.name} {text}".encode()).digest()
        if row := self._known.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone():
            return np.frombuffer(row[0], np.float32)
        if (vector := super().embed(text)) is not None:
            self._known.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, vector.tobytes()])
        return vector

    def close(self) -> None:
        self._known.close()
