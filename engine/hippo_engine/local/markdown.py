"""A memory as Markdown, for the mirror and for export. Its text sits in a fence, where it is never markup."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from hippo_engine.local.clock import format_time
from hippo_engine.local.text import printable

_IN_THE_HEADING = {"id", "content", "created", "layer", "state", "recorded_confidence", "pinned"}
# These follow from use, so keeping them would rewrite the mirror at every retrieval. Every other field is written.
_LEFT_OUT = {"doc", "strength", "confidence", "idle_days", "last_retrieved", "retrieval_count", "half_life_days"}
_SECTION = re.compile(
    r"^## (?P<id>\S+)\n\n(?P<marks>[a-z, ]+); (?P<created>\S+)\n\n(?P<fence>`{3,})text\n(?P<body>.*?)\n(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


def memory_section(memory: Mapping[str, Any]) -> str:
    """A memory's fields as one section of Markdown."""
    marks = [memory["layer"], memory["state"], memory["recorded_confidence"], *(["pinned"] if memory["pinned"] else [])]
    others = sorted(memory.keys() - _IN_THE_HEADING - _LEFT_OUT)
    details = [f"{name}: {_json(memory[name])}" for name in others if memory[name]]
    body = "\n".join([printable(memory["content"]), "", *details])
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))  # longer than any in the text
    return (
        f"## {memory['id']}\n\n{', '.join(marks)}; {format_time(memory['created'])}\n\n{fence}text\n{body}\n{fence}\n"
    )


def read_sections(text: str) -> Iterator[dict[str, Any]]:
    """The fields of each memory that `memory_section` wrote. One whose details cannot be read is passed over."""
    for found in _SECTION.finditer(text):
        content, _, details = found["body"].rpartition("\n\n")
        try:
            layer, state, confidence, *pinned = found["marks"].split(", ")
            fields = {name: json.loads(value) for name, value in (line.split(": ", 1) for line in details.split("\n"))}
        except ValueError:
            continue
        marks = {"layer": layer, "state": state, "recorded_confidence": confidence, "pinned": bool(pinned)}
        yield fields | marks | {"id": found["id"], "created": found["created"], "content": content}


def _json(value: object) -> str:
    """A value as JSON, which is readable unless it holds characters that a terminal would act on."""
    value = format_time(value) if isinstance(value, datetime) else value
    readable = json.dumps(value, ensure_ascii=False)
    return readable if printable(readable) == readable else json.dumps(value)
