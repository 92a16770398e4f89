"""Taking rules and notes from a conversation."""

import os
import sys
from pathlib import Path

import click

from hippo_cli.output import example, json_option, report
from hippo_cli.session import connect, dry_run_option, global_option
from hippo_engine.local.project import find_project
from hippo_engine.local.text import decode
from hippo_hosts import claude_code
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.limits import MAX_MESSAGE_BYTES, check_message_size
from hippo_proto.v1 import capture_pb2 as pb
from hippo_proto.v1.capture_pb2_grpc import CapturingStub

_FILE = click.Path(path_type=Path, readable=False)


@click.command(
    epilog=example(
        'echo "We decided to keep SQLite, because it needs no server." | hippo capture --stdin',
        'echo "use pnpm, not npm" | hippo capture --stdin --role user',
        "hippo capture --last-session --dry-run",
    )
)
@click.option("--stdin", "piped", is_flag=True, help="Read a summary from stdin.")
@click.option("--file", type=_FILE, help="Read a summary from a file.")
@click.option("--last-session", is_flag=True, help="Take the rules from this project's latest Claude Code session.")
@click.option("--transcript", type=_FILE, help="Take the rules from any agent's transcript, in JSON Lines.")
@click.option(
    "--role",
    type=click.Choice(["assistant", "user"]),
    default="assistant",
    help="Who wrote the text. Only the user's own words become rules.",
)
@click.option("--log-file", expose_value=False, help="Ignored: the node keeps its own log.")
@dry_run_option
@global_option
@json_option
def capture(
    piped: bool,
    file: Path | None,
    last_session: bool,
    transcript: Path | None,
    role: str,
    dry_run: bool,
    user_wide: bool,
    as_json: bool,
) -> None:
    """Keep a summary's decisions, errors and preferences, or a session's rules."""
    if piped + bool(file) + bool(last_session or transcript) != 1:
        raise click.UsageError("Give one of --stdin, --file, --last-session and --transcript.")
    node = CapturingStub(connect(anywhere=user_wide).channel)
    if last_session or transcript:
        path = os.fsencode((transcript or _last_transcript()).absolute())
        captured = node.CaptureTranscript(pb.CaptureTranscriptRequest(path=path, dry_run=dry_run, user_wide=user_wide))
    else:
        captured = node.Capture(pb.CaptureRequest(text=_read(file), role=role, dry_run=dry_run, user_wide=user_wide))
    lines = [_line(find, dry_run) for find in captured.finds]
    report(as_json, captured, "\n".join(lines) or "Found nothing to keep. `hippo remember` stores a text as it is.")


def _line(find: pb.Find, dry_run: bool) -> str:
    verb = "Already have" if not find.is_new else "Would capture" if dry_run else "Captured"
    id = find.id and f" [{find.id}]"
    replaces = f" (replaces {', '.join(find.replaces)})" if find.replaces else ""
    return f"{verb} {find.kind}{id}: {find.content}{replaces}"


def _read(file: Path | None) -> str:
    try:
        with file.open("rb") if file else sys.stdin.buffer as stream:
            data = stream.read(MAX_MESSAGE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"{file or 'The input'} cannot be read ({error.strerror}). Check the path.") from error
    check_message_size(len(data))
    text = decode(data).text
    if file and text.lstrip().startswith('{"'):
        raise InvalidInputError(f"{file} looks like JSON, not a summary. Give a session's file with --transcript.")
    return text


def _last_transcript() -> Path:
    """Find this project's latest Claude Code transcript.

    Claude Code names a folder after where it was started. Another project's session must not give rules here.
    """
    starts = {Path.cwd(), find_project(Path.cwd()).checkout}
    found = [
        path for folder in map(claude_code.HOST.transcript_folder, starts) if folder for path in folder.glob("*.jsonl")
    ]
    if not found:
        raise NotFoundError(
            f"{claude_code.HOST.user_folder / 'projects'} has no session of this project. Name a transcript with "
            "--transcript."
        )
    return max(found, key=lambda path: path.stat().st_mtime)
