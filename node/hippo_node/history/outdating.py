"""Whether a memory is about the thing that a migration retired."""

import re

from hippo_node.history.migrations import Migration


def outdates(migration: Migration, text: str) -> bool:
    return _mentions(text, migration.old) and not (migration.new and _mentions(text, migration.new))


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.IGNORECASE))
