"""The use cases that keep what was found in a text or a transcript.

A transcript repeats what the hook has already heard, and may be read many times. So it can add only what the store has
never held, and it cannot overturn a rule that is newer than its own turn.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from hippo_engine.database import among
from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_engine.secrets import redact
from hippo_node.capture.contrary import Bearing, bearing
from hippo_node.capture.outline import items_of
from hippo_node.capture.rules import find_rules
from hippo_node.capture.summaries import find_notes
from hippo_node.capture.transcripts import timed_turns
from hippo_node.memory.admission import admit
from hippo_node.memory.keeping import replace_with
from hippo_node.memory.model import PERSON, PROGRAM, Memory, check_choice, new_memory
from hippo_node.recall.finder import MAX_RULES
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.store.schema import is_active, is_lasting, is_public, memories, tombstones
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction, digest
from hippo_node.workspace import Call

ROLES = ("user", "assistant", "tool", "system")
MAX_FINDS = 200
_SAME_TURN = timedelta(minutes=1)  # between a turn's time in its transcript and the hook's hearing it


@dataclass(frozen=True)
class Find:
    kind: str
    content: str
    id: str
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


def capture(
    call: Call, *, text: str, role: str | None = None, dry_run: bool = False, user_wide: bool = False
) -> Captured:
    check_choice("role", role, ROLES)
    said = []
    if role in (None, "user"):
        said = [_Said("rule", rule, call.now, live=True) for rule in find_rules(text)]
    elif role == "assistant":
        said = [_Said(*note) for note in find_notes(text)]
    return _keep(call, said, dry_run, user_wide)


def capture_transcript(call: Call, *, path: bytes, dry_run: bool = False, user_wide: bool = False) -> Captured:
    turns = timed_turns(path, call.notice)
    said = (_Said("rule", rule, turn.at) for turn in turns for rule in find_rules(turn.text))
    return _keep(call, said, dry_run, user_wide)


def _keep(call: Call, found: Iterable[_Said], dry_run: bool, user_wide: bool) -> Captured:
    latest = deque(found, maxlen=MAX_FINDS + 1)
    if not latest:
        return Captured([])
    if len(latest) > MAX_FINDS:
        latest.popleft()
        call.notice(f"Only the last {MAX_FINDS} finds were taken. Split the text, or use `hippo import`.")
    store = call.store_for(user_wide)
    wider = _user_wide_rules(call, but=store)
    # A dry run is the real one rolled back, so that it also foretells how its own finds bear on each other.
    with store.write(call.now) as tx, tx.sql.begin_nested() as attempt:
        kept = (_keep_rule(tx, said, wider) if said.kind == "rule" else _keep_note(tx, said) for said in latest)
        finds = list(filter(None, kept))
        if dry_run:
            attempt.rollback()
            return Captured(_without_new_ids(finds))
    if any(find.replaces for find in finds):
        sign_retractions(call, store)
    return Captured(finds)


def _keep_note(tx: Transaction, said: _Said) -> Find | None:
    if holds_forgotten(tx, said.content):
        return None
    admission = admit(tx, _memory(said, tx.now))
    if admission.outcome == "forgotten before":
        return None
    if is_new := admission.outcome == "added":
        tx.audit("capture", [admission.memory.id], said.kind)
    return Find(said.kind, admission.memory.content, admission.memory.id, is_new=is_new)


def _keep_rule(tx: Transaction, said: _Said, wider: list[Memory]) -> Find | None:
    rule = _memory(said._replace(content=redact(said.content).text), tx.now)
    # Words that changed nothing leave no memory. Without this mark they would be new once their rule is dropped.
    passed_over = f"heard:{digest(rule.content)}"
    if not said.live and holds_forgotten(tx, rule.content):
        return None
    standing = _standing(tx)
    fragments = [old for old in standing if not said.live and _is_fragment(old, rule)]
    bearings = [(old, bearing(rule.content, old.content)) for old in standing if old not in fragments]
    rivals = [old for old, how in bearings if how is Bearing.REPLACES]
    same = [old for old, how in bearings if how is Bearing.REPEATS]
    if not rivals:
        same += [old for old in wider if bearing(rule.content, old.content) is Bearing.REPEATS]
    if same or any(old.created > rule.created for old in rivals):
        tx.add_missing(tombstones, [{"key": passed_over}])
        return Find("rule", same[0].content, same[0].id) if same else None
    is_fresh = said.live or (said.at is not None and _goes_back(tx, rule, rivals))
    if not is_fresh and tx.count(tombstones, tombstones.c.key == passed_over):
        return None
    admission = admit(tx, rule, deliberate=is_fresh)
    if not is_fresh and admission.outcome != "added":
        return None
    tx.audit("capture", [admission.memory.id], "rule")
    rivals += fragments
    for old in rivals:
        replace_with(tx, old, admission.memory)
    return Find("rule", admission.memory.content, admission.memory.id, [old.id for old in rivals], is_new=True)


def holds_forgotten(tx: Transaction, quoted: str) -> bool:
    """Whether one of its items was once stored alone, and forgotten."""
    keys = [f"text:{digest(item)}" for item in items_of(quoted)]
    return bool(keys and tx.count(tombstones, among(tombstones.c.key, keys)))


def _is_fragment(old: Memory, rule: Memory) -> bool:
    """Whether version 0.1.0 pinned it from the same turn, without its lead-in."""
    is_same_turn = old.source == "capture" and abs(old.created - rule.created) <= _SAME_TURN
    return is_same_turn and old.content in items_of(rule.content)


def _goes_back(tx: Transaction, rule: Memory, rivals: list[Memory]) -> bool:
    """Whether the user returns to the very rule that one of these replaced."""
    replaced = among(memories.c.superseded_by, [old.id for old in rivals])
    return tx.count(memories, memories.c.digest == digest(rule.content), replaced) > 0


def _memory(said: _Said, now: datetime) -> Memory:
    is_rule = said.kind == "rule"
    return new_memory(
        said.content,
        min(said.at or now, now),
        tags=(said.kind, "captured"),
        pinned=is_rule,
        half_life_days=DECISION_HALF_LIFE_DAYS if said.kind == "decision" else None,
        written_by=PERSON if is_rule else PROGRAM,
        source="capture",
        recorded_confidence="verified" if is_rule else "observed",
    )


def _standing(tx: Transaction) -> list[Memory]:
    where = is_active, is_lasting, is_public, memories.c.pinned.expression
    return tx.find(*where, order=[memories.c.doc.desc()], limit=MAX_RULES)


def _user_wide_rules(call: Call, *, but: Store) -> list[Memory]:
    """They can make a project's rule needless, but a remark in one project never replaces them."""
    widest = call.workspace.stores()[-1]
    if widest is but or not call.workspace.is_user_wide(widest):
        return []
    with widest.read(call.now) as tx:
        return _standing(tx)


def _without_new_ids(finds: list[Find]) -> list[Find]:
    unsaved = {find.id for find in finds if find.is_new}
    return [
        replace(
            find, id="" if find.id in unsaved else find.id, replaces=[id for id in find.replaces if id not in unsaved]
        )
        for find in finds
    ]
