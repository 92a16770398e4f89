"""Storing the rules and notes that were found in a text or a transcript.

A transcript repeats what the hook has already heard, and may be read many times. So it can add only what the store has
never held, and it cannot overturn a rule that is newer than its own turn.
"""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_engine.secrets import redact
from hippo_node.caller import Caller
from hippo_node.learning.prompts.cues import FORMS, matching, plain
from hippo_node.learning.prompts.notes import find_notes
from hippo_node.learning.prompts.outline import items_of
from hippo_node.learning.prompts.prose import own_sentences, without_markup
from hippo_node.learning.prompts.quotes import session_that_typed
from hippo_node.learning.prompts.reach import forbidden_command, place_of
from hippo_node.learning.prompts.rule_conflicts import RuleRelation, restates, rule_relation
from hippo_node.learning.prompts.rules import BRIEF_CHARACTERS, find_rules
from hippo_node.learning.prompts.unmistakable import unmistakable_rules
from hippo_node.learning.transcripts import timed_turns
from hippo_node.memory.admission import admit
from hippo_node.memory.retire import supersede_with
from hippo_node.model import PERSON, PROGRAM, Memory, check_choice, digest, new_memory
from hippo_node.recall.lessons import holds_in
from hippo_node.recall.search import MAX_RULES
from hippo_node.store import where
from hippo_node.store.history import text_tombstone
from hippo_node.store.stores import OwnStores
from hippo_node.store.transaction import Transaction

ROLES = ("user", "assistant", "tool", "system")
MAX_FINDS = 200
_AGAIN = re.compile(r"(?i)^(?:.*?\b(?:told you|I said|tell you)|again)\b[,:]? (?:to )?")
_SAME_TURN = timedelta(minutes=1)  # between a turn's time in its transcript and the hook's hearing it


@dataclass(frozen=True)
class Find:
    kind: str
    content: str
    id: str
    replaces: list[str] = field(default_factory=list)
    is_new: bool = False


class _Said(NamedTuple):
    kind: str
    content: str
    at: datetime | None = None
    live: bool = False  # typed just now, and not read back from a record
    paths: tuple[str, ...] = ()


def capture(
    stores: OwnStores, caller: Caller, text: str, *, role: str = "user", dry_run: bool = False, user_wide: bool = False
) -> list[Find]:
    """Store the rules in a user's text, or the notes in an assistant's."""
    check_choice("role", role, ROLES)
    said = []
    if role == "user":
        said = [_Said("rule", rule, caller.now, live=True) for rule in find_rules(text)]
        if caller.by_agent:
            with stores.project.read(caller.now) as tx:
                sessions = tx.sessions.latest()
            typed = [each for each in said if session_that_typed(each.content, each.content, sessions)]
            if len(typed) < len(said):
                caller.notice("Only words that the user typed become rules. Save the rest with `hippo remember`.")
            said = typed
    elif role == "assistant":
        said = [_Said(*note) for note in find_notes(text)]
    return _keep(stores, caller, said, dry_run, user_wide)


def capture_unasked(stores: OwnStores, caller: Caller, prompt: str) -> list[Find]:
    """Store the unmistakable rules in a prompt that the hook heard."""
    said = [
        _Said("rule", rule, caller.now, True, place_of(rule, caller, is_rule=True))
        for rule in unmistakable_rules(prompt)
    ]
    return _keep(stores, caller, said, dry_run=False, user_wide=False)


def rules_said_in(stores: OwnStores, caller: Caller, prompt: str) -> list[str]:
    """Return the ids of the standing rules that a prompt says again."""
    said = [_AGAIN.sub("", each.bare, 1) for each in own_sentences(without_markup(prompt[:BRIEF_CHARACTERS]))]
    orders = [text.replace("not to ", "do not ") for text in said if matching(FORMS, plain(text)) or "not to " in text]
    rules = []
    for store in stores.all() if orders else ():
        with store.read(caller.now) as tx:
            rules += [rule for rule in _rules_in(tx) if holds_in(rule, caller.folder)]
    return [rule.id for rule in rules if any(restates(text, rule.content) for text in orders)]


def capture_transcript(
    stores: OwnStores,
    caller: Caller,
    path: bytes,
    *,
    dry_run: bool = False,
    user_wide: bool = False,
    unasked: bool = False,
) -> list[Find]:
    """Store the rules in the user's turns of a transcript. `unasked`, only the unmistakable ones."""
    find = unmistakable_rules if unasked else find_rules
    turns = timed_turns(path, caller.notice)
    said = (
        _Said("rule", rule, turn.at, paths=place_of(rule, caller, is_rule=True))
        for turn in turns
        for rule in find(turn.text)
    )
    return _keep(stores, caller, said, dry_run, user_wide)


def _keep(stores: OwnStores, caller: Caller, found: Iterable[_Said], dry_run: bool, user_wide: bool) -> list[Find]:
    latest = deque(found, maxlen=MAX_FINDS + 1)
    if not latest:
        return []
    if len(latest) > MAX_FINDS:
        latest.popleft()
        caller.notice(f"Only the last {MAX_FINDS} finds were taken. Split the text, or use `hippo import`.")
    store, wider = stores.pick(user_wide), []
    # The user's own rules can make a project's needless, but a remark in one project never replaces them.
    if (widest := stores.all()[-1]) is not store:
        with widest.read(caller.now) as tx:
            wider = _rules_in(tx)
    # A dry run is the real one rolled back, so that it also foretells how its own finds bear on each other.
    with store.write(caller.now) as tx, tx.undone_if(dry_run):
        kept = (_keep_rule(tx, said, wider) if said.kind == "rule" else _keep_note(tx, said) for said in latest)
        finds = list(filter(None, kept))
    return _without_new_ids(finds) if dry_run else finds


def _keep_note(tx: Transaction, said: _Said) -> Find | None:
    if _holds_forgotten(tx, said.content):
        return None
    admission = admit(tx, _memory(said, tx.now))
    if admission.outcome == "forgotten before":
        return None
    if is_new := admission.outcome == "added":
        tx.audit.add("capture", [admission.memory.id], said.kind)
    return Find(said.kind, admission.memory.content, admission.memory.id, is_new=is_new)


def _keep_rule(tx: Transaction, said: _Said, wider: list[Memory]) -> Find | None:
    rule = _memory(said._replace(content=redact(said.content).text), tx.now)
    # Words that changed nothing leave no memory. Without this mark they would be new once their rule is dropped.
    passed_over = f"heard:{digest(rule.content)}"
    if not said.live and _holds_forgotten(tx, rule.content):
        return None
    standing = [old for old in _rules_in(tx) if old.paths == rule.paths]  # another package's rule stands beside it
    fragments = [old for old in standing if not said.live and _is_fragment(old, rule)]
    relations = [(old, rule_relation(rule.content, old.content)) for old in standing if old not in fragments]
    rivals = [old for old, how in relations if how is RuleRelation.REPLACES and not old.lesson_key]
    same = [old for old, how in relations if how is RuleRelation.REPEATS]
    if not rivals:
        wider = [old for old in (*wider, *(_rules_in(tx) if rule.paths else ())) if not old.paths]
        same += [old for old in wider if rule_relation(rule.content, old.content) is RuleRelation.REPEATS]
    if same or any(old.created > rule.created for old in rivals):
        tx.tombstones.add([passed_over])
        return Find("rule", same[0].content, same[0].id) if same else None
    is_fresh = said.live or (said.at is not None and _goes_back(tx, rule, rivals))
    if not is_fresh and tx.tombstones.has_any(passed_over):
        return None
    admission = admit(tx, rule, deliberate=is_fresh)
    if not is_fresh and admission.outcome != "added":
        return None
    if admission.memory.paths and not rule.paths:  # it was given for a package, and now for the whole project
        tx.memories.save(replace(admission.memory, paths=()))
    tx.audit.add("capture", [admission.memory.id], "rule")
    rivals += fragments
    for old in rivals:
        supersede_with(tx, old, admission.memory)
    return Find("rule", admission.memory.content, admission.memory.id, [old.id for old in rivals], is_new=True)


def _rules_in(tx: Transaction) -> list[Memory]:
    return tx.memories.find(where.RULES, order="newest", limit=MAX_RULES)


def _holds_forgotten(tx: Transaction, quoted: str) -> bool:
    """Whether one of its items was once stored alone, and forgotten."""
    return tx.tombstones.has_any(*map(text_tombstone, items_of(quoted)))


def _goes_back(tx: Transaction, rule: Memory, rivals: list[Memory]) -> bool:
    """Whether the user returns to the very rule that one of these replaced."""
    return tx.memories.count(where.same_text([rule.content]), where.one_of("superseded_by", [m.id for m in rivals])) > 0


def _is_fragment(old: Memory, rule: Memory) -> bool:
    """Whether version 0.1.0 pinned it from the same turn, without its lead-in."""
    is_same_turn = old.source == "capture" and abs(old.created - rule.created) <= _SAME_TURN
    return is_same_turn and old.content in items_of(rule.content)


def _memory(said: _Said, now: datetime) -> Memory:
    is_rule = said.kind == "rule"
    return new_memory(
        said.content,
        min(said.at or now, now),
        tags=(said.kind, "captured"),
        pinned=is_rule,
        paths=said.paths,
        before=forbidden_command(said.content) if is_rule else (),
        half_life_days=DECISION_HALF_LIFE_DAYS if said.kind == "decision" else None,
        written_by=PERSON if is_rule else PROGRAM,
        source="capture",
        recorded_confidence="verified" if is_rule else "observed",
    )


def _without_new_ids(finds: list[Find]) -> list[Find]:
    unsaved = {find.id for find in finds if find.is_new}
    return [
        replace(
            find, id="" if find.id in unsaved else find.id, replaces=[id for id in find.replaces if id not in unsaved]
        )
        for find in finds
    ]
