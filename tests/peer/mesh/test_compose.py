"""compose.yaml, checked by Compose itself, and its commands run as plain processes on loopback. No image is built."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.machines import HIPPO, free_port

ROOT = Path(__file__).parents[3]

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs Compose, which .ci/install installs")


def config(folder, **env):
    """Of a copy, so that the checkout's own .env plays no part."""
    shutil.copy(ROOT / "compose.yaml", folder)
    command = ["docker-compose", "--profile", "demo", "config"]
    environment = {"PATH": os.environ["PATH"]} | env
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def test_there_is_no_default_password(tmp_path):
    refused = config(tmp_path)
    assert refused.returncode
    assert "POSTGRES_PASSWORD" in refused.stderr


def test_the_demo_carries_a_lesson_through_the_hub(machine, postgres, tmp_path, model):
    services = yaml.safe_load(config(tmp_path, POSTGRES_PASSWORD=os.urandom(8).hex()).stdout)["services"]
    port, exchange = free_port(), tmp_path / "exchange"
    exchange.mkdir()
    local = dict.fromkeys(("0.0.0.0:7447", "127.0.0.1:7447", "hub:7447"), f"127.0.0.1:{port}")
    local |= {"0.0.0.0:9447": f"127.0.0.1:{free_port()}", "/exchange": str(exchange), "$$": "$"}

    def here(word):
        for in_container, outside in local.items():
            word = word.replace(in_container, outside)
        return word

    def run(host, command):
        env = host.env | {"PATH": f"{HIPPO.parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            [*map(here, command)], cwd=host.home, env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    hub = machine("hub", HIPPO_DATABASE_URL=postgres.new_database())
    command = list(map(here, services["hub"]["command"]))
    assert command[:5] == ["hippo", "peer", "serve", "--listen", f"127.0.0.1:{port}"]
    hub.serve(port, *command[5:])
    run(hub, services["hub"]["healthcheck"]["test"][1:])
    run(hub, services["demo-setup"]["command"])
    run(machine("first"), services["demo-billing"]["command"])
    assert "no default timeout" in run(machine("second"), services["demo-crawler"]["command"])
