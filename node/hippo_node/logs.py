"""Logging a failure without keeping a user's text."""

import logging
import traceback

log = logging.getLogger(__name__)


def log_failure(what: str, error: Exception) -> None:
    """Without the exception's own words, which may quote a prompt, or a memory that is later forgotten."""
    log.error("%s failed with %s:\n%s", what, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
