"""Memories out into files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from hippo_cli.hippo_memory.keys import exporter
from hippo_cli.output import count, example, json_option, json_text, report
from hippo_cli.session import finished, node
from hippo_proto.errors import NotFoundError
from hippo_proto.files import atomic_file
from hippo_proto.mapping import plain
from hippo_proto.markdown import memory_section
from hippo_proto.v1 import node_pb2 as pb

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
    stub, total = node(), 0

    def memories() -> Iterator[pb.Memory]:
        nonlocal total
        for page in stub.Export(pb.Empty()):
            total += len(page.memories)
            yield from page.memories

    pieces = _pieces(memories(), form, exporter(stub) if form == "json" else plain)
    if file is None or to_stdout:
        for piece in pieces:
            click.echo(piece, nl=False)
        return
    if not file.parent.is_dir():
        raise NotFoundError(f"There is no folder {file.parent}. Make it, or name another.")
    # A device or a pipe is written to, never replaced.
    with file.open("wb") if file.exists() and not file.is_file() else atomic_file(file.resolve()) as out:
        out.writelines(piece.encode() for piece in pieces)
    report(as_json, {"exported": total, "file": str(file)}, f"Wrote {count(total, 'memory', 'memories')} to {file}")


@click.command(epilog=example("hippo mirror", "hippo config set mirror false"))
@click.option("--rebuild", is_flag=True, expose_value=False, help="Write it all again, which is the default.")
@json_option
def mirror(as_json: bool) -> None:
    """Rebuild the readable Markdown copy of the store."""
    done = finished(node().RebuildMirror(pb.Empty()), pb.MirrorReport)
    report(as_json, done, f"Wrote {count(done.files, 'file')} to {done.folder}")


def _pieces(memories: Iterable[pb.Memory], form: str, row: Callable[[pb.Memory], dict[str, Any]]) -> Iterator[str]:
    if form == "markdown":
        yield from (memory_section(row(memory)) + "\n" for memory in memories)
    elif form == "jsonl":
        yield from (json_text(row(memory)) + "\n" for memory in memories)
    else:
        opening = "[\n"
        for memory in memories:
            yield opening + json_text(row(memory))
            opening = ",\n"
        yield "\n]\n" if opening == ",\n" else "[]\n"
