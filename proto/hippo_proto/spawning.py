"""Starting a node's process, for the client and the hook. Standard library only."""

import os
import socket
import subprocess
import sys
import threading

from hippo_proto.address import Address
from hippo_proto.project import Project

MAX_LOG_BYTES = 1024**2
_NODE_ENVIRONMENT = {
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    "GRPC_VERBOSITY": "NONE",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # glibc would otherwise keep a heap for each of the server's threads
}


def check_can_listen(address: Address) -> None:
    """Raises OSError in a sandbox that forbids listening, so that nothing there starts a node only to see it die."""
    address.prepare()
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
    start no second one, and `hippo node stop` cannot miss it.
    """
    if (lock := address.take_lock()) is None:
        return None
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
            )
    finally:
        os.close(lock)
    threading.Thread(target=node.wait, daemon=True).start()  # so that a long-lived caller gathers no zombies
    return node
