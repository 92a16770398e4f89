"""Starting, finding and stopping nodes. A node is known by its lock and its socket, never by a recorded pid."""

import json
import os
import signal
import socket
import struct
import sys
import time
from contextlib import closing, suppress

import grpc

from hippo_engine.local import loopback
from hippo_engine.local.address import Address, check_can_listen, spawn
from hippo_engine.local.places import IS_POSIX
from hippo_engine.local.project import Project
from hippo_proto import __version__
from hippo_proto.errors import UnavailableError
from hippo_proto.limits import MAX_MESSAGE_BYTES
from hippo_proto.v1.node_pb2 import Empty, ProcessInfo
from hippo_proto.v1.node_pb2_grpc import ProcessStub

START_SECONDS = 60
CONNECT_SECONDS = 5
STOP_SECONDS = 10
POLL_SECONDS = 0.01


def open_channel(address: Address) -> grpc.Channel:
    options = [
        ("grpc.enable_http_proxy", 0),
        ("grpc.use_local_subchannel_pool", 1),  # or a new channel would inherit the back-off of a dead node's
        ("grpc.min_reconnect_backoff_ms", CONNECT_SECONDS * 1000),  # which is also the time-out for connecting
        ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ]
    return grpc.insecure_channel(f"unix:{address.socket}", options)


def ensure_running(project: Project, address: Address) -> bool:
    """Start the node unless it runs. False where no node can: the caller then serves itself."""
    if not IS_POSIX or os.environ.get("HIPPO_IN_PROCESS"):
        return False
    try:
        return address.answers() or _start(project, address)
    except OSError:
        return False


def describe(address: Address) -> ProcessInfo | None:
    if not IS_POSIX:
        pid = address.answers() and json.loads(address.hook_socket.read_bytes())["pid"]
        return ProcessInfo(pid=pid, version=__version__) if pid else None
    try:
        with open_channel(address) as channel:
            # Before connecting times out, which could not be told from there being no node.
            return ProcessStub(channel).Describe(Empty(), timeout=CONNECT_SECONDS - 1)
    except grpc.RpcError as failure:
        if failure.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            raise UnavailableError(f"The node at {address.socket} does not answer. Run `hippo node stop`.") from None
        return None


def stop(address: Address) -> bool:
    """Stop the node, by force if it hangs, and wait until it has gone. False if there was none."""
    give_up, found, killed = time.monotonic() + STOP_SECONDS, False, False
    while address.is_claimed():
        found = True
        if time.monotonic() > give_up:
            if killed or not _kill_listener(address):
                raise UnavailableError(f"The node that holds {address.lock} does not stop. End its process.")
            give_up, killed = time.monotonic() + STOP_SECONDS, True
        with suppress(grpc.RpcError, OSError):  # it may be starting, or stopping already
            _ask_to_stop(address)
        time.sleep(POLL_SECONDS)
    return found


def _ask_to_stop(address: Address) -> None:
    if IS_POSIX:
        with open_channel(address) as channel:
            ProcessStub(channel).Stop(Empty(), timeout=1)
    else:  # it listens to hooks alone, and gives way to one of a later build
        with closing(loopback.connect(str(address.hook_socket), 1)) as connection:
            connection.sendall(json.dumps({"build": [sys.maxsize]}).encode() + b"\n")


def _kill_listener(address: Address) -> bool:
    """Kill the process that listens at an address.

    Only the kernel's word on who listens there can be trusted. False where it gives none.
    """
    credentials = struct.Struct("3i")  # pid, uid, gid
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(1)
            probe.connect(str(address.socket))
            pid, uid, _ = credentials.unpack(probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size))
        if pid <= 0 or uid != os.getuid():  # a pid of 0 is a process in another namespace
            return False
        os.kill(pid, signal.SIGKILL)
    except (OSError, AttributeError):  # SO_PEERCRED is Linux's
        return False
    return True


def _start(project: Project, address: Address) -> bool:
    check_can_listen(address)
    give_up = time.monotonic() + START_SECONDS
    node = None
    while not address.answers():
        # A node that fails to start would fail in this process too, where the reason can be told.
        if time.monotonic() > give_up or (node and node.poll()):
            return False
        if node is None or node.poll() == 0:
            node = spawn(project, address)
        time.sleep(POLL_SECONDS)
    return True
