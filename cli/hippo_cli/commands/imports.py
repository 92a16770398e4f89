"""Memories from files, other tools and Slack."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hippo_cli.output import count, example, json_option, report, say, warn, when
from hippo_cli.session import connect, dry_run_option, finished, global_option, node
from hippo_engine.local.project import find_home, find_project
from hippo_engine.local.text import decode
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_MESSAGE_BYTES, check_encoding
from hippo_proto.v1 import imports_pb2
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.imports_pb2_grpc import ImportsStub

if TYPE_CHECKING:
    from hippo_proto.v1.node_pb2_grpc import NodeStub

MAX_PASTE_BYTES = MAX_MESSAGE_BYTES // 4
_FORMATS = {
    "chatgpt": "A ChatGPT export as downloaded, or a list copied from it.",
    "claude": "A Claude.ai export, CLAUDE.md, or Claude Code's memory folder.",
    "cursor": "Cursor rules: a file, or a project's folder.",
    "slack": "A Slack workspace export.",
    "markdown": "A Markdown file or folder, with headings as context.",
    "file": "Plain text: one memory an item, line or paragraph.",
    "jsonl": 'One memory a line: {"content": "...", "tags": [...]}',
}


def _format_options(command: click.Command) -> click.Command:
    command.params[1:1] = [click.Option([f"--{name}"], type=Path, help=help) for name, help in _FORMATS.items()]
    return command


@_format_options
@click.command(
    "import",
    epilog=example("hippo import ~/Downloads/export.zip --dry-run", "hippo import CLAUDE.md", "hippo import --undo"),
)
@click.argument("path", required=False, type=Path)
@click.option(
    "--hippo",
    metavar="[PATH]",
    is_flag=False,
    flag_value="",
    help="A hippo-memory store, which is left unchanged. Default: this project's, or with --global yours.",
)
@click.option("--slack-pull", is_flag=True, help="Fetch from Slack with the token in SLACK_TOKEN.")
@click.option("--channel", "channels", multiple=True, metavar="NAME", help="Pull only this channel.")
@click.option("--full", is_flag=True, help="Pull all history again, to find old edits and deletions.")
@click.option("--list", "listing", is_flag=True, help="Show past imports.")
@click.option(
    "--undo",
    metavar="[N]",
    type=click.IntRange(0, 2**62),
    is_flag=False,
    flag_value=0,
    help="Take back import N, or the latest.",
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add this tag to all, as for `forget --tag`.")
@click.option("--encoding", help="Needed only if the file is not UTF-8, UTF-16 or Windows-1252.")
@global_option
@dry_run_option
@json_option
def import_(
    path: Path | None,
    hippo: str | None,
    slack_pull: bool,
    channels: tuple[str, ...],
    full: bool,
    listing: bool,
    undo: int | None,
    encoding: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Take in memories from a file, a folder or an export.

    The format of PATH is recognised, and `-` reads a pasted list. A second run adds nothing twice, goes on
    with an import that was cut off, and retires what was edited out of a document. Chats, Slack and documents are
    never shared unless you share them.
    """
    paths = [(form, given) for form, given in [("", path), *((name, options.pop(name)) for name in _FORMATS)] if given]
    if hippo is not None:
        paths.append(("hippo", Path(hippo) if hippo else _old_store(options["user_wide"])))
    if len(paths) + slack_pull + listing + (undo is not None) != 1:
        raise click.UsageError("Give one PATH, with or without its format, or one of --slack-pull, --list and --undo.")
    if (channels or full) and not slack_pull:
        raise click.UsageError("--channel and --full go with --slack-pull.")
    if listing:
        return _list(options["user_wide"], as_json)
    if undo is not None:
        return _undo(undo or None, options["user_wide"], options["dry_run"], as_json)
    if slack_pull:
        done = _pull(channels=channels, full=full, **options)
    elif str(paths[0][1]) == "-":
        done = _paste(encoding, **options)
    else:
        form, given = paths[0]
        done = import_path(node(anywhere=options["user_wide"]), given, form, encoding=encoding, **options)
    return _report(done, options["user_wide"], options["dry_run"], as_json)


def import_path(stub: "NodeStub", path: Path, form: str = "", **options: Any) -> pb.ImportReport:
    request = pb.ImportRequest(path=bytes(path.resolve()), format=form, **options)
    return finished(stub.Import(request), pb.ImportReport)


def summary(done: pb.ImportReport, dry_run: bool = False) -> str:
    def reasons(numbers: Any) -> str:
        return "; ".join(f"{what}: {number:,}" for what, number in sorted(numbers.items()))

    parts = [f"{'Would import' if dry_run else 'Imported'} {done.imported:,}"]
    parts[0] += f" (and {reasons(done.also_imported)})" if done.also_imported else ""
    parts += [f"{verb} {number:,}" for verb in ("updated", "erased", "retired") if (number := getattr(done, verb))]
    parts += [f"skipped {done.skipped:,}" + (f" ({reasons(done.skipped_because)})" if done.skipped else "")]
    return f"{', '.join(parts)}, failed {done.failed:,}."


def _report(done: pb.ImportReport, user_wide: bool, dry_run: bool, as_json: bool) -> None:
    for error in done.errors:
        warn(error)
    if done.failed:
        warn(f"{count(done.failed, 'item')} failed. Correct the source and import it again.")
    if dry_run and not as_json:
        for text in done.preview:
            say(f"  {text}", dim=True)
    report(as_json, done, summary(done, dry_run))
    if done.retired and not as_json:
        say("Retired pieces are those that their document no longer has. They are kept, but not recalled.", dim=True)
    if done.id and not as_json:
        say(f"To take it back: hippo import --undo {done.id}{' --global' * user_wide}", dim=True)


def _old_store(user_wide: bool) -> Path:
    return find_home().parent if user_wide else find_project(Path.cwd()).root / ".hippo"


def _imports(user_wide: bool) -> ImportsStub:
    return ImportsStub(connect(anywhere=user_wide).channel)


def _paste(encoding: str | None, **options: Any) -> pb.ImportReport:
    data = sys.stdin.buffer.read(MAX_PASTE_BYTES + 1)
    if len(data) > MAX_PASTE_BYTES:
        raise LimitError(f"The input is over the limit of {MAX_PASTE_BYTES // 1024**2} MiB. Import it from a file.")
    try:
        text = data.decode(encoding) if encoding else decode(data).text
    except (LookupError, UnicodeError):
        raise InvalidInputError(f"The input cannot be read as {encoding}. Check --encoding.") from None
    request = imports_pb2.PasteRequest(text=text, **options)
    return finished(_imports(request.user_wide).Paste(request), pb.ImportReport)


def _pull(**options: Any) -> pb.ImportReport:
    if not (token := os.environ.get("SLACK_TOKEN", "").strip()):
        raise InvalidInputError("There is no SLACK_TOKEN in the environment. Set it to a bot or user token.")
    check_encoding("token", token)
    request = imports_pb2.PullSlackRequest(token=token, api_url=os.environ.get("SLACK_API_URL") or None, **options)
    return finished(_imports(request.user_wide).PullSlack(request), pb.ImportReport)


def _list(user_wide: bool, as_json: bool) -> None:
    listed = _imports(user_wide).ListImports(imports_pb2.ListImportsRequest(user_wide=user_wide))
    lines = [
        f"{past.id:>3}  {when(past.at)}  {count(past.memories, 'memory')} from {past.source}"
        f" ({past.format}{'' if past.finished else ', cut off'})"
        for past in listed.imports
    ]
    report(as_json, listed, "\n".join(lines) or "Nothing has been imported.")


def _undo(id: int | None, user_wide: bool, dry_run: bool, as_json: bool) -> None:
    request = imports_pb2.UndoImportRequest(id=id, user_wide=user_wide, dry_run=dry_run)
    done = finished(_imports(user_wide).UndoImport(request), imports_pb2.UndoImportReport)
    text = f"{'Would remove' if dry_run else 'Removed'} {count(done.removed, 'memory')} from {done.source}."
    text += f" {done.kept:,} that you remembered or pinned stay." if done.kept else ""
    text += f" Back from retirement: {count(done.restored, 'piece')}." if done.restored else ""
    report(as_json, done, text)
