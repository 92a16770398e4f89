"""The memory in a browser."""

import errno
import signal
from contextlib import closing, suppress
from pathlib import Path

import click

from hippo_cli.output import example, say
from hippo_proto.errors import UnavailableError
from hippo_proto.home import find_home
from hippo_proto.project import find_project


@click.command(epilog=example("hippo dashboard"))
@click.option("--port", type=click.IntRange(0, 65535), default=3333, show_default=True, help="0 takes any free port.")
def dashboard(port: int) -> None:
    """Serve a page for browsing, reviewing and seeing the mesh.

    It listens on loopback until you press Ctrl-C. The address that it prints holds a token, so keep it to yourself.
    """
    from hippo_cli.dashboard.calls import Calls
    from hippo_cli.dashboard.server import Dashboard

    calls = Calls(find_project(Path.cwd()), find_home())
    try:
        server = Dashboard(port, calls)
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise UnavailableError(f"Port {port} {why}. Give another with --port.") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(calls), server, suppress(KeyboardInterrupt):
        say(server.url)
        server.serve_forever()
