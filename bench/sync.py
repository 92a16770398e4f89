"""Sync speed against real `hippo peer serve` processes on loopback: `python -m bench.sync [--quick]`."""

import math
import os
import re
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPConnection
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import NamedTuple

from hippo_peer.circles import joining, members, publishing
from hippo_peer.circles.cards import card_text, own_card, update_card
from hippo_peer.clearance import ClearedLesson
from hippo_peer.identity.keys import SigningKey, signed_by
from hippo_peer.machine import Machine as Member
from hippo_peer.opening import open_machine
from hippo_peer.serving.arrivals import MAX_PER_ADDRESS
from hippo_peer.store.tables import batches
from hippo_peer.sync.client import CALL_SECONDS
from hippo_peer.sync.rounds import sync_all
from hippo_peer.views import ProjectRef
from tests.machines import Machine, free_port, wait_until
from tests.peer.mesh.rig import unfinished_calls
from tests.postgres import find_programs, running_postgres

Row = tuple[str, str, str]

TEAM = "acme"
PROJECT = ProjectRef("0" * 32, "bench", "")
IDLE_SYNCS = 30
MEMBERS_AT_ONCE = 8
UNFINISHED_CALLS = 1000


class FirstSync(NamedTuple):
    wall_rate: float  # records a second
    cpu_rate: float  # records per second of the receiver's CPU
    bare_wall_rate: float
    bare_cpu_rate: float
    peak_mib: float


def lessons(number: int) -> Iterator[ClearedLesson]:
    for _ in range(number):
        text = f"A lesson of an ordinary length. {os.urandom(100).hex()}"
        yield ClearedLesson(os.urandom(16).hex(), text, ("ci",), ("python",), "lesson", "", datetime.now(UTC))


def team_with_hub(
    folder: Path, size: int, cleanup: ExitStack, database_url: str | None = None, options: Sequence[str] = ()
) -> list[Member]:
    """A running hub and the members of its circle, the hub first."""
    host, port = Machine(folder / "hub", cleanup, {"HIPPO_DATABASE_URL": database_url or ""}), free_port()
    hub = cleanup.enter_context(closing(open_machine(host.home / ".hippo" / "mesh", database_url=database_url)))
    update_card(hub, addresses=(f"127.0.0.1:{port}",))
    joining.create(hub, TEAM)
    team = [cleanup.enter_context(closing(open_machine(folder / str(number)))) for number in range(size)]
    for member in team:
        joining.join(member, members.invite(hub, [card_text(update_card(member))], TEAM).invite)
    host.serve(port, *options)
    return [hub, *team]


def publish(member: Member, number: int) -> None:
    for batch in batches(lessons(number)):
        publishing.publish(member, member.circle(TEAM).id.hex(), batch, PROJECT)


def first_sync(home: Path, expected: int) -> FirstSync:
    """Runs in a fresh process. Bare checks are timed between the pages, so that both meet the same load."""
    key, message = SigningKey(os.urandom(32)), os.urandom(400)
    signature, checks, bare_wall, bare_cpu = key.sign(message), 0, 0.0, 0.0

    def check_bare(*_: object) -> None:
        nonlocal checks, bare_wall, bare_cpu
        wall, cpu = time.perf_counter(), time.process_time()
        checks += sum(signed_by(key.public, signature, message) for _ in range(100))
        bare_wall, bare_cpu = bare_wall + time.perf_counter() - wall, bare_cpu + time.process_time() - cpu

    with closing(open_machine(home)) as member:
        wall, cpu = time.perf_counter(), time.process_time()
        report = sync_all(member, check_bare)
        wall, cpu = time.perf_counter() - wall - bare_wall, time.process_time() - cpu - bare_cpu
    assert report.received >= expected, report
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return FirstSync(report.received / wall, report.received / cpu, checks / bare_wall, checks / bare_cpu, peak)


def idle_seconds(member: Member) -> float:
    started = time.perf_counter()
    report = sync_all(member)
    assert report.peers[0].ok, report
    return time.perf_counter() - started


def one_peer(folder: Path, sizes: tuple[int, int, int]) -> list[Row]:
    # A child starts with its parent's peak memory, so the children come from a small server that is started first.
    with ExitStack() as cleanup, ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        first, receivers = [], []
        for size in sizes:
            hub, member = team_with_hub(folder / str(size), 1, cleanup)
            publish(hub, size)
            first.append(fresh.submit(first_sync, member.home, size).result())
            receivers.append(member)
        turns = [(idle_seconds(receivers[0]), idle_seconds(receivers[-1])) for _ in range(IDLE_SYNCS)]
    small, large = (statistics.median(seconds) for seconds in zip(*turns, strict=True))
    _, middle, big = first
    return [
        (
            f"First sync of {sizes[2]:,} records, against bare Ed25519 checks",
            f"{big.wall_rate / big.bare_wall_rate:.2f}× ({big.wall_rate:,.0f}/s, against {big.bare_wall_rate:,.0f})",
            "0.5× or more",
        ),
        (
            "The same, by the receiver's CPU time",
            f"{big.cpu_rate / big.bare_cpu_rate:.2f}× ({big.cpu_rate:,.0f}/s, against {big.bare_cpu_rate:,.0f})",
            "0.5× or more",
        ),
        (
            f"Peak memory at {sizes[2]:,} records, against {sizes[1]:,}",
            f"{big.peak_mib / middle.peak_mib:.2f}× ({big.peak_mib:.0f} MiB, against {middle.peak_mib:.0f})",
            "flat",
        ),
        (
            f"Sync with nothing new at {sizes[2]:,} records, against {sizes[0]:,}",
            f"{large / small:.2f}× ({large * 1000:.0f} ms, against {small * 1000:.0f})",
            "about 1×",
        ),
    ]


def hub_metric(metrics_port: int, name: str) -> float:
    """Read one of the hub's own metrics. Those of the process exist only on Linux."""
    with closing(HTTPConnection("127.0.0.1", metrics_port)) as connection:
        connection.request("GET", "/metrics")
        found = re.search(rf"^{name} (.+)", connection.getresponse().read().decode(), re.MULTILINE)
    return float(found[1]) if found else math.nan


def hub_cpu_seconds(metrics_port: int) -> float:
    return hub_metric(metrics_port, "process_cpu_seconds_total")


def hold_calls(address: str, certificate: bytes, arrived: Event) -> None:
    """Start the calls, and return once all have ended. Runs in a process of its own, as each call takes threads."""
    with unfinished_calls(address, certificate, UNFINISHED_CALLS, connections=UNFINISHED_CALLS) as calls:
        wait_until(lambda: sum(not call.done() for call in calls) <= MAX_PER_ADDRESS, "the cap holds", CALL_SECONDS)
        arrived.set()
        wait_until(lambda: all(call.done() for call in calls), "the deadline ends the rest", 2 * CALL_SECONDS)


def hub_with_unfinished_calls(folder: Path, size: int = 20) -> list[Row]:
    """Members sync while a stranger at their own address starts calls and never finishes them, one to a connection."""
    with ExitStack() as cleanup:
        url = cleanup.enter_context(running_postgres(durable=True)).new_database() if find_programs() else None
        metrics_port = free_port()
        hub, *team = team_with_hub(folder, size, cleanup, url, ("--metrics", f"127.0.0.1:{metrics_port}"))
        metric = partial(hub_metric, metrics_port)

        def timed_sync(member: Member) -> tuple[bool, float]:
            publish(member, 1)
            started = time.perf_counter()
            return sync_all(member).peers[0].ok, time.perf_counter() - started

        def summary(syncs: list[tuple[bool, float]]) -> str:
            times = [seconds * 1000 for _, seconds in syncs]
            succeeded = sum(ok for ok, _ in syncs)
            return f"{succeeded} of {len(syncs)}, median {statistics.median(times):.0f} ms, slowest {max(times):.0f}"

        calm = [timed_sync(member) for member in team * 2][size:]
        memory, card, spawn = metric("process_resident_memory_bytes"), own_card(hub).body, get_context("spawn")
        os.environ["GRPC_VERBOSITY"] = "NONE"  # or the stranger would log each connection that the hub closes
        arrived, arriving = spawn.Event(), []
        stranger = spawn.Process(target=hold_calls, args=(card.addresses[0], card.certificate, arrived))
        stranger.start()
        cleanup.callback(stranger.kill)
        wait_until(lambda: metric("hippo_unfinished_calls_total"), "the calls start to arrive")
        while not arriving or (stranger.is_alive() and not arrived.is_set()):
            arriving.append(timed_sync(team[len(arriving) % size]))
        held = [timed_sync(member) for member in team]
        memory = metric("process_resident_memory_bytes") - memory
        stranger.join()
        assert stranger.exitcode == 0, "the hub left calls open"
        ended = metric("hippo_unfinished_calls_total")
    return [
        (f"Hub on {'PostgreSQL' if url else 'SQLite'}: syncs that succeed, undisturbed", summary(calm), ""),
        (f"The same while {UNFINISHED_CALLS:,} calls that never finish arrive", summary(arriving), "all"),
        ("The same once they have arrived", summary(held), "all"),
        ("The hub's extra memory; calls that it cut off", f"{memory / 1e6:.0f} MB; {ended:,.0f}", ""),
    ]


def busy_hub(folder: Path, size: int) -> list[Row]:
    """Every member pushes five lessons and pulls the others'. The members and the database share the hub's cores."""
    with ExitStack() as cleanup, ThreadPoolExecutor(MEMBERS_AT_ONCE) as pool:
        url = cleanup.enter_context(running_postgres(durable=True)).new_database() if find_programs() else None
        metrics_port = free_port()
        _, *team = team_with_hub(folder, size, cleanup, url, ("--metrics", f"127.0.0.1:{metrics_port}"))
        for member in team:
            publish(member, 5)

        def everyone_syncs(times: int) -> tuple[int, float, float]:
            wall, cpu = time.perf_counter(), hub_cpu_seconds(metrics_port)
            reports = [report for _ in range(times) for report in pool.map(sync_all, team)]
            assert all(report.peers[0].ok for report in reports)
            moved = sum(report.sent + report.received for report in reports)
            return moved, time.perf_counter() - wall, hub_cpu_seconds(metrics_port) - cpu

        moved, wall, cpu = everyone_syncs(2)  # the first to push have yet to pull the rest
        _, idle_wall, idle_cpu = everyone_syncs(1)
    what = f"Hub on {'PostgreSQL' if url else 'SQLite'} with {size} members"
    return [
        (f"{what}, all catching up", f"{moved / wall:,.0f} records/s ({moved / cpu:,.0f} per second of its CPU)", ""),
        (f"{what}, nothing new", f"{size / idle_wall:,.0f} syncs/s ({size / idle_cpu:,.0f} per second of its CPU)", ""),
    ]


def run_hub() -> list[Row]:
    allow_many_files()
    with tempfile.TemporaryDirectory() as folder:
        return hub_with_unfinished_calls(Path(folder))


def allow_many_files() -> None:
    """Each member holds a store open, and each unfinished call a socket."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))


def run(quick: bool = False) -> list[Row]:
    sizes, team_size = ((1000, 6000, 12_000), 20) if quick else ((1000, 10_000, 100_000), 200)
    allow_many_files()
    with tempfile.TemporaryDirectory() as folder:
        return one_peer(Path(folder, "peer"), sizes) + busy_hub(Path(folder, "team"), team_size)


if __name__ == "__main__":
    for what, measured, target in run(quick="--quick" in sys.argv):
        print(f"{what}: {measured}" + (f"; target {target}" if target else ""))
