"""Where the peering commands read their environment."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from hippo_proto.home import find_home

if TYPE_CHECKING:
    from hippo_peer.mesh import Mesh

circle_option = click.option("--circle", metavar="NAME", help="The circle, where more than one could be meant.")
ROLES = click.Choice(["admin", "inviter", "member", "reader"])


@contextmanager
def open_mesh() -> Iterator["Mesh"]:
    from hippo_peer.library import purge
    from hippo_peer.mesh import Mesh

    database_url = os.environ.get("HIPPO_DATABASE_URL")
    mesh = Mesh(
        find_home(),
        database_url=database_url,
        credential=os.environ.get("HIPPO_CREDENTIAL"),
        after_erasure=None if database_url else purge,  # the global store follows the SQLite records alone
    )
    with closing(mesh):
        try:
            yield mesh
        finally:
            mesh.finish_erasure()
