"""The main job, told in a screenful: a repository's lesson stops a teammate, and a general one reaches another project.

The machines are temporary homes with real nodes. The teammate has only a git clone, and the desktop syncs over TLS on
loopback.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack
from pathlib import Path

from hippo_engine.local.agent_shell import AGENT_VARIABLES

HIPPO = Path(sys.executable).with_name("hippo")
MODEL_CACHE = os.environ.get("HF_HOME") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface"
)
LESSON = "Python's requests library has no default timeout, so a slow server blocks forever. Always pass timeout=."
FACT = "InvoiceLedger in ledger.py must be flushed before the nightly export."
TRAP = "Bare make test wipes the dev database. Set APP_ENV=test."
QUESTION = "HTTP GET hangs indefinitely"


class Machine:
    """A home with one Python project in it."""

    def __init__(self, home: Path, project: str, cleanup: ExitStack, origin: Path | None = None) -> None:
        self.home = home
        self.folder = home / project
        self.folder.mkdir(parents=True)
        left_out = ("HIPPO_", "XDG_", "GIT_", *AGENT_VARIABLES)  # a person works at this pretend machine
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
        self.env = inherited | {"HOME": str(home), "HIPPO_HOME": str(home / ".hippo"), "HF_HOME": str(MODEL_CACHE)}
        if origin:
            self.git("clone", str(origin), ".")
        else:
            (self.folder / "pyproject.toml").write_text(f'[project]\nname = "{project}"\ndependencies = ["requests"]\n')
            self.git("init")
        self._cleanup = cleanup
        cleanup.callback(self.run, "node", "stop", "--all")
        self.run("init", "--no-hooks", "--no-schedule", "--no-learn")

    def run(self, *args: str) -> str:
        """What it prints. Warnings and progress bars go straight to the terminal."""
        done = subprocess.run([HIPPO, *args], cwd=self.folder, env=self.env, stdout=subprocess.PIPE, check=True)
        return done.stdout.decode()

    def git(self, *args: str) -> None:
        identity = ("-c", f"user.name={self.home.name}", "-c", "user.email=demo@example.com")
        subprocess.run(["git", *identity, *args], cwd=self.folder, env=self.env, capture_output=True, check=True)

    def stops(self, command: str) -> str:
        """Why the hook denies an agent's command, or "" if it does not."""
        call = {"session_id": "demo", "cwd": str(self.folder), "tool_name": "Bash", "tool_input": {"command": command}}
        hook = [HIPPO.with_name("hippo-hook"), "claude-code", "PreToolUse"]
        answer = subprocess.check_output(hook, input=json.dumps(call), env=self.env, text=True)
        return json.loads(answer)["hookSpecificOutput"]["permissionDecisionReason"] if answer else ""

    def value(self, key: str, *args: str) -> str:
        return json.loads(self.run(*args, "--json"))[key]

    def show(self, *args: str) -> str:
        print(f"  {self.home.name}:{self.folder.name}$ hippo {' '.join(map(_typed, args))}")
        output = self.run(*args)
        print(textwrap.indent(output, "  "), end="")
        return output

    def serve(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        self.value("card", "peer", "card", "--name", self.home.name, "--address", f"127.0.0.1:{address[1]}")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = self._cleanup.enter_context(subprocess.Popen([HIPPO, "peer", "serve"], env=self.env, **quiet))
        self._cleanup.callback(server.terminate)
        while not _listens(address):
            if server.poll() is not None:
                sys.exit("The desktop's peer server did not start.")
            time.sleep(0.1)

    def files_holding(self, text: str) -> int:
        return sum(text.encode() in path.read_bytes() for path in self.home.rglob("*") if path.is_file())


def tell_by_git(laptop: Machine, root: Path, cleanup: ExitStack) -> None:
    print("1. On the laptop, a trap in this repository is saved as a file, and committed with the code.")
    laptop.run("repo", "init")
    laptop.show("remember", TRAP, "--repo", "--before", "make test", "--unless", "APP_ENV=")
    laptop.git("add", "-A")
    laptop.git("commit", "-m", "Note a trap")

    print("\n2. A teammate clones it and runs `hippo init`. Their agent is about to run `make test`.")
    if not (reason := Machine(root / "teammate", "billing", cleanup, laptop.folder).stops("make test")):
        sys.exit("The teammate's command was not stopped.")
    print(textwrap.indent(reason, "  "))


def tell_by_mesh(laptop: Machine, desktop: Machine) -> None:
    (laptop.folder / "ledger.py").write_text("class InvoiceLedger: ...\n")
    desktop.serve()
    card = laptop.value("card", "peer", "card", "--name", "laptop")
    laptop.run("peer", "join", desktop.value("invite", "peer", "invite", card))

    print("\n3. The laptop is paired with a desktop. An agent learns a general lesson, and a fact about its project.")
    laptop.show("remember", LESSON, "--error")
    laptop.show("remember", FACT, "--error")

    print("\n4. Sleep decides what is worth sharing, signs it and syncs.")
    laptop.show("sleep", "--no-learn")

    print("\n5. On the desktop, in another project, an agent meets the same problem in other words.")
    if "timeout" not in desktop.show("recall", QUESTION):
        sys.exit("The lesson was not recalled. Without the search model, other words cannot find it.")

    desktop.run("node", "stop")
    leaks = desktop.files_holding("InvoiceLedger") + desktop.files_holding("APP_ENV")
    print(f"\n6. The project's facts stayed out of the mesh: {leaks} files on the desktop mention them.")
    if leaks:
        sys.exit(1)


def _typed(word: str) -> str:
    return f'"{word}"' if " " in word else shlex.quote(word)


def _listens(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="hippo-demo-") as root, ExitStack() as cleanup:
        laptop = Machine(Path(root, "laptop"), "billing", cleanup)
        tell_by_git(laptop, Path(root), cleanup)
        tell_by_mesh(laptop, Machine(Path(root, "desktop"), "crawler", cleanup))


if __name__ == "__main__":
    main()
