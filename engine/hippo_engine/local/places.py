"""Where a folder's project, the home and a node's files are, as plain strings. It never runs git.

The per-prompt hook needs these answers, and importing pathlib and typing would make it half as slow again.
"""

import os
import zlib
from os.path import basename, dirname, join, realpath

import hippo_proto

STORE = join(".hippo", "mesh")  # under a project's folder, where there is no git
ID_FILE = "project.id"
TRAIL_FILE = join(".hippo", "store-trail")  # by which a subfolder's store is found again after the folder moves
IS_POSIX = hasattr(os, "getuid")  # Windows has no user ids, and its Python no Unix sockets and no `fcntl`
MAX_SOCKET_BYTES = 103  # the limit on macOS, which has the shortest


def home_folder() -> str:
    """Our `mesh` folder inside HIPPO_HOME, which hippo-memory may be using too. It need not exist yet."""
    data = os.environ.get("XDG_DATA_HOME")
    home = os.environ.get("HIPPO_HOME") or (join(data, "hippo") if data else "~/.hippo")
    return join(realpath(os.path.expanduser(home)), "mesh")


def nearest_project(start: str) -> tuple[str, str, str] | None:
    """The id, root and checkout of the nearest folder upward that has a store, in itself or its main checkout."""
    for folder in _upward(realpath(start)):
        for root in dict.fromkeys((in_main_checkout(folder), folder)):
            if os.path.isfile(id_file := join(store_of(root), ID_FILE)):
                return _read(id_file), root, folder
    return None


def store_of(root: str) -> str:
    """The folder that holds a project's store now. If it has none, the one that would."""
    proper = proper_store(root)
    for store in (proper, join(root, STORE)):
        if os.path.isfile(join(store, ID_FILE)):
            return store
    return _store_left_behind(root) or proper


def proper_store(root: str) -> str:
    """Where a project's store belongs: in git's own folder, which no git command cleans, stashes or pushes.

    That folder moves with the project, is mounted with it in a container, and is shared by its worktrees.
    """
    top, git_folder = _repository(root)
    if not git_folder or _lies_in(root, git_folder) or _lies_in(root, home_folder()):
        return join(root, STORE)
    return join(git_folder, "hippo", _store_name(os.path.relpath(root, top)))


def trail_to(root: str, project_id: str) -> str | None:
    """The text of a subfolder's TRAIL_FILE. None where the store moves with the project by itself."""
    top, _ = _repository(root)
    if top == root or proper_store(root) == join(root, STORE):
        return None
    return "\n".join((project_id, top, os.path.relpath(root, top)))


def in_main_checkout(folder: str) -> str:
    """The same folder in the repository's main checkout, or under the repository itself if that is bare."""
    top, git_folder = _repository(folder)
    if not git_folder or git_folder == _own_git_folder(top):  # no repository, a main checkout, or a submodule
        return folder
    main = dirname(git_folder) if basename(git_folder) == ".git" else git_folder
    return os.path.normpath(join(main, os.path.relpath(folder, top)))


def folder_in(checkout: str, folder: str) -> str:
    """Name a folder from the top of the checkout. The top is "", and so is any folder outside."""
    return folder[len(checkout) + 1 :].replace(os.sep, "/") if _lies_in(folder, checkout) else ""


def is_within(inner: str, outer: str) -> bool:
    """Compare folders that are named from the top of the project, which is ""."""
    return not outer or f"{inner}/".startswith(f"{outer}/")


def folders_to_top(checkout: str) -> list[str]:
    """Name the folders of the repository above a project that is only a part of it: `..`, `../..` and so on."""
    top, git_folder = _repository(checkout)
    if not git_folder or top == realpath(os.path.expanduser("~")):  # a home in git is dotfiles
        return []
    return ["/".join([".."] * depth) for depth in range(1, _upward(checkout).index(top) + 1)]


def head_files(checkout: str) -> list[str]:
    """Name, from the checkout, the files that git writes when it commits, pulls or switches branch."""
    return [_git_file(checkout, name) for name in ("HEAD", "logs/HEAD", "reftable/tables.list")]


def index_file(checkout: str) -> str:
    return _git_file(checkout, "index")


def fingerprint(store: str) -> str:
    """Return a mark of a store that a rename keeps, and that no clone, copy or archive can bring along."""
    status = os.stat(join(store, ID_FILE))
    return f"{status.st_ino} {status.st_mtime_ns}"


def node_key(project_id: str, root: str) -> str:
    """Name a project's node. The path is part of the key, because a copied project keeps its id."""
    return "".join(char for char in project_id if char in "0123456789abcdef")[:8] + path_key(root)


def socket_path(home: str, key: str, suffix: str) -> str:
    beside = join(home, "run", key + suffix)
    is_plain = beside.isascii() and all(char.isalnum() or char in "_/. -" for char in beside)  # gRPC reads a URI
    if not IS_POSIX or (is_plain and len(beside) <= MAX_SOCKET_BYTES):
        return beside
    # Not TMPDIR, which differs between a shell and a hook, and can be deep too.
    return f"/tmp/hippo-{os.getuid()}/{path_key(home)}-{key}{suffix}"


def path_key(path: str | os.PathLike[str]) -> str:
    return f"{zlib.crc32(os.fsencode(path)):08x}"


def build() -> tuple[int, ...]:
    """Return a key that orders installations: by version, then by time of installation."""
    numbers = "".join(char if char.isdecimal() else " " for char in hippo_proto.__version__).split()
    return *map(int, numbers[:3]), int(os.stat(hippo_proto.__file__).st_mtime)


def _repository(folder: str) -> tuple[str, str]:
    """The top of the work tree around a folder, and the git folder that its worktrees share, or "" for none."""
    top = next((above for above in _upward(folder) if os.path.lexists(join(above, ".git"))), folder)
    own = _own_git_folder(top)
    if not os.path.isfile(join(own, "HEAD")):
        return top, ""
    try:
        return top, realpath(join(own, _read(join(own, "commondir"))))
    except OSError:
        return top, own


def _git_file(checkout: str, name: str) -> str:
    return os.path.relpath(join(_own_git_folder(_repository(checkout)[0]), name), checkout)


def _own_git_folder(top: str) -> str:
    """Return `.git`, or in a worktree or a submodule, the folder that this file names."""
    path = join(top, ".git")
    if os.path.isfile(path):
        path = join(top, _read(path).removeprefix("gitdir:").strip())
    return realpath(path)


def _store_name(relative: str) -> str:
    return "store" if relative == "." else f"store-{path_key(relative)}"


def _store_left_behind(root: str) -> str | None:
    """The store that `root` had before it moved, or became a repository. A copy, whose original remains, has none."""
    try:
        project_id, old_top, relative = _read(join(root, TRAIL_FILE)).split("\n")
    except (OSError, ValueError):
        return None
    for top in (_repository(root)[0], old_top):
        was = join(top, relative)
        id_file = join(_repository(top)[1] or top, "hippo", _store_name(relative), ID_FILE)
        if (was == root or not os.path.exists(was)) and os.path.isfile(id_file) and _read(id_file) == project_id:
            return dirname(id_file)
    return None


def _lies_in(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode(errors="surrogateescape").strip()
