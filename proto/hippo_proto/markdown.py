"""A memory as Markdown, for the mirror and for export. Its text sits in a fence, where it is never markup."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hippo_proto.clock import format_time
from hippo_proto.text import printable

_DETAILS = ("tags", "scope", "owner", "source", "artifact_ref", "parents", "superseded_by", "stale_reason")


def memory_section(memory: Mapping[str, Any]) -> str:
    """It leaves out what changes with each retrieval."""
    marks = [memory["layer"], memory["state"], memory["recorded_confidence"], *(["pinned"] if memory["pinned"] else [])]
    details = [f"{name}: {json.dumps(memory[name], ensure_ascii=False)}" for name in _DETAILS if memory[name]]
    body = printable("\n".join([memory["content"], "", *details]))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))  # longer than any in the text
    return (
        f"## {memory['id']}\n\n{', '.join(marks)}; {format_time(memory['created'])}\n\n{fence}text\n{body}\n{fence}\n"
    )
