"""Pretend machines that run the installed `hippo` command, each in a home of its own."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

from hippo_engine.local.agent_shell import AGENT_VARIABLES

HIPPO = Path(sys.executable).with_name("hippo")
GIT_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "testauthor"), ("EMAIL", "testauthor@example.invalid"))
}
PORTS = range(20_000, 32_000)  # below those that the system hands out unasked
_port_claims = deque(maxlen=100)


def free_port():
    """A port that no other test takes while its server is down: holding the UDP port of that number is the claim."""
    if len(_port_claims) == _port_claims.maxlen:
        _port_claims.popleft().close()
    while True:
        address, claim = ("127.0.0.1", secrets.choice(PORTS)), socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(address)
            socket.create_server(address).close()
        except OSError:
            claim.close()
        else:
            _port_claims.append(claim)
            return address[1]


def wait_until(condition, what, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def files_holding(folder, word):
    """Every file under the folder that has the word in its bytes, in any letter case."""

    def holds(path):
        try:
            return path.is_file() and word.lower().encode() in path.read_bytes().lower()
        except FileNotFoundError:
            return False

    return [str(path.relative_to(folder)) for path in folder.rglob("*") if holds(path)]


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder, files=None):
    for name, text in (files or {"README.md": "A project.\n"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Start")
    return folder


class Shell:
    """Runs `hippo` in one folder of a machine."""

    def __init__(self, folder, env):
        self.folder = folder
        self.env = env

    def run(self, *args, code=0, stdin="", **env):
        done = subprocess.run(
            [HIPPO, *map(str, args)],
            cwd=self.folder,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, f"hippo {args} exited with {done.returncode}: {done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)


class Machine(Shell):
    def __init__(self, home, cleanup, env):
        home.mkdir(parents=True)
        super().__init__(home, os.environ | {"HOME": str(home), "HIPPO_HOME": str(home / ".hippo")} | env)
        for name in set(AGENT_VARIABLES) - set(env):
            self.env.pop(name, None)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile the product again
        self.home = home
        self._cleanup = cleanup
        cleanup.callback(self._stop_nodes)

    def project(self, name, files=None):
        shell = Shell(make_repository(self.home / name, files), self.env)
        shell.run("init", "--no-hooks", "--no-schedule", "--no-learn")
        return shell

    def serve(self, port, *args, **env):
        """Start `hippo peer serve` on loopback, and return the process once it listens."""
        assert not listening(port), "something else has the port"
        with (self.home / f"serve-{port}.log").open("ab") as log:
            command = [HIPPO, "peer", "serve", "--listen", f"127.0.0.1:{port}", *map(str, args)]
            server = subprocess.Popen(command, cwd=self.home, env=self.env | env, stdout=log, stderr=log)
        self._cleanup.callback(server.wait)
        self._cleanup.callback(server.kill)
        wait_until(lambda: listening(port) or server.poll() is not None, "the peer listens")
        assert server.poll() is None, (self.home / f"serve-{port}.log").read_text()
        return server

    def _stop_nodes(self):
        if (self.home / ".hippo" / "mesh" / "run").exists():
            self.run("node", "stop", "--all")
