"""Times: always UTC, and ISO 8601 with milliseconds when written down."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime

from hippo_proto.errors import InvalidInputError


def parse_time(text: str, what: str) -> datetime:
    """Read an ISO 8601 time. A time with no zone is UTC, so that one file means the same on every machine."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"{what} is {text[:60]!r}, which is not an ISO 8601 time. Write it as 2026-03-01 or 2026-03-01T09:30:00Z."
        ) from None


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds").replace("+00:00", "Z")


def current_time(environ: Mapping[str, str] = os.environ) -> datetime:
    fake = environ.get("HIPPO_FAKE_NOW")
    return parse_time(fake, "HIPPO_FAKE_NOW") if fake else datetime.now(UTC)
