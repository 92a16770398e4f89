"""The RPCs that the page may make, as JSON in and JSON out."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from hippo_client.connection import Connection, whole
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.places import path_key
from hippo_proto.project import Project
from hippo_proto.registry import known_projects
from hippo_proto.v1 import capture_pb2, node_pb2, overview_pb2

_ALLOWED = {
    node_pb2.DESCRIPTOR.services_by_name["Node"]: (
        "Status List Recall Inspect Pin Supersede Restore Forget ListReview Review ListConflicts Resolve "
        "ListDepartures Unshare"
    ),
    capture_pb2.DESCRIPTOR.services_by_name["Capturing"]: "ListRules DropRule",
    overview_pb2.DESCRIPTOR.services_by_name["Overview"]: "Map Value",
}
METHODS: dict[str, Any] = {
    name: service.methods_by_name[name] for service, names in _ALLOWED.items() for name in names.split()
}


class Calls:
    """To the project that the dashboard was started in, or to another of this machine's, by its key."""

    def __init__(self, project: Project, home: Path) -> None:
        self._home = home
        self._first = project
        self._connections: dict[str, Connection] = {}
        self._lock = threading.Lock()
        self._caller = threading.local()

    def make(self, key: str, name: str, body: bytes) -> dict[str, Any]:
        if name not in METHODS:
            raise NotFoundError("The dashboard has no such call.")
        method = METHODS[name]
        kind = GetMessageClass(method.output_type)
        try:
            request = json_format.Parse(body, GetMessageClass(method.input_type)())
        except (json_format.ParseError, UnicodeError):
            raise InvalidInputError(f"That is not a request for {name}.") from None
        self._caller.notices = []
        path = f"/{method.containing_service.full_name}/{name}"
        replies: Iterator[Any] = self._connection(key).unary_stream(path, response_deserializer=kind.FromString)(
            request
        )
        return {"reply": whole(replies, kind), "notices": self._caller.notices}

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def _notice(self, warning: str) -> None:
        """A connection is shared, and warns in the thread of the call that it concerns."""
        self._caller.notices.append(warning)

    def _connection(self, key: str) -> Connection:
        with self._lock:
            if key not in self._connections:
                projects = {path_key(project.root): project for project in known_projects(self._home)} if key else {}
                if key and key not in projects:
                    raise NotFoundError("That project is no longer on this machine. Choose another.")
                project = projects.get(key, self._first)
                self._connections[key] = Connection(project, self._home, self._notice)
            return self._connections[key]
