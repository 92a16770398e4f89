"""Memories into and out of files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from hippo_cli.output import count, example, json_option, json_text, report, warn
from hippo_cli.session import dry_run_option, finished, global_option, node
from hippo_proto.errors import NotFoundError
from hippo_proto.files import atomic_file
from hippo_proto.mapping import plain
from hippo_proto.markdown import memory_section
from hippo_proto.v1 import node_pb2 as pb

_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown"}


@click.command("import", epilog=example("hippo import --jsonl notes.jsonl --dry-run"))
@click.option("--jsonl", "path", required=True, type=Path, help='One memory a line: {"content": "...", "tags": [...]}')
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add this tag to all, as for `forget --tag`.")
@click.option("--encoding", help="Needed only if the file is not UTF-8, UTF-16 or Windows-1252.")
@global_option
@dry_run_option
@json_option
def import_file(path: Path, as_json: bool, **options: Any) -> None:
    """Take in memories from a file. A second run adds nothing twice."""
    request = pb.ImportRequest(path=bytes(path.resolve()), format="jsonl", **options)
    done = finished(node(anywhere=request.user_wide).Import(request), pb.ImportReport)
    for error in done.errors:
        warn(error)
    if done.failed:
        warn(f"{count(done.failed, 'line')} failed. Correct them and import the file again.")
    why = ", ".join(f"{number:,} {reason}" for reason, number in done.skipped_because.items())
    verb = "Would import" if request.dry_run else "Imported"
    skipped = f"skipped {done.skipped:,}" + (f" ({why})" if why else "")
    report(as_json, done, f"{verb} {done.imported:,}, {skipped}, failed {done.failed:,}.")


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
    total = 0

    def memories() -> Iterator[pb.Memory]:
        nonlocal total
        for page in node().Export(pb.Empty()):
            total += len(page.memories)
            yield from page.memories

    pieces = _pieces(memories(), form or _SUFFIXES.get(file.suffix.lower() if file else "", "json"))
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


def _pieces(memories: Iterable[pb.Memory], form: str) -> Iterator[str]:
    if form == "markdown":
        yield from (memory_section(plain(memory)) + "\n" for memory in memories)
    elif form == "jsonl":
        yield from (json_text(memory) + "\n" for memory in memories)
    else:
        opening = "[\n"
        for memory in memories:
            yield opening + json_text(memory)
            opening = ",\n"
        yield "\n]\n" if opening == ",\n" else "[]\n"
