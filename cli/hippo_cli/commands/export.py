"""Memories out into files."""

from collections.abc import Callable
from pathlib import Path

import click

from hippo_cli.hippo_memory.keys import exporter
from hippo_cli.output import count, example, json_option, json_text, progress, report
from hippo_cli.session import finished, node
from hippo_engine.local.files import atomic_file
from hippo_engine.local.markdown import memory_section
from hippo_proto.errors import NotFoundError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.node_pb2_grpc import NodeStub
from hippo_proto.wire import plain

_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown"}


@click.command(epilog=example("hippo export memories.jsonl"))
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--format", "form", type=click.Choice(["json", "jsonl", "markdown"]), help="Default: by FILE's ending, or json."
)
@json_option
def export(file: Path | None, form: str | None, as_json: bool) -> None:
    """Write every memory of this project, in any state."""
    to_stdout = file is None or str(file) == "-"
    if as_json and to_stdout and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} both want stdout. Name a FILE, or drop one.")
    form = form or _SUFFIXES.get(file.suffix.lower() if file else "", "json")
    if file and not file.parent.is_dir():
        raise NotFoundError(f"There is no folder {file.parent}. Make it, or name another.")
    stub = node()
    if file is None or to_stdout:
        _write(stub, form, lambda piece: click.echo(piece, nl=False), lambda *step: None)
        return
    # A device or a pipe is written to, never replaced.
    opened = file.open("wb") if file.exists() and not file.is_file() else atomic_file(file.resolve())
    with opened as out, progress() as show:
        total = _write(stub, form, lambda piece: out.write(piece.encode()), show)
    report(as_json, {"exported": total, "file": str(file)}, f"Wrote {count(total, 'memory')} to {file}")


@click.command(epilog=example("hippo mirror", "hippo config set mirror false"))
@click.option("--rebuild", is_flag=True, expose_value=False, help="Write it all again, which is the default.")
@json_option
def mirror(as_json: bool) -> None:
    """Rebuild the readable Markdown copy of the store."""
    done = finished(node().RebuildMirror(pb.Empty()), pb.MirrorReport)
    report(as_json, done, f"Wrote {count(done.files, 'file')} to {done.folder}")


def _write(stub: NodeStub, form: str, write: Callable[[str], object], show: Callable[[str, int, int], None]) -> int:
    """A page at a time, so that a large store is never in memory whole. Returns the number of memories."""
    row = exporter(stub) if form == "json" else plain
    spell = memory_section if form == "markdown" else json_text
    total = 0
    for page in stub.Export(pb.Empty()):
        rows = [spell(row(memory)) for memory in page.memories]
        if form != "json":
            write("".join(f"{text}\n" for text in rows))
        elif rows:
            write((",\n" if total else "[\n") + ",\n".join(rows))
        total += len(rows)
        show("Exporting", total, 0)
    if form == "json":
        write("\n]\n" if total else "[]\n")
    return total
