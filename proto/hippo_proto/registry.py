"""The projects that have used a home. The gate checks the user's own notes against them all."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hippo_proto.errors import StoreError
from hippo_proto.files import atomic_file, private_folder
from hippo_proto.places import ID_FILE, path_key, store_of
from hippo_proto.project import Project


def entry_path(project: Project, home: Path) -> Path:
    return home / "projects" / f"{path_key(project.root)}.json"


def register(project: Project, home: Path) -> None:
    entry = {"id": project.id, "root": str(project.root), "checkout": str(project.checkout)}
    path, text = entry_path(project, private_folder(home)), json.dumps(entry).encode()
    if not path.exists() or path.read_bytes() != text:
        private_folder(path.parent)
        with atomic_file(path) as file:
            file.write(text)


def registered_projects(home: Path) -> Iterator[Project]:
    """Each as it was last seen. A damaged entry is an error, since the gate would miss its names."""
    for path in sorted((home / "projects").glob("*.json")):
        try:
            entry = json.loads(path.read_bytes())
            yield Project(entry["id"], Path(entry["root"]), Path(entry["checkout"]))
        except (ValueError, LookupError, TypeError):
            raise StoreError(f"{path} is damaged. Delete it, then run `hippo status` in each project.") from None


def located(project: Project) -> Project | None:
    """The project where it was, or under a new name in the same folder."""
    if _id_at(project.root) == project.id:
        return project if project.checkout.exists() else project._replace(checkout=project.root)
    with suppress(OSError):
        for folder in project.root.parent.iterdir():
            if _id_at(folder) == project.id:
                return Project(project.id, folder, folder)
    return None


def known_projects(home: Path) -> Iterator[Project]:
    """Those that can still be found."""
    found = filter(None, map(located, registered_projects(home)))
    return iter({project.root: project for project in found}.values())


def _id_at(root: Path) -> str | None:
    try:
        return Path(store_of(str(root)), ID_FILE).read_bytes().decode(errors="replace").strip()
    except OSError:
        return None
