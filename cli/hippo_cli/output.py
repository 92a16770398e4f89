"""What commands print. Stored text passes through here, so it can never drive the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def example(*lines: str) -> str:
    """An epilog for a command's help."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def say(text: str = "", *, dim: bool = False, bold: bool = False, err: bool = False) -> None:
    safe = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    if (dim or bold) and not os.environ.get("NO_COLOR"):
        safe = click.style(safe, dim=dim or None, bold=bold or None)
    click.echo(safe, err=err)


def warn(text: str) -> None:
    say(text, err=True)


def json_text(document: Any, indent: int | None = None) -> str:
    text = json.dumps(document, ensure_ascii=False, indent=indent)
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def say_json(document: Any) -> None:
    click.echo(json_text(document, indent=2))


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(stage, done, total)`, which draws a bar per stage on a terminal. A total of 0 is unknown."""
    with ExitStack() as stack:
        display = None
        bars: dict[str, Any] = {}

        def report(stage: str, done: int, total: int) -> None:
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
                bars[stage] = display.add_task(escape(_CONTROLS.sub("", stage)))
            display.update(bars[stage], completed=done, total=total or None)

        yield report
