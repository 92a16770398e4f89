"""`hippo-hook HOST EVENT`: pass the event to the project's node, and print its answer as the host wants it.

A host takes some exit codes as an order to drop the user's prompt, so nothing here may fail loudly or wait long.
"""

import _socket  # `socket` itself adds enums and selectors, a tenth of the whole run
import json
import os
import select
import sys
import time

from hippo_engine.local import hooks, places
from hippo_hook.moments import OWN_EVENTS, Moments, OutdatedError
from hippo_hosts import host_named
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from collections.abc import Callable

WAIT_SECONDS = 0.7  # leaves time to start Python, and to write the spool, within a second
COLD_SECONDS = 6  # for a node that has to start, or to load its model
SLOW_SECONDS = 0.25
POLL_SECONDS = 0.02
MAX_PAYLOAD_BYTES = 32 * 1024**2
USAGE = "Usage: hippo-hook HOST EVENT < PAYLOAD\nCoding agents run this. `hippo hook install HOST` sets that up.\n"


def run() -> None:
    try:
        if len(sys.argv) != 3:
            os.write(2, USAGE.encode())
        elif output := _reply(*fire(sys.argv[1], sys.argv[2], {})):
            sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
            sys.stdout.flush()
    except Exception as error:
        # Not the exception's own words, which may quote the prompt.
        os.write(2, f"hippo-hook left this event out ({type(error).__name__}).\n".encode())
    finally:
        os._exit(0)


def fire(host: str, name: str, defaults: Json) -> tuple[Json, Json]:
    """The event on standard input, and the answer to it. Both are empty where there is nothing to do."""
    deadline = time.monotonic() + float(os.environ.get("HIPPO_HOOK_SECONDS") or WAIT_SECONDS)
    event = host_named(host).read_event(name, defaults | _read_payload(deadline))
    project = event and places.nearest_project(event["cwd"])
    if not project:
        return _without_a_project(event)
    home = places.home_folder()
    event.update(checkout=project[2], cwd=os.path.realpath(event["cwd"]))
    try:
        own = _at_its_moment(project, home, event, deadline) if event.get("auto_context", True) else {}
    except (OSError, ValueError, ImportError):  # without the marks or the shell parser, the call goes ahead
        own = {}
    deadline = max(deadline, time.monotonic() + event.pop("time_left", 0))
    answer = {} if event["kind"] in OWN_EVENTS else _from_node(project, home, event, deadline)
    if moment := own.pop("context", ""):
        answer["context"] = hooks.wrap(moment, hooks.unwrap(answer.get("context", "")))
    return event, answer | own


def _without_a_project(event: Json) -> tuple[Json, Json]:
    if not event or event["kind"] != "start" or not event.get("carries_notice") or event.get("agent"):
        return {}, {}
    from hippo_hook.invitation import invitation

    notice = invitation(event["cwd"], places.home_folder())
    return (event, {"notice": notice}) if notice else ({}, {})


def _at_its_moment(project: tuple[str, str, str], home: str, event: Json, deadline: float) -> Json:
    """Answer from the node's file. After a pull or an edit has outdated that, a node is asked for a new one first."""
    store = places.store_of(project[1])
    try:
        return Moments(store, home, event, may_be_renewed=True).answer()
    except OutdatedError:
        place = {name: event[name] for name in ("host", "session", "checkout", "cwd")}
        event["time_left"] = deadline - time.monotonic()  # the event itself is not to pay for this
        _from_node(project, home, place | {"kind": "outdated"}, deadline)
        return Moments(store, home, event).answer()


def _from_node(project: tuple[str, str, str], home: str, event: Json, deadline: float) -> Json:
    """Ask the node. An event that needs a search waits for one that starts, and any other does without."""
    event.update(id=os.urandom(8).hex(), build=places.build(), at=time.time())
    event["fake_now"] = os.environ.get("HIPPO_FAKE_NOW", "")
    if event["kind"] == "end":
        from hippo_hook import cold

        cold.hand_over(project, home, event)
    path, patience = (
        places.socket_path(home, places.node_key(*project[:2]), hooks.SOCKET_SUFFIX),
        deadline + COLD_SECONDS,
    )
    answer = _ask(path, event, deadline, patience)
    if not answer.get("later"):
        return answer
    from hippo_hook import cold

    if cold.is_worth_waiting_for(project, event):
        while (answer.get("absent") or answer.get("leaving")) and time.monotonic() < patience:
            if not cold.start_node(project, home):
                break
            time.sleep(POLL_SECONDS)
            answer = _ask(path, event, patience, patience)
    return cold.stand_in(project, home, event, answer, deadline) if answer.get("later") else answer


def _reply(event: Json, answer: Json) -> Json:
    return event and host_named(event["host"]).reply(event, answer)


def _read_payload(deadline: float) -> Json:
    """Read the JSON object on standard input, or return an empty one.

    A host that leaves the pipe open is not waited for.
    """
    data = bytearray()
    if places.IS_POSIX:
        _read_into(data, lambda: select.select([0], [], [], max(deadline - time.monotonic(), 0))[0])
    else:  # where `select` takes only sockets
        import threading

        reader = threading.Thread(target=_read_into, args=[data, lambda: True], daemon=True)
        reader.start()
        reader.join(deadline - time.monotonic())
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError):
        payload = None
    if isinstance(payload, dict):
        return payload
    if data.strip():
        os.write(2, b"hippo-hook ignored a payload that is not one JSON object of at most 32 MiB.\n")
    return {}


def _read_into(data: bytearray, is_ready: "Callable[[], object]") -> None:
    while len(data) <= MAX_PAYLOAD_BYTES and is_ready() and (chunk := os.read(0, 1024**2)):
        data += chunk


def _connect(path: str, seconds: float) -> _socket.socket:
    if not places.IS_POSIX:
        from hippo_engine.local import loopback

        return loopback.connect(path, seconds)
    if os.lstat(os.path.dirname(path)).st_uid != os.getuid():
        raise PermissionError(path)
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def _ask(path: str, event: Json, deadline: float, patience: float) -> Json:
    """Send an event, and wait for the answer until the deadline, or until `patience` if the node asks for that."""
    connection, line = None, b""
    try:
        connection = _connect(path, max(deadline - time.monotonic(), 0.01))
        connection.sendall(json.dumps(event).encode() + b"\n")
        if not select.select([connection], [], [], min(SLOW_SECONDS, max(deadline - time.monotonic(), 0)))[0]:
            from hippo_hook import cold

            cold.make_storable(event)  # while waiting, so that little is left to do if the wait is in vain
        while not line.endswith(b"\n"):
            connection.settimeout(max(deadline - time.monotonic(), 0.01))
            if not (chunk := connection.recv(65536)):
                raise ConnectionResetError(path)
            deadline = patience if chunk.startswith(b"\n") else deadline
            line = (line + chunk).lstrip(b"\n")
    except (FileNotFoundError, ConnectionRefusedError):
        return {"later": True, "absent": True}
    except OSError:
        return {"later": True}
    finally:
        if connection:
            connection.close()
    answer: Json = json.loads(line)
    return answer
