"""Serving a caller that may write to the work tree but not to the store, as in Codex's sandbox.

Such a caller works on a throwaway copy of the store, and each call that adds something is queued in the work tree.
The next command or hook outside the sandbox makes those calls on the real store.
"""

import base64
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError, Message

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.project import Project, ignored_folder
from hippo_engine.secrets import redact
from hippo_node.model import digest
from hippo_node.server.rpc.routes import ROUTES
from hippo_proto.wire import AGENT_KEY, CALL_KEY, CHECKOUT_KEY, NOW_KEY, SESSION_KEY

QUEUED = "The store is read-only in this sandbox. This was queued, and the next hook or command outside stores it."


@dataclass(frozen=True)
class QueuedCall:
    file: Path
    path: str
    request: Message
    metadata: dict[str, str | bytes]


def is_sandboxed(project: Project) -> bool:
    return not os.access(project.store, os.W_OK) and os.access(project.checkout, os.W_OK)


def queue_folder(project: Project) -> Path:
    """The queue's folder. It is named by the project's random id, so that a clone cannot bring a queue along."""
    return project.checkout / ".hippo" / f"queue-{digest(f'queue {project.id}')[:16]}"


def enqueue(project: Project, path: str, request: Message, metadata: Mapping[str, Any]) -> None:
    for field, value in request.ListFields():
        if isinstance(value, str):
            setattr(request, field.name, redact(value).text)
        elif field.is_repeated and field.type == field.TYPE_STRING:
            value[:] = [redact(item).text for item in value]
    entry = {
        "path": path,
        "request": base64.b64encode(request.SerializeToString()).decode(),
        "now": metadata[NOW_KEY],
        "call": metadata[CALL_KEY],
        "session": os.fsdecode(metadata.get(SESSION_KEY, b"")),
    }
    ignored_folder(project.checkout)
    with atomic_file(private_folder(queue_folder(project)) / f"{time.time_ns():020}.json") as file:
        file.write(json.dumps(entry).encode())


def queued_calls(project: Project) -> Iterator[QueuedCall]:
    """Yield the queued calls, oldest first.

    The sandbox wrote these, so each is an agent's, and only the kinds that may be queued count.
    """
    for file in sorted(queue_folder(project).glob("*.json")):
        with suppress(OSError, ValueError, LookupError, TypeError, DecodeError):
            entry = json.loads(file.read_bytes())
            route = ROUTES[entry["path"]]
            metadata: dict[str, str | bytes] = {
                NOW_KEY: str(entry["now"]),
                CALL_KEY: str(entry["call"]),
                SESSION_KEY: os.fsencode(entry["session"]),
                CHECKOUT_KEY: bytes(project.checkout),
                AGENT_KEY: "1",
            }
            if route.effect in ("retrieves", "adds"):
                yield QueuedCall(
                    file, entry["path"], route.request.FromString(base64.b64decode(entry["request"])), metadata
                )
