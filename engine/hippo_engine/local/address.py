"""How a client or a hook finds a project's node, and starts it."""

import os
import socket
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hippo_engine.local import hooks
from hippo_engine.local.files import private_folder
from hippo_engine.local.places import IS_POSIX, node_key, socket_path
from hippo_engine.local.project import Project

MAX_LOG_BYTES = 1024**2
CLAIM_SECONDS = 2
POLL_SECONDS = 0.02
_WINDOWS_FLAGS = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_NODE_ENVIRONMENT = {
    "GRPC_DNS_RESOLVER": "native",  # gRPC's own resolver knows no mDNS or VPN names
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    "GRPC_VERBOSITY": "NONE",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # glibc would otherwise keep a heap for each of the server's threads
}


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
        """The file that a hook leaves when it starts the node.

        The node removes it once it listens, or writes in it why it cannot.
        """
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
        if not IS_POSIX:  # the home's own permissions hold
            return
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
            raise PermissionError(f"{self.socket.parent} belongs to someone else")
        if found.st_mode & 0o077:
            self.socket.parent.chmod(0o700)

    def claim(self) -> bool:
        """Hold the node's lock for the rest of this process's life, unless another process has it."""
        if not IS_POSIX:  # where asking about a lock takes it for a moment
            return any(self.take_lock() is not None for _ in _polls(CLAIM_SECONDS / 10))
        if self.lock.exists() and os.path.samestat(os.fstat(0), self.lock.stat()):  # handed over by `spawn`
            os.dup(0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or the node's children would hold it too
            return True
        return self.take_lock() is not None

    def take_lock(self) -> int | None:
        """A descriptor that holds the node's lock, unless another process has it."""
        descriptor = os.open(self.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _lock(descriptor, shared=False)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

    def is_claimed(self) -> bool:
        """Whether a node is starting, running or stopping."""
        try:
            with self.lock.open("rb") as lock:
                _lock(lock.fileno(), shared=True)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    def answers(self) -> bool:
        """Whether a node listens. Raises OSError where sockets are forbidden."""
        if not IS_POSIX:
            return self.hook_socket.exists() and self.is_claimed()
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


def check_can_listen(address: Address) -> None:
    """Check that a socket can be bound.

    Raises OSError in a sandbox that forbids listening, so that nothing there starts a node only to see it die.
    """
    address.prepare()
    if not IS_POSIX:
        return
    trial = address.socket.with_name(f"{os.urandom(4).hex()}.try")
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.bind(str(trial))
            probe.listen()
    finally:
        trial.unlink(missing_ok=True)


def spawn(project: Project, address: Address) -> subprocess.Popen[bytes] | None:
    """Start the node, unless its lock is held.

    The node inherits the lock as its standard input, so it counts as running from this moment: racing callers
    start no second one, and `hippo node stop` cannot miss it. Windows hands no lock on, so there this
    waits until the node has taken it.
    """
    if (lock := address.take_lock()) is None:
        return None
    if not IS_POSIX:
        os.close(lock)
        lock = os.open(os.devnull, os.O_RDONLY)
    environment = os.environ | _NODE_ENVIRONMENT | {"HIPPO_HOME": str(address.home.parent)}
    environment.pop("HIPPO_FAKE_NOW", None)  # it is the clock of one command, not of the node
    try:
        is_long = address.log.exists() and address.log.stat().st_size > MAX_LOG_BYTES
        with address.log.open("wb" if is_long else "ab") as log:
            node = subprocess.Popen(
                [sys.executable, "-P", "-m", "hippo_node", project.checkout],
                cwd="/",
                env=environment,
                stdin=lock,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=_WINDOWS_FLAGS,
            )
    finally:
        os.close(lock)
    threading.Thread(target=node.wait, daemon=True).start()  # so that a long-lived caller gathers no zombies
    for _ in () if IS_POSIX else _polls(CLAIM_SECONDS):
        if address.is_claimed() or node.returncode is not None:
            break
    return node


def _lock(descriptor: int, *, shared: bool) -> None:
    """Lock a file until it is closed. Raises BlockingIOError if another process holds it."""
    if IS_POSIX:
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        return
    import msvcrt

    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)  # type: ignore[attr-defined]
    except PermissionError:
        raise BlockingIOError from None


def _polls(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield
        time.sleep(POLL_SECONDS)
