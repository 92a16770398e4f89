"""Where a folder's project, the home and a node's files are, as plain strings. It never runs git.

The per-prompt hook needs these answers, and importing pathlib and typing would make it half as slow again.
"""

import os
import zlib
from os.path import basename, dirname, join, realpath

import hippo_proto

STORE = join(".hippo", "mesh")
ID_FILE = "project.id"
MAX_SOCKET_BYTES = 103  # the limit on macOS, which has the shortest


def home_folder() -> str:
    """Our `mesh` folder inside HIPPO_HOME, which hippo-memory may be using too. It need not exist yet."""
    data = os.environ.get("XDG_DATA_HOME")
    home = os.environ.get("HIPPO_HOME") or (join(data, "hippo") if data else "~/.hippo")
    return join(realpath(os.path.expanduser(home)), "mesh")


def nearest_project(start: str) -> tuple[str, str, str] | None:
    """The id, root and checkout of the nearest folder upward that has a store, in itself or its main checkout."""
    for folder in _upward(realpath(start)):
        for root in (in_main_checkout(folder), folder):
            if os.path.isfile(id_file := join(root, STORE, ID_FILE)):
                return _read(id_file), root, folder
    return None


def in_main_checkout(folder: str) -> str:
    """The same folder in the repository's main checkout, or under the repository itself if that is bare."""
    top = next((above for above in _upward(folder) if os.path.lexists(join(above, ".git"))), folder)
    try:
        admin = join(top, _read(join(top, ".git")).removeprefix("gitdir:").strip())
        common = realpath(join(admin, _read(join(admin, "commondir"))))
    except OSError:  # no repository, a main checkout, or a submodule
        return folder
    main = dirname(common) if basename(common) == ".git" else common
    return os.path.normpath(join(main, os.path.relpath(folder, top)))


def node_key(project_id: str, root: str) -> str:
    """The path is part of the key, because a copied project keeps its id."""
    return "".join(char for char in project_id if char in "0123456789abcdef")[:8] + path_key(root)


def socket_path(home: str, key: str, suffix: str) -> str:
    beside = join(home, "run", key + suffix)
    is_plain = beside.isascii() and all(char.isalnum() or char in "_/. -" for char in beside)  # gRPC reads a URI
    if is_plain and len(beside) <= MAX_SOCKET_BYTES:
        return beside
    # Not TMPDIR, which differs between a shell and a hook, and can be deep too.
    return f"/tmp/hippo-{os.getuid()}/{path_key(home)}-{key}{suffix}"


def path_key(path: str | os.PathLike[str]) -> str:
    return f"{zlib.crc32(os.fsencode(path)):08x}"


def build() -> tuple[int, ...]:
    """Orders installations: by version, then by time of installation, which tells two builds from git apart."""
    numbers = "".join(char if char.isdecimal() else " " for char in hippo_proto.__version__).split()
    return *map(int, numbers[:3]), int(os.stat(hippo_proto.__file__).st_mtime)


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode(errors="surrogateescape").strip()
