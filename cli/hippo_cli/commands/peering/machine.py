"""Where the peering commands read their environment."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from hippo_engine.local.project import find_home

if TYPE_CHECKING:
    from hippo_peer.machine import Machine

circle_option = click.option("--circle", metavar="NAME", help="The circle, where more than one could be meant.")
ROLES = click.Choice(["admin", "inviter", "member", "reader"])


@contextmanager
def this_machine() -> Iterator["Machine"]:
    from hippo_peer.library.erasure import finish_erasure
    from hippo_peer.opening import open_machine

    url, credential = os.environ.get("HIPPO_DATABASE_URL"), os.environ.get("HIPPO_CREDENTIAL")
    with closing(open_machine(find_home(), database_url=url, credential=credential)) as machine:
        try:
            yield machine
        finally:
            finish_erasure(machine)
