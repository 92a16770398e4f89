"""How a client and a node find each other. Standard library only."""

import os
import socket
import stat
from pathlib import Path
from typing import NamedTuple

from hippo_proto import hooks
from hippo_proto.files import private_folder
from hippo_proto.places import node_key, socket_path
from hippo_proto.project import Project

NOW_KEY = "hippo-now"
BUILD_KEY = "hippo-build"
CALL_KEY = "hippo-call"
CHECKOUT_KEY = "hippo-checkout-bin"
SESSION_KEY = "hippo-session-bin"
AGENT_KEY = "hippo-agent"  # not empty if a coding agent makes the call
NOTICE_KEY = "hippo-notice-bin"
ERROR_KEY = "hippo-error"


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
    def starting(self) -> Path:
        """Left by a hook that starts the node. The node removes it once it listens, or writes in it why it cannot."""
        return self.lock.with_suffix(".starting")

    @property
    def socket(self) -> Path:
        return Path(socket_path(str(self.home), self.key, ".sock"))

    @property
    def hook_socket(self) -> Path:
        return Path(socket_path(str(self.home), self.key, hooks.SOCKET_SUFFIX))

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
        """Hold the node's lock for the rest of this process's life, unless another process has it."""
        if self.lock.exists() and os.path.samestat(os.fstat(0), self.lock.stat()):  # handed over by `spawn`
            os.dup(0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or the node's children would hold it too
            return True
        return self.take_lock() is not None

    def take_lock(self) -> int | None:
        """A descriptor that holds the node's lock, unless another process has it."""
        import fcntl

        descriptor = os.open(self.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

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
    return Address(home, node_key(project.id, str(project.root)))


def addresses_in(home: Path) -> list[Address]:
    return [Address(home, lock.stem) for lock in sorted((home / "run").glob("*.lock"))]
