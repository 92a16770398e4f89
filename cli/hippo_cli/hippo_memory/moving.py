"""For `init`: finding hippo-memory's stores, and offering to take them in."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo_cli.commands.importing import import_path, summary
from hippo_cli.output import warn
from hippo_proto.errors import HippoError
from hippo_proto.text import printable

if TYPE_CHECKING:
    from hippo_proto.v1.node_pb2_grpc import NodeStub

import_old_option = click.option(
    "--import-old/--no-import-old",
    default=None,
    help="Take in hippo-memory's stores, which stay unchanged. Default: ask.",
)


def offer_import(stub: "NodeStub", folder: Path, wanted: bool | None, *, is_new: bool, user_wide: bool = False) -> None:
    """Never without a person's word, since a clone can bring such a store along, and its pinned memories are rules.

    `is_new` is of the store that would take it, so that the question comes once.
    """
    if not (folder / "hippo.db").is_file() or not (wanted or (wanted is None and is_new)):
        return
    found = printable(f"Found a store of hippo-memory in {folder}.")
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    if not (wanted or (can_ask and click.confirm(f"{found} Import it? It stays unchanged.", default=True, err=True))):
        warn(f"{'' if can_ask else found + ' '}To take it in: hippo import --hippo{' --global' * user_wide}")
        return
    try:
        report = import_path(stub, folder, "hippo", user_wide=user_wide)
    except HippoError as error:
        warn(f"{found} It was not imported: {error}")
    else:
        warn("\n".join([f"{folder}: {summary(report)}", *report.errors]))
