"""A process that does one piece of work, and is killed at a chosen step of it.

A step is an SQL statement, a commit, or the opening, renaming or removal of a file, so a seed repeats its run.
Victims are forked from a process that has imported this module, and so start in no time.
"""

import itertools
import os
import signal
import sys

import alembic.command  # noqa: F401
import faiss  # noqa: F401
from sqlalchemy import Engine, event

from hippo_engine.embedding import shared_model
from hippo_engine.local.project import find_project
from hippo_node.server.rpc.routes import ROUTES
from hippo_node.server.service import Service

FILE_EVENTS = ("open", "os.rename", "os.link", "os.remove")

shared_model().embed("loaded before the fork")


def work(folder, home, calls, fatal_step, pipe):
    """Sends the index of each call that was acknowledged, and at the end how many steps there were."""
    steps = itertools.count(1)

    def step(*_):
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    for name in ("before_cursor_execute", "commit"):
        event.listen(Engine, name, step)
    sys.addaudithook(lambda name, args: name in FILE_EVENTS and str(folder.parent) in str(args[0]) and step())
    service = Service(find_project(folder), home)
    for number, (name, fields) in enumerate(calls):
        path = f"/hippo.node.v1.Node/{name}"
        list(service.answer(path, ROUTES[path].request(**fields), {}, []))
        pipe.send(("acknowledged", number))
    service.finish()
    pipe.send(("steps", next(steps)))
