"""Running a command, and showing the known fix if it fails."""

import os
import select
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO

import click

from hippo_cli.output import example, say, say_json, warn
from hippo_cli.session import connect
from hippo_proto.errors import HippoError
from hippo_proto.v1 import failures_pb2 as pb
from hippo_proto.v1.failures_pb2_grpc import FailuresStub

KEPT_BYTES = 64 * 1024  # of each end of the output
LATENCY_SECONDS = 0.05  # of a call to the node
POLL_SECONDS = 0.1


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=example("hippo watch pip install lxml", 'hippo watch "npm ci && npm test"'),
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document; the command's output goes to stderr.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def watch(command: tuple[str, ...], as_json: bool) -> None:
    """Run a command, and show the known fix if it fails.

    When it works after a change, the fix is remembered. A single argument is read by the shell. The exit code is the
    command's own.
    """
    line = command[0] if len(command) == 1 else shlex.join(command)
    started = time.monotonic() - LATENCY_SECONDS
    code, output = _run(line, sys.stderr if as_json else sys.stdout)
    try:
        (connection := connect(anywhere=True)).open()
        stub = FailuresStub(connection.channel)
        seconds = time.monotonic() - started  # with the wait for the node, or the command's own files pass for edits
        watched = stub.Watch(pb.WatchRequest(command=line, output=output, exit_code=code, seconds=seconds))
    except (HippoError, OSError) as error:  # a script must still get its command's result
        warn(f"hippo: the command was not looked up. {error}")
        watched = pb.Watched()
    if as_json:
        say_json({"exit_code": code, "fix": watched.fix, "learned": [memory.id for memory in watched.learned]})
    else:
        if watched.fix:
            say(f"\nhippo: {watched.fix.rstrip()}", err=True)
        for memory in watched.learned:
            say(f"\nhippo: Remembered [{memory.id}] {memory.content}", err=True)
    sys.exit(code)


def _run(line: str, stdout: IO[str]) -> tuple[int, str]:
    """The exit code as a shell reports it, and both ends of what was printed."""
    with subprocess.Popen(line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        # The terminal sends Ctrl-C to the command too, and it is for the command to decide what follows.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        on_terminate = signal.signal(signal.SIGTERM, lambda number, frame: child.send_signal(number))
        output = _relay(child, stdout)
    signal.signal(signal.SIGINT, on_interrupt)
    signal.signal(signal.SIGTERM, on_terminate)
    code = child.returncode
    return code if code >= 0 else 128 - code, output.decode(errors="replace")


def _relay(child: "subprocess.Popen[bytes]", stdout: IO[str]) -> bytearray:
    """Pass a command's output on, and keep it, until the command has ended and all is quiet, since a daemon that it
    started may hold its output open.
    """
    targets = {child.stdout: stdout.fileno(), child.stderr: sys.stderr.fileno()}
    pipes = {pipe.fileno(): target for pipe, target in targets.items() if pipe}
    kept = bytearray()
    with suppress(BrokenPipeError):  # our reader has left, and the command hears of it when its pipes close
        while pipes:
            has_ended = child.poll() is not None
            ready, _, _ = select.select(pipes, [], [], POLL_SECONDS)
            if has_ended and not ready:
                break
            for pipe in ready:
                if not (chunk := os.read(pipe, KEPT_BYTES)):
                    del pipes[pipe]
                kept += chunk
                del kept[KEPT_BYTES:-KEPT_BYTES]
                while chunk:
                    chunk = chunk[os.write(pipes[pipe], chunk) :]
    return kept
