"""The keys of hippo-memory's config.json that have a setting here."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hippo_engine.local.settings import change_setting
from hippo_engine.local.text import decode
from hippo_node.importers.batch import Batch, Fail, Item, Skip, Write
from hippo_node.importers.source import Source
from hippo_node.store import meta
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_TEXT_BYTES

FILE_NAME = "config.json"
# Its key, the one value that differs from our default, and our key and value. None of them lets more leave.
_EQUIVALENTS = {
    "autoLearnOnSleep": (False, "learn", "false"),
    "autoShareOnSleep": (False, "share", "false"),
    "decayBasis": ("clock", "decay", "clock"),
}


def read_config(folder: Path, source: Source) -> Iterator[Item]:
    if not (folder / FILE_NAME).is_file():
        return
    with (folder / FILE_NAME).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES)
    try:
        config = json.loads(decode(data).text)
    except (ValueError, RecursionError, InvalidInputError):
        config = None
    if not isinstance(config, dict):
        yield Fail(FILE_NAME, "It is not a JSON object, so hippo-memory ignored it too. See `hippo config list`.")
        return
    for name, (theirs, key, value) in _EQUIVALENTS.items():
        if config.get(name) == theirs:
            yield Write(f"{FILE_NAME}, {name}", partial(_carry_over, source, key, value))
    yield Skip(f"keys of {FILE_NAME} that have no setting here", len(config.keys() - _EQUIVALENTS))


def _carry_over(source: Source, key: str, value: str, batch: Batch) -> None:
    """Change a setting, but only once, so that a later run does not undo what the user has set since."""
    if batch.tx.get_meta(meta.imported_setting(key)):
        batch.skip("already stored")
        return
    if not source.dry_run:
        change_setting(source.store.project.store, key, value)
    batch.tx.set_meta(meta.imported_setting(key), True)
    batch.count("settings")
    source.caller.notice(f"From {FILE_NAME}: {key} = {value}. `hippo config` changes it.")
