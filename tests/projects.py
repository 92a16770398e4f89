"""Projects served inside the test's own process: real stores, git and messages, without the cost of starting nodes."""

import json
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from subprocess import CompletedProcess
from unittest.mock import patch

from hippo_cli.main import run
from hippo_client.connection import whole
from hippo_engine import migrations
from hippo_engine.local.project import create_project, ignored_folder
from hippo_node.caller import Caller
from hippo_node.server.rpc.routes import ROUTES
from hippo_node.server.service import Service
from hippo_node.sessions.handlers import changing_session
from hippo_node.store.stores import count_day_of_use
from hippo_proto.wire import NOW_KEY, SESSION_KEY
from tests import quick_stores
from tests.machines import git, make_repository

PYTHON = {"pyproject.toml": '[project]\nname = "app"\ndependencies = ["requests"]\n', "main.py": "import requests\n"}
RUST = {"Cargo.toml": '[package]\nname = "engine"\n', "src/main.rs": "fn main() {}\n"}
LESSON = "Python's requests library has no default timeout, so a sluggish server blocks forever. Always pass timeout=."
_PATHS = {route.name: path for path, route in ROUTES.items()}

migrations.upgrade = quick_stores.upgrade


def _let_midnight_pass():
    """A test that counts days of use would count one more if it ran across the end of a UTC day."""
    if (left := -time.time() % 86_400) < 60:
        time.sleep(left)


class Project:
    """Every RPC is a method that takes the request's fields: `project.Recall(query="x")`.

    `day` moves the clock by that many days, `session` names the agent's session, `metadata` goes with each request,
    and `notices` gathers warnings.
    """

    def __init__(self, folder, home, model, files=None):
        _let_midnight_pass()
        self.folder = make_repository(folder, files)
        self.home = home / ".hippo" / "mesh"
        self.day = 0
        self.session = ""
        self.metadata = {}
        self.notices = []
        self.service = Service(create_project(folder, self.home)[0], self.home, model)
        self.node = self.service.node

    def __getattr__(self, name):
        if name not in _PATHS:
            raise AttributeError(name)
        route = ROUTES[_PATHS[name]]

        def call(**fields):
            metadata = {NOW_KEY: self.now.isoformat(), SESSION_KEY: self.session.encode()}
            replies = self.service.answer(_PATHS[name], route.request(**fields), metadata | self.metadata, self.notices)
            return whole(replies, route.reply)

        return call

    @property
    def now(self):
        return datetime.now(UTC) + timedelta(days=self.day)

    @property
    def store(self):
        return self.node.store.project.store

    def as_in_the_work_tree(self):
        """Close the store, and put it where 0.1.0 kept it."""
        self.node.close()
        return self.store.rename(ignored_folder(self.folder) / "mesh")

    def caller(self):
        return Caller(self.now, self.folder, self.session, notices=self.notices)

    def reader(self):
        return self.node.shared.reader(self.now)

    def after_command(self, command, output, exit_code, **options):
        """The fix that the session is shown."""
        with changing_session(self.node.store, caller := self.caller()) as session:
            watched = self.node.failures.after_command(caller, session, command, output, exit_code, **options)
            self.node.failures.note_delivered(caller, session, watched.fix_ids)
            return watched.fix

    def remember(self, content, **fields):
        return self.Remember(content=content, **fields).id

    def get(self, id):
        return self.Inspect(id=id).memory

    def recalled(self, query, **fields):
        return [hit.id for hit in self.Recall(query=query, reinforce=False, **fields).results]

    def active(self):
        return {memory.id for memory in self.List().memories}

    def load(self, *rows, **fields):
        path = self.folder.with_name("rows.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        try:
            return self.Import(path=bytes(path), format="jsonl", **fields)
        finally:
            path.unlink()

    def sleep(self, **fields):
        return self.Sleep(**{"learn": False} | fields)

    def publish(self, content=LESSON, **fields):
        id = self.remember(content, declared="universal", **fields)
        assert id in self.sleep().shared
        return id

    def work(self, days):
        """Let that many days of use go by."""
        for _ in range(days):
            self.day += 1
            count_day_of_use(self.node.stores, self.node.shared, self.now)

    def commit(self, message):
        git(self.folder, "commit", "-q", "--allow-empty", "-m", message)
        return git(self.folder, "rev-parse", "HEAD")

    def hippo(self, *args, code=0):
        """Run the real command line here."""
        environment = {"HIPPO_HOME": str(self.home.parent), "HIPPO_IN_PROCESS": "1"}
        with (
            chdir(self.folder),
            patch.dict("os.environ", environment | {"HIPPO_FAKE_NOW": self.now.isoformat()}),
            patch("sys.argv", ["hippo", *map(str, args)]),
            redirect_stdout(StringIO()) as out,
            redirect_stderr(StringIO()) as err,
        ):
            try:
                run()
            except SystemExit as exit:
                assert exit.code == code, f"hippo {args} exited with {exit.code}: {err.getvalue()}"
        return CompletedProcess(args, code, out.getvalue(), err.getvalue())

    def json(self, *args, code=0):
        return json.loads(self.hippo(*args, "--json", code=code).stdout)
