"""The one write path. Every text from every source passes through here before it reaches a disk."""

import re
from dataclasses import MISSING, dataclass, replace
from typing import Any, Literal

from hippo_engine.secrets import redact
from hippo_node.memory.triggers import check_triggers, split_commands, split_paths
from hippo_node.model import (
    MAX_PARENTS,
    Memory,
    MemoryField,
    check_choice,
    fields_of,
    split_tags,
    union,
)
from hippo_node.store.history import text_tombstone
from hippo_node.store.transaction import Transaction
from hippo_node.text_files import without_nuls
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TAGS, MAX_TEXT_BYTES, check_size

_ID = re.compile(r"[A-Za-z0-9][\w.:/-]{0,63}", re.ASCII)
_LESSON_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Admission:
    memory: Memory  # the stored one, unless it was forgotten
    outcome: Literal["added", "already stored", "forgotten before"]
    removed: tuple[str, ...]  # the kinds of secret that were taken out


def admit(tx: Transaction, memory: Memory, *, deliberate: bool = False, own_id: bool = False) -> Admission:
    """Check, clean and store a memory, unless it is stored already or was forgotten.

    `deliberate` text was typed just now, so it may return though forgotten, and it refreshes an exact repeat.
    With `own_id`, the memory is known by its id, so the same text under another id is no repeat.
    """
    cleaner = Cleaner()
    memory = cleaner.memory(memory)
    if not own_id:  # a row from another store keeps its tags. Split after cleaning, as a secret may hold a comma
        memory = replace(memory, tags=cleaner.labels("tag", split_tags(memory.tags)))
    removed = tuple(cleaner.removed)
    if deliberate:
        tx.tombstones.remove(text_tombstone(memory.content))
    elif tx.tombstones.covers(memory):
        return Admission(memory, "forgotten before", removed)
    stored = _stored(tx, memory, deliberate=deliberate, own_id=own_id)
    if stored is None:
        return Admission(tx.memories.insert(memory), "added", removed)
    if deliberate:
        stored = replace(stored.absorbing(memory), declared=memory.declared or stored.declared)
        stored = tx.memories.revive(cleaner.memory(stored.invalidated(None, None)))
        tx.memories.reindex(stored)
    return Admission(stored, "already stored", removed)


class Cleaner:
    """Applies the size limits and takes out secrets and `<private>` spans, noting which kinds it met."""

    def __init__(self) -> None:
        self.removed: dict[str, None] = {}

    def memory(self, memory: Memory) -> Memory:
        """Check each field against its declaration, and clean each that is free text."""
        cleaned: dict[str, Any] = {}
        for each in fields_of(type(memory)):
            value, spec = getattr(memory, each.name), each.spec
            if not each.is_free_text:
                _check(each, memory)
            elif each.type is tuple:
                cleaned[each.name] = self.labels(spec.label, value)
            elif each.default is MISSING:
                cleaned[each.name] = self.text(spec.label, value, spec.max_bytes)
            else:
                cleaned[each.name] = self.optional(spec.label, value, spec.max_bytes) or each.default
        cleaned |= {name: self.labels("trigger", split_commands(cleaned[name])) for name in ("before", "after")}
        cleaned["paths"] = self.labels("path", split_paths(cleaned["paths"]))
        check_triggers(memory := replace(memory, **cleaned))
        return memory

    def text(self, what: str, text: str, limit: int = MAX_TEXT_BYTES) -> str:
        """Clean a text that must not end up empty."""
        if cleaned := self.optional(what, text, limit):
            return cleaned
        why = "has nothing outside <private>" if text.strip() else "is empty"
        raise InvalidInputError(f"The {what} {why}. Give some text to keep.")

    def optional(self, what: str, text: str | None, limit: int = MAX_LABEL_BYTES) -> str | None:
        if not text:
            return None
        check_size(what, text, limit)
        redacted = redact(without_nuls(text.replace("\r\n", "\n")))
        self.removed |= dict.fromkeys(redacted.kinds)
        check_size(what, redacted.text, limit)  # the mark of a redaction can be longer than the secret
        return redacted.text.strip() or None

    def labels(self, what: str, labels: tuple[str, ...]) -> tuple[str, ...]:
        if len(labels := union(labels)) > MAX_TAGS:
            raise LimitError(f"There are {len(labels)} {what}s, and the limit is {MAX_TAGS}. Drop some.")
        return union(filter(None, (self.optional(what, label) for label in labels)))


def _identity(memory: Memory) -> tuple[object, ...]:
    return memory.content, memory.scope, memory.owner, memory.layer == "buffer" and (memory.session,)


def _stored(tx: Transaction, memory: Memory, *, deliberate: bool, own_id: bool) -> Memory | None:
    if own_id:
        return tx.memories.with_id(memory.id)
    repeats = (other for other in tx.memories.with_text(memory.content) if _identity(other) == _identity(memory))
    if deliberate:
        repeats = (other for other in repeats if other.state != "superseded" and not memory.is_kept_apart_from(other))
    return min(repeats, key=lambda other: other.for_repo != memory.for_repo, default=None)


def _check(field: MemoryField, memory: Memory) -> None:
    spec, values = field.spec, field.values(memory)
    if len(values) > MAX_PARENTS:
        raise LimitError(f"The memory has more than {MAX_PARENTS} {spec.label}. Drop some.")
    for value in values:
        if spec.choices:
            check_choice(spec.label, value, spec.choices)
        elif spec.between and not spec.between[0] <= value <= spec.between[1]:
            low, high = spec.between
            raise InvalidInputError(f"The {spec.label} is {value}. Make it a number from {low:g} to {high:g}.")
        elif spec.form == "id" and (not _ID.fullmatch(value) or redact(value).kinds):
            raise InvalidInputError(
                "An id has up to 64 letters, digits and _.:/- and is no secret. Correct or drop it."
            )
        elif spec.form == "lesson_id" and not _LESSON_ID.fullmatch(value):
            raise InvalidInputError("A lesson_id has 32 hex digits. Correct or drop it.")
