"""RPCs that import, and that list and undo imports."""

import os
from pathlib import Path

from hippo_node.caller import Caller
from hippo_node.importers import run
from hippo_node.importers.batch import ImportReport
from hippo_node.importers.source import Source
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc, timestamp
from hippo_node.store import where
from hippo_proto.v1 import imports_pb2
from hippo_proto.v1 import node_pb2 as pb


@rpc("Import", "changes")
def import_file(node: Node, caller: Caller, request: pb.ImportRequest) -> pb.ImportReport:
    store, path = node.stores.pick(request.user_wide), Path(os.fsdecode(request.path))
    source = Source(store, caller, path, dry_run=request.dry_run, encoding=request.encoding)
    return _report(run.import_file(source, request.format, request.tags))


@rpc("Paste", "changes")
def paste(node: Node, caller: Caller, request: imports_pb2.PasteRequest) -> pb.ImportReport:
    source = Source(node.stores.pick(request.user_wide), caller, Path("standard input"), dry_run=request.dry_run)
    return _report(run.import_pasted(source, request.text, request.tags))


@rpc("PullSlack", "changes")
def pull_slack(node: Node, caller: Caller, request: imports_pb2.PullSlackRequest) -> pb.ImportReport:
    source = Source(node.stores.pick(request.user_wide), caller, Path("Slack"), dry_run=request.dry_run)
    return _report(
        run.pull_slack(source, request.token, request.api_url, request.channels, request.tags, full=request.full)
    )


@rpc("ListImports", "reads")
def list_imports(node: Node, caller: Caller, request: imports_pb2.ListImportsRequest) -> imports_pb2.ImportList:
    with node.stores.pick(request.user_wide).read(caller.now) as tx:
        found = [
            imports_pb2.PastImport(
                id=past.id,
                at=timestamp(past.at),
                format=past.format,
                source=past.source,
                finished=past.finished,
                memories=tx.memories.count(where.brought_by(past.id)),
            )
            for past in tx.imports.all()
        ]
    return imports_pb2.ImportList(imports=found)


@rpc("UndoImport", "changes")
def undo_import(node: Node, caller: Caller, request: imports_pb2.UndoImportRequest) -> imports_pb2.UndoImportReport:
    id = request.id if request.HasField("id") else None
    done = run.undo_import(node.stores.pick(request.user_wide), caller, id, dry_run=request.dry_run)
    return imports_pb2.UndoImportReport(
        id=done.past.id, source=done.past.source, removed=done.removed, kept=done.kept, restored=done.restored
    )


def _report(report: ImportReport) -> pb.ImportReport:
    return pb.ImportReport(
        id=report.id,
        format=report.format,
        imported=report.imported,
        updated=report.updated,
        erased=report.erased,
        retired=report.retired,
        skipped=report.skipped,
        skipped_because=report.skipped_because,
        also_imported=report.also_imported,
        failed=report.failed,
        errors=report.errors,
        preview=report.preview,
    )
