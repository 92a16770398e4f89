"""The use cases that keep what was found in a text or a transcript."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from hippo_engine.compare import Relation
from hippo_engine.secrets import redact
from hippo_node.capture.contrary import relation
from hippo_node.capture.rules import find_rules
from hippo_node.capture.transcripts import timed_turns
from hippo_node.memory.admission import admit
from hippo_node.memory.keeping import replace_with
from hippo_node.memory.model import check_choice, new_memory
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.store.schema import is_active, is_lasting, is_public, memories
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call

ROLES = ("user", "assistant", "tool", "system")
MAX_FINDS = 200
MAX_COMPARED = 1000


@dataclass(frozen=True)
class Find:
    kind: str
    content: str
    id: str = ""  # empty for what a dry run would add
    replaces: list[str] = field(default_factory=list)
    is_new: bool = False


@dataclass(frozen=True)
class Captured:
    finds: list[Find]


class _Said(NamedTuple):
    kind: str
    content: str
    at: datetime | None = None
    live: bool = False  # typed just now, and not read back from a record


def capture(call: Call, *, text: str, role: str = "user", dry_run: bool = False, user_wide: bool = False) -> Captured:
    check_choice("role", role, ROLES)
    said = [_Said("rule", rule, call.now, live=True) for rule in find_rules(text)] if role == "user" else []
    return _keep(call, said, dry_run, user_wide)


def capture_transcript(call: Call, *, path: bytes, dry_run: bool = False, user_wide: bool = False) -> Captured:
    said = (_Said("rule", rule, turn.at) for turn in timed_turns(path) for rule in find_rules(turn.text))
    return _keep(call, said, dry_run, user_wide)


def _keep(call: Call, found: Iterable[_Said], dry_run: bool, user_wide: bool) -> Captured:
    said = list(islice(found, MAX_FINDS))
    if not said:
        return Captured([])
    store = call.store_for(user_wide)
    with store.write(call.now) as tx, tx.sql.begin_nested() as attempt:
        finds = [find for each in said if (find := _keep_rule(tx, each))]
        if dry_run:
            attempt.rollback()
    if not dry_run and any(find.replaces for find in finds):
        sign_retractions(call, store)
    return Captured(finds)


def _keep_rule(tx: Transaction, said: _Said) -> Find | None:
    content = redact(said.content).text
    standing = tx.find(is_active, is_lasting, is_public, memories.c.pinned.expression, limit=MAX_COMPARED)
    relations = [(old, relation(content, old.content)) for old in standing]
    if same := next((old for old, how in relations if how is Relation.DUPLICATE), None):
        return Find("rule", same.content, same.id)
    rivals = [old for old, how in relations if how is Relation.CONFLICT]
    rule = new_memory(content, tx.now, tags=("rule", "captured"), pinned=True, source="capture")
    admission = admit(tx, rule, deliberate=said.live)
    if not said.live and admission.outcome != "added":
        return None
    for old in rivals:
        replace_with(tx, old, admission.memory)
    return Find("rule", admission.memory.content, admission.memory.id, [old.id for old in rivals], is_new=True)
