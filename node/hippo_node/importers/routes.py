"""Which use case serves each RPC of the Imports service."""

from collections.abc import Callable

from hippo_node.importers import history, importing
from hippo_proto.v1 import imports_pb2

SERVICE = imports_pb2.DESCRIPTOR.services_by_name["Imports"]
ROUTES: dict[str, Callable[..., object]] = {
    "Paste": importing.paste,
    "PullSlack": importing.pull_slack,
    "ListImports": history.list_imports,
    "UndoImport": history.undo_import,
}
