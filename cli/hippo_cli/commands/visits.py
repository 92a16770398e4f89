"""Working through many projects without leaving a node running in each."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from hippo_cli.output import warn
from hippo_client import launcher
from hippo_client.connection import Connection
from hippo_proto.address import address_of
from hippo_proto.home import find_home
from hippo_proto.project import Project

if TYPE_CHECKING:
    from hippo_proto.v1.node_pb2_grpc import NodeStub


@contextmanager
def visit(project: Project) -> Iterator["NodeStub"]:
    """A node that was not running before is stopped afterwards."""
    address = address_of(project, find_home())
    was_running = address.is_claimed()
    try:
        with closing(Connection(project, find_home(), warn)) as connection:
            yield connection.node
    finally:
        if not was_running:
            launcher.stop(address)
