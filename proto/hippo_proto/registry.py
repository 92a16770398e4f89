"""The projects that have used a home. The gate checks the user's own notes against them all."""

import json
from collections.abc import Iterator
from pathlib import Path

from hippo_proto.errors import StoreError
from hippo_proto.files import atomic_file, private_folder
from hippo_proto.places import path_key
from hippo_proto.project import Project


def register(project: Project, home: Path) -> None:
    entry = {"id": project.id, "root": str(project.root), "checkout": str(project.checkout)}
    path = private_folder(private_folder(home) / "projects") / f"{path_key(project.root)}.json"
    text = json.dumps(entry).encode()
    if not path.exists() or path.read_bytes() != text:
        with atomic_file(path) as file:
            file.write(text)


def known_projects(home: Path) -> Iterator[Project]:
    """Those that are still where they were. A damaged entry is an error, since the gate would miss its names."""
    for path in sorted((home / "projects").glob("*.json")):
        try:
            entry = json.loads(path.read_bytes())
            project = Project(entry["id"], Path(entry["root"]), Path(entry["checkout"]))
        except (ValueError, LookupError, TypeError):
            raise StoreError(f"{path} is damaged. Delete it, then run `hippo status` in each project.") from None
        if project.store.exists():
            yield project if project.checkout.exists() else project._replace(checkout=project.root)
