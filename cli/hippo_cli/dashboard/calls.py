"""The RPCs that the page may make, as JSON in and JSON out."""

import threading
from pathlib import Path
from typing import Any

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from hippo_cli.dashboard.moment import told_at
from hippo_client.connection import Connection, whole
from hippo_engine.local.places import path_key
from hippo_engine.local.project import Project, has_user_project, known_projects, located, user_project
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.v1 import capture_pb2, node_pb2, overview_pb2

_ALLOWED = {
    node_pb2.DESCRIPTOR.services_by_name["Node"]: (
        "Status Inspect Pin Restore Forget ListReview Review ListConflicts Resolve ListDepartures Unshare "
        "RepoAdd RepoTakeOut"
    ),
    capture_pb2.DESCRIPTOR.services_by_name["Capturing"]: "ListRules DropRule",
    overview_pb2.DESCRIPTOR.services_by_name["Overview"]: "Browse Edit ListUndoable Undo Preview Map Value",
}
METHODS: dict[str, Any] = {
    name: service.methods_by_name[name] for service, names in _ALLOWED.items() for name in names.split()
}


class Calls:
    """The page's calls to any of this machine's projects, by its key."""

    def __init__(self, first: Project, home: Path) -> None:
        self._first = first
        self._home = home
        self._connections: dict[str, tuple[Project, Connection]] = {}
        self._lock = threading.Lock()
        self._caller = threading.local()

    def menu(self) -> list[dict[str, object]]:
        notes = self._notes()
        return [
            {
                "key": key,
                "name": "Your own notes" if project in notes else project.name,
                "root": str(project.root),
                "is_notes": project in notes,
            }
            for key, project in self._projects().items()
        ]

    def make(self, key: str, name: str, body: bytes) -> dict[str, Any]:
        if name == "Moment":
            self.make(key, "Preview", b"{}")  # which brings the hook's files up to date
            return {"reply": told_at(self._connection(key)[0], self._home, body), "notices": []}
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
        call = self._connection(key)[1].unary_stream(path, response_deserializer=kind.FromString)
        return {"reply": whole(call(request), kind), "notices": self._caller.notices}

    def close(self) -> None:
        for _, connection in self._connections.values():
            connection.close()

    def _notice(self, warning: str) -> None:
        """Keep a warning for the call that caused it.

        A connection is shared, and warns in the thread of the call that it concerns.
        """
        self._caller.notices.append(warning)

    def _connection(self, key: str) -> tuple[Project, Connection]:
        with self._lock:
            if (known := self._connections.get(key)) and located(known[0]) != known[0]:
                self._connections.pop(key)[1].close()
            if key not in self._connections:
                if not (project := self._projects().get(key)):
                    raise NotFoundError("That project was moved or deleted. Reload the page, and choose one.")
                self._connections[key] = project, Connection(project, self._home, self._notice)
            return self._connections[key]

    def _projects(self) -> dict[str, Project]:
        """The one that the dashboard was started in comes first, as it was found: that may be a worktree."""
        others = [*sorted(known_projects(self._home), key=lambda project: project.name), *self._notes()]
        projects: dict[str, Project] = {}
        for project in filter(None, [located(self._first), *others]):
            projects.setdefault(path_key(project.root), project)
        return projects

    def _notes(self) -> list[Project]:
        return [user_project(self._home)] if has_user_project(self._home) else []
