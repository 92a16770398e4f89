"""The code that runs on Windows, in processes from which the parts of Python that Windows lacks are taken away."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from hippo_engine.local import loopback
from tests.cli.agent_home import put
from tests.machines import HIPPO

AS_ON_WINDOWS = """
import _socket, fcntl, os, select, socket, subprocess, sys, types

def locking(descriptor, mode, count):
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError from None

def sockets_only(readers, *rest, real=select.select):
    if 0 in readers:
        raise OSError("not a socket")
    return real(readers, *rest)

class OnlyForHippo:
    # Libraries choose by `sys.platform`, and so still need what Linux has.
    def __init__(self, module, *names):
        self.hidden = {name: vars(module).pop(name) for name in names}
        module.__getattr__ = self.find

    def find(self, name):
        if name not in self.hidden or sys._getframe(1).f_globals["__name__"].startswith("hippo_"):
            raise AttributeError(name)
        return self.hidden[name]

OnlyForHippo(os, "getuid", "geteuid", "fchmod", "fchown")
OnlyForHippo(socket, "AF_UNIX")
OnlyForHippo(_socket, "AF_UNIX")
select.select = sockets_only
sys.modules["msvcrt"] = types.SimpleNamespace(locking=locking, LK_NBLCK=2)
sys.modules["fcntl"] = types.ModuleType("fcntl")
vars(sys.modules["fcntl"]).update({name: value for name, value in vars(fcntl).items() if name[0] != "_"})
OnlyForHippo(sys.modules["fcntl"], "flock")
"""
FACT = "The staging database listens on port 6543, behind pgbouncer."


def test_init_hooks_and_uninstall_work_without_unix(machine, model, tmp_path):
    laptop = machine("laptop")
    laptop.env.update(PYTHONPATH=str(put(tmp_path / "site/sitecustomize.py", AS_ON_WINDOWS).parent))
    laptop.env.update(HIPPO_HOOK_SECONDS="30")
    settings = put(laptop.home / ".gemini/settings.json", '{"ui": {}}')
    app = laptop.project("app")
    app.run("init")
    app.run("remember", FACT)
    app.run("remember", "Use pnpm.", "--before", "npm")

    def fire(event, **payload):
        command, given = [HIPPO.with_name("hippo-hook"), "claude-code", event], json.dumps(payload)
        return subprocess.check_output(command, input=given, cwd=app.folder, env=app.env, text=True)

    assert "try { & '" in settings.read_text() and app.json("init")["changes"] == []
    assert "Use pnpm." in fire("PreToolUse", tool_name="Bash", tool_input={"command": "cd web && npm i"})
    assert FACT in fire("UserPromptSubmit", prompt="Which port does the staging database listen on?")
    assert app.json("node", "status")["running"] and not list(laptop.home.rglob("*.sock"))
    app.run("remember", "Never push to the release branch.", "--pin")
    assert "release branch" in fire("SessionStart", session_id="next")
    app.run("uninstall")
    assert settings.read_text() == '{"ui": {}}' and not app.json("node", "status")["running"]


def test_neither_side_talks_to_one_that_lacks_the_password(tmp_path):
    with socket.socket() as listener:
        door = loopback.Door(listener, tmp_path / "door")
        with socket.create_connection(listener.getsockname()) as caller, listener.accept()[0] as served:
            caller.sendall(b'{"kind": "start"}'.ljust(loopback.PASSWORD_CHARACTERS))
            with pytest.raises(ConnectionRefusedError):
                door.admit(served)
        with ThreadPoolExecutor() as pool:  # as a program that has taken the port of a node that died
            hook = pool.submit(loopback.connect, str(tmp_path / "door"), 10)
            with listener.accept()[0] as served:
                served.sendall(b"x" * loopback.PASSWORD_CHARACTERS)
                assert isinstance(hook.exception(), ConnectionRefusedError)
