"""What commands print. Stored text passes through here, so it can never drive the terminal."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any

import click
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hippo_engine.local.clock import format_time
from hippo_engine.local.text import CONTROLS, excerpt, printable
from hippo_proto.wire import plain

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def example(*lines: str) -> str:
    """An epilog for a command's help."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def say(text: str = "", *, dim: bool = False, bold: bool = False, colour: str | None = None, err: bool = False) -> None:
    safe = printable(text)
    if (dim or bold or colour) and not os.environ.get("NO_COLOR"):  # click drops the style itself for a pipe
        safe = click.style(safe, fg=colour, dim=dim or None, bold=bold or None)
    click.echo(safe, err=err)


def say_row(lead: str, text: str) -> None:
    """Print one line of a list, with as much of the text as the terminal has room for."""
    say_rows([(lead, text)])


def say_rows(rows: Iterable[tuple[str, str]]) -> None:
    columns = _columns()
    lines = [
        f"{lead}  {excerpt(text, max(columns - len(lead) - 2, 40)) if columns else excerpt(text)}"
        for lead, text in rows
    ]
    if lines:
        say("\n".join(lines))


def say_note(text: str) -> None:
    """A remark under the line before. A memory's own text is never wrapped, since it may hold a command to copy."""
    indent = "    "
    if columns := _columns():
        say(click.wrap_text(text, columns, indent, indent), dim=True)
    else:
        say(indent + text)


def _columns() -> int:
    return os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0


def warn(text: str) -> None:
    say(text, err=True)


def json_text(document: Any, indent: int | None = None) -> str:
    text = _encoder(indent).encode(document)
    if text.isascii() and "\x7f" not in text:  # JSON has escaped the other controls
        return text
    return CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, check_circular=False, indent=indent, default=json_default)


def say_json(document: Any) -> None:
    click.echo(json_text(document, indent=2))


def say_dry_run() -> None:
    say("This was a dry run. Nothing changed.", dim=True)


def report(as_json: bool, document: Any, text: str) -> None:
    if as_json:
        say_json(document)
    else:
        say(text)


def say_fields(fields: Mapping[str, str]) -> None:
    """Print labelled values in two columns, without the empty ones."""
    width = max((len(label) for label, value in fields.items() if value), default=0)
    for label, value in fields.items():
        if value:
            say(f"  {label:<{width}}  " + value.replace("\n", "\n" + " " * (width + 4)))


def when(moment: Timestamp) -> str:
    return f"{moment.ToDatetime():%Y-%m-%d %H:%M} UTC"


def count(number: int, singular: str, plural: str = "") -> str:
    plural = plural or ("memories" if singular == "memory" else f"{singular}s")
    return f"{number:,} {singular if number == 1 else plural}"


def tally_text(tally: Mapping[str, int]) -> str:
    """Say what has become of a lesson, or of all of them."""
    names = {"shown": "shown", "stopped": "stopped a call", "obeyed": "obeyed", "overridden": "overridden"}
    names["repeated"] = "said again by you"
    return "; ".join(f"{name} {count(tally[kind], 'time')}" for kind, name in names.items() if tally.get(kind))


def from_home(path: object) -> str:
    """A path as a shell would show it."""
    home = os.environ.get("HOME", "").rstrip("/")
    return f"~{str(path).removeprefix(home)}" if home and str(path).startswith(f"{home}/") else str(path)


def is_interactive() -> bool:
    """Whether a person would see a question, and could answer it."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, *, default: bool = False) -> bool:
    """Ask a question on stderr, so that `--json` still prints one document and nothing else."""
    return click.confirm(printable(question), default=default, err=True)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `show(stage, done, total)`, which draws a bar per stage on a terminal. A total of 0 is unknown."""
    with ExitStack() as stack:
        display = None
        bars: dict[str, Any] = {}

        def show(stage: str, done: int, total: int) -> None:
            nonlocal display
            if not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            if display is None:
                display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                stack.enter_context(display)
            if stage not in bars:
                bars[stage] = display.add_task(escape(printable(stage)))
            display.update(bars[stage], completed=done, total=total or None)

        yield show


def json_default(value: object) -> Any:
    """The `default` with which `json.dumps` writes messages and times."""
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, Timestamp):
        return format_time(value.ToDatetime(UTC))
    if isinstance(value, Message):
        return plain(value)
    raise TypeError(type(value))


def sentences(reasons: Iterable[str]) -> str:
    """Write each reason as a sentence of its own."""
    return " ".join(f"{reason[:1].upper()}{reason[1:].removesuffix('.')}." for reason in reasons)
