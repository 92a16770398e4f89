"""The one write path. Every text from every source passes through here before it reaches a disk."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import bindparam, select

from hippo_engine.secrets import redact
from hippo_node.memory.model import CONFIDENCES, CONSENTS, LAYERS, STATES, WRITERS, Memory, check_choice, union
from hippo_node.store.schema import memories, tombstones
from hippo_node.store.transaction import Transaction, digest
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TAGS, MAX_TEXT_BYTES, check_size

MAX_PARENTS = 1000
MAX_DAYS = 1e9
_ID = re.compile(r"[A-Za-z0-9][\w.:/-]{0,63}", re.ASCII)
_LABELS = ("kind", "source", "scope", "owner", "artifact_ref", "stale_reason", "invalidated_by", "session", "task")
# Built once, since an import runs them for every row.
_BURIED = select(tombstones).where(tombstones.c.key.in_([bindparam("text"), bindparam("id")]))
_SAME_ID = select(memories.c.doc).where(memories.c.id == bindparam("id"))
_SAME_DIGEST = select(memories.c.doc).where(memories.c.digest == bindparam("digest"))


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
    memory = _cleaned(memory, cleaner)
    removed = tuple(cleaner.removed)
    keys = tombstone_keys(memory)
    if deliberate:
        tx.sql.execute(tombstones.delete().where(tombstones.c.key == keys["text"]))
    elif tx.sql.scalar(_BURIED, keys):
        return Admission(memory, "forgotten before", removed)
    stored = _stored(tx, memory, deliberate=deliberate, own_id=own_id)
    if stored is None:
        return Admission(tx.insert(memory), "added", removed)
    if deliberate:
        stored = replace(stored.absorbing(memory), declared=memory.declared or stored.declared)
        stored = tx.revive(_cleaned(stored.invalidated(None, None), cleaner))
        tx.reindex(stored)
    return Admission(stored, "already stored", removed)


def tombstone_keys(memory: Memory) -> dict[str, str]:
    return {"text": f"text:{digest(memory.content)}", "id": id_tombstone(memory.id)}


def id_tombstone(id: str) -> str:
    return f"id:{digest(id)}"


class Cleaner:
    """Applies the size limits and takes out secrets and `<private>` spans, noting which kinds it met."""

    def __init__(self) -> None:
        self.removed: dict[str, None] = {}

    def text(self, what: str, text: str, limit: int = MAX_TEXT_BYTES) -> str:
        if cleaned := self.optional(what, text, limit):
            return cleaned
        why = "has nothing outside <private>" if text.strip() else "is empty"
        raise InvalidInputError(f"The {what} {why}. Give some text to keep.")

    def optional(self, what: str, text: str | None, limit: int = MAX_LABEL_BYTES) -> str | None:
        if not text:
            return None
        check_size(what, text, limit)
        redacted = redact(text.replace("\r\n", "\n").replace("\0", ""))
        self.removed |= dict.fromkeys(redacted.kinds)
        check_size(what, redacted.text, limit)  # the mark of a redaction can be longer than the secret
        return redacted.text.strip() or None

    def labels(self, what: str, labels: tuple[str, ...]) -> tuple[str, ...]:
        if len(labels := union(labels)) > MAX_TAGS:
            raise LimitError(f"There are {len(labels)} {what}s, and the limit is {MAX_TAGS}. Drop some.")
        return union(filter(None, (self.optional(what, label) for label in labels)))


def _stored(tx: Transaction, memory: Memory, *, deliberate: bool, own_id: bool) -> Memory | None:
    if own_id:
        doc = tx.sql.scalar(_SAME_ID, {"id": memory.id})
        return tx.by_doc([doc])[doc] if doc else None
    docs = tx.sql.scalars(_SAME_DIGEST, {"digest": digest(memory.content)}).all()
    repeats = (other for other in tx.by_doc(docs).values() if _identity(other) == _identity(memory)) if docs else ()
    return next((other for other in repeats if not deliberate or other.state != "superseded"), None)


def _identity(memory: Memory) -> tuple[object, ...]:
    return memory.content, memory.scope, memory.owner, memory.layer == "buffer" and (memory.session,)


def _cleaned(memory: Memory, cleaner: Cleaner) -> Memory:
    _check(memory)
    labels = {name: cleaner.optional(name, getattr(memory, name)) for name in _LABELS}
    return replace(
        memory,
        **labels | {"kind": labels["kind"] or "distilled", "source": labels["source"] or "cli"},  # type: ignore[arg-type]
        content=cleaner.text("memory", memory.content),
        tags=cleaner.labels("tag", memory.tags),
        error_signature=cleaner.optional("error signature", memory.error_signature) or "",
    )


def _check(memory: Memory) -> None:
    check_choice("layer", memory.layer, LAYERS)
    check_choice("state", memory.state, STATES)
    check_choice("confidence", memory.recorded_confidence, CONFIDENCES)
    check_choice("declared reach", memory.declared, ("universal", "local"))
    check_choice("writer", memory.written_by, WRITERS)
    check_choice("consent", memory.consent, CONSENTS)
    if len(memory.parents) > MAX_PARENTS:
        raise LimitError(f"The memory has more than {MAX_PARENTS} parents. Drop some.")
    for id in (memory.id, *memory.parents, *filter(None, [memory.superseded_by])):
        if not _ID.fullmatch(id) or redact(id).kinds:
            raise InvalidInputError(
                "An id has up to 64 letters, digits and _.:/- and is no secret. Correct or drop it."
            )
    if not re.fullmatch("[0-9a-f]{32}", memory.lesson_id):
        raise InvalidInputError("A lesson_id has 32 hex digits. Correct or drop it.")
    ranges = {"half_life_days": (1e-6, MAX_DAYS), "idle_days": (0, MAX_DAYS), "importance": (0, 1)}
    for name in ("retrieval_count", "outcome_positive", "outcome_negative"):
        ranges[name] = (0, 2**31)
    for name, (low, high) in ranges.items():
        value = getattr(memory, name)
        if value is not None and not (math.isfinite(value) and low <= value <= high):
            raise InvalidInputError(f"The {name} is {value}. Make it a number from {low:g} to {high:g}.")
