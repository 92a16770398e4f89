"""How a client and a node find each other. Standard library only."""

import os
import re
import socket
import stat
import zlib
from pathlib import Path
from typing import NamedTuple

import hippo_proto
from hippo_proto.files import private_folder
from hippo_proto.project import Project

NOW_KEY = "hippo-now"
BUILD_KEY = "hippo-build"
CHECKOUT_KEY = "hippo-checkout-bin"
SESSION_KEY = "hippo-session-bin"
NOTICE_KEY = "hippo-notice-bin"
ERROR_KEY = "hippo-error"

MAX_SOCKET_BYTES = 103  # the limit on macOS, which has the shortest
_PLAIN_PATH = re.compile(r"[\w/. -]+", re.ASCII)  # gRPC reads an address as a URI


class Address(NamedTuple):
    """One node's files. There is a node per store and home, since a node also serves its home's global store."""

    home: Path
    key: str

    @property
    def lock(self) -> Path:
        return self.home / "run" / f"{self.key}.lock"

    @property
    def log(self) -> Path:
        return self.lock.with_suffix(".log")

    @property
    def socket(self) -> Path:
        beside = self.lock.with_suffix(".sock")
        if len(bytes(beside)) <= MAX_SOCKET_BYTES and _PLAIN_PATH.fullmatch(str(beside)):
            return beside
        # Not TMPDIR, which differs between a shell and a hook, and can be deep too.
        return Path(f"/tmp/hippo-{os.getuid()}", f"{path_key(self.home)}-{self.key}.sock")

    def prepare(self) -> None:
        """Make the folders. Raises OSError if the socket's is not this user's alone."""
        private_folder(self.home)
        private_folder(self.lock.parent)
        found = private_folder(self.socket.parent).lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
            raise PermissionError(f"{self.socket.parent} belongs to someone else")
        if found.st_mode & 0o077:
            self.socket.parent.chmod(0o700)

    def claim(self) -> bool:
        """Take the node's lock for the rest of this process's life, unless another process has it."""
        import fcntl

        descriptor = os.open(self.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        return True

    def is_claimed(self) -> bool:
        """Whether a node is starting, running or stopping."""
        import fcntl

        try:
            with self.lock.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    def answers(self) -> bool:
        """Whether a node listens. Raises OSError where sockets are forbidden."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(1)
            try:
                if self.socket.parent.lstat().st_uid != os.getuid():
                    return False
                probe.connect(str(self.socket))
            except (FileNotFoundError, ConnectionRefusedError):
                return False
            except (TimeoutError, BlockingIOError):  # it listens, with a full queue
                pass
        return True


def address_of(project: Project, home: Path) -> Address:
    """The path is part of the key, because a copied project keeps its id."""
    return Address(home, f"{re.sub(r'[^0-9a-f]', '', project.id)[:8]}{path_key(project.root)}")


def addresses_in(home: Path) -> list[Address]:
    return [Address(home, lock.stem) for lock in sorted((home / "run").glob("*.lock"))]


def build() -> tuple[int, ...]:
    """Orders installations: by version, then by time of installation, which tells two builds from git apart."""
    major, minor, patch = map(int, re.findall(r"\d+", hippo_proto.__version__)[:3])
    return major, minor, patch, int(Path(hippo_proto.__file__).stat().st_mtime)


def path_key(path: Path) -> str:
    return f"{zlib.crc32(bytes(path)):08x}"
