"""Values from other tools' JSON, where any may be missing or of another type."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from hippo_proto.clock import parse_time
from hippo_proto.errors import InvalidInputError

Object = dict[str, Any]


def as_object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: object) -> datetime | None:
    """From Unix seconds, milliseconds or ISO 8601. A time that cannot be read is no reason to lose its text."""
    spelled = str(value)
    if unix := re.fullmatch(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?", spelled):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    with suppress(InvalidInputError):
        return parse_time(spelled, "The time")
    return None
