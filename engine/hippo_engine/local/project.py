"""Finding and creating projects, the machine's home, and the home's list of its projects."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.places import (
    ID_FILE,
    STORE,
    TRAIL_FILE,
    fingerprint,
    home_folder,
    in_main_checkout,
    nearest_project,
    path_key,
    store_of,
    trail_to,
)
from hippo_proto.errors import InvalidInputError, NotFoundError, StoreError

SEAL_FILE = "seal"


def find_home() -> Path:
    return Path(home_folder())


class Project(NamedTuple):
    id: str
    root: Path  # its folder, in the main checkout
    checkout: Path  # the caller's copy of `root`, which differs in a linked git worktree

    @property
    def store(self) -> Path:
        """The store's folder, looked up each time, since an upgrade moves it."""
        return Path(store_of(str(self.root)))

    @property
    def worktree(self) -> str:
        """The checkout's name. The main one is ".", so that the name holds when the project moves."""
        return "." if self.checkout == self.root else os.fsencode(self.checkout).decode(errors="replace")

    @property
    def name(self) -> str:
        return self.root.parent.name if self.root.name == ".bare" else self.root.name.removesuffix(".git")


def find_project(start: Path) -> Project:
    """The nearest folder upward that has a store. A linked worktree uses the store of its main checkout."""
    if not (found := nearest_project(str(start))):
        raise NotFoundError(
            f"No hippo store in {start.resolve()} or above it. Run `hippo init` in the project's top folder."
        )
    id, root, checkout = found
    return Project(id, Path(root), Path(checkout))


def create_project(folder: Path, home: Path) -> tuple[Project, bool]:
    """Make the folder a project, and say whether it is new."""
    root = Path(in_main_checkout(str(folder.resolve())))
    if (root / STORE).resolve() == home:
        raise InvalidInputError(f"{home.parent} is this machine's HIPPO_HOME. Run `hippo init` inside a project.")
    store = Path(store_of(str(root)))
    is_new = not (store / ID_FILE).exists()
    if is_new and (root / STORE).is_dir():  # settings may have come with a clone, and must not be passed over
        store = root / STORE
    if store == root / STORE:
        ignored_folder(root)
    private_folder(store.parent)
    with atomic_file(private_folder(store) / ID_FILE, keep_existing=True) as file:
        file.write(f"{os.urandom(16).hex()}\n".encode())
    if is_new:
        seal(store)
    project = find_project(folder)
    leave_trail(project)
    return project, is_new


def ignored_folder(folder: Path) -> Path:
    """Make `.hippo/` in a folder, with the file that has git ignore it."""
    with atomic_file(private_folder(folder / ".hippo") / ".gitignore", keep_existing=True) as file:
        file.write(b"*\n")
    return folder / ".hippo"


def leave_trail(project: Project) -> None:
    """In a subfolder of a repository, note where its store is, so that the store can follow if the folder moves."""
    trail, path = trail_to(str(project.root), project.id), project.root / TRAIL_FILE
    if trail and project.root.is_dir() and not (path.is_file() and path.read_bytes() == os.fsencode(trail)):
        ignored_folder(project.root)
        with atomic_file(path) as file:
            file.write(os.fsencode(trail))


def seal(store: Path) -> None:
    """Mark the store in a way that a rename keeps, and that no clone, copy or archive can bring along."""
    with atomic_file(store / SEAL_FILE) as file:
        file.write(_fingerprint(store))


def is_sealed(project: Project) -> bool:
    path = project.store / SEAL_FILE
    return path.is_file() and path.read_bytes() == _fingerprint(project.store)


def _fingerprint(store: Path) -> bytes:
    return f"{fingerprint(str(store))}\n".encode()


def user_project(home: Path) -> Project:
    """Return the project that holds the user's own notes.

    The user's own cross-project notes are one more project, inside the home. It is made on first use.
    """
    if has_user_project(home):
        return find_project(home / "user")
    return create_project(private_folder(private_folder(home) / "user"), home)[0]


def has_user_project(home: Path) -> bool:
    return (home / "user" / STORE / ID_FILE).exists()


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
    """Yield the home's projects, each as it was last seen.

    A damaged entry is an error, since the gate would miss its names.
    """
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
    """Yield the home's projects that can still be found."""
    found = filter(None, map(located, registered_projects(home)))
    return iter({project.root: project for project in found}.values())


def _id_at(root: Path) -> str | None:
    try:
        return Path(store_of(str(root)), ID_FILE).read_bytes().decode(errors="replace").strip()
    except OSError:
        return None
