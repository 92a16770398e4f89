"""Real `hippo peer serve` processes on real PostgreSQL."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from hippo_peer.circles.cards import update_card
from tests.machines import files_holding, free_port, wait_until


@pytest.fixture
def hub(machine, peer):
    """The hub's machine, and its mesh on SQLite, which owns a circle."""
    host = machine("hub")
    return host, peer("hub/.hippo/mesh").found()


def enrol(mesh, peer, ports, number):
    update_card(mesh.machine, name="hub", addresses=tuple(f"127.0.0.1:{port}" for port in ports))
    team = [peer(f"member{n}") for n in range(number)]
    mesh.enrol(*team)
    return team


def test_two_replicas_miss_nothing_from_eight_writers_though_one_is_killed(hub, peer, machine, postgres, tmp_path):
    (first, mesh), second, ports, url = hub, machine("replica"), (free_port(), free_port()), postgres.new_database()
    for number in range(8):  # a member's key decides which replica it tries first
        (keys := tmp_path / f"member{number}" / "keys").mkdir(parents=True)
        (keys / "machine.key").write_text((bytes([number]) * 32).hex())
    team = enrol(mesh, peer, ports, 8)
    shutil.copytree(mesh.home / "keys", second.home / ".hippo" / "mesh" / "keys")
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(lambda host, port: host.serve(port, HIPPO_DATABASE_URL=url), (first, second), ports))
    midway = threading.Barrier(9)

    def write(member):
        for number in range(6):
            if number == 3:
                midway.wait(120)
            member.share(f"{member.key} {number}")
            member.sync()

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, member) for member in team]
        midway.wait(120)
        log = second.home / f"serve-{ports[1]}.log"
        logins = log.read_text().count("login")
        wait_until(lambda: log.read_text().count("login") > logins, "a sync is under way")
        servers[1].kill()
        for writer in writers:
            writer.result()
    for member in team * 2:
        assert member.sync().peers[0].ok
    expected = sorted(f"{member.key} {number}" for member in team for number in range(6))
    assert all(member.shown() == expected for member in team)
    assert all(
        "accepted" in (host.home / f"serve-{port}.log").read_text()
        for host, port in zip((first, second), ports, strict=True)
    )


def test_a_hub_moves_to_postgresql_survives_an_outage_and_stops_cleanly(hub, peer, postgres):
    (host, mesh), port, metrics_port = hub, free_port(), free_port()
    writer, reader = enrol(mesh, peer, [port], 2)
    writer.share("sluggish")
    on_sqlite = host.serve(port)
    assert writer.sync().sent == 2
    on_sqlite.terminate()
    assert on_sqlite.wait(30) == 0

    server = host.serve(port, "--metrics", f"127.0.0.1:{metrics_port}", HIPPO_DATABASE_URL=postgres.new_database())
    assert [member.sync().peers[0].error for member in (writer, reader)] == [None, None]
    assert reader.shown() == ["sluggish"]

    def metrics():
        connection = HTTPConnection("127.0.0.1", metrics_port)
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()

    postgres.stop()
    try:
        assert writer.sync().peers[0].error == "The peer's database is not available. Retry later."
        wait_until(lambda: "hippo_database_up 0.0" in metrics(), "the outage shows")
        assert "cannot serve" in host.run("peer", "health", f"127.0.0.1:{port}", code=1).stderr
    finally:
        postgres.start()
    assert writer.sync().peers[0].ok
    assert 'hippo_calls_total{code="UNAVAILABLE",method="Login"} 1.0' in metrics()
    wait_until(lambda: "hippo_database_up 1.0" in metrics(), "it recovers")
    server.terminate()
    assert server.wait(30) == 0

    events = [json.loads(line)["event"] for line in (host.home / f"serve-{port}.log").read_text().splitlines()]
    assert {"listening", "accepted", "unhealthy", "recovered", "stopped"} <= set(events)
    assert f"serve-{port}.log" not in files_holding(host.home, "sluggish")


def test_a_hub_loads_no_model_and_no_index():
    modules = "hippo_peer.serving.server, hippo_peer.library, hippo_cli.commands.peering.peer"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"faiss", "onnxruntime", "numpy"} & set(loaded)
