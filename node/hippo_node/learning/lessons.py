"""Checking a lesson that an agent has written: whether the user said it, and how it stands to those that are known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hippo_engine.compare import CANDIDATE_COSINE, Relation, compare, fuller
from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.learning.failures.takeover import take_over_failure
from hippo_node.learning.prompts.quotes import session_that_typed
from hippo_node.learning.prompts.reach import place_of
from hippo_node.learning.prompts.rule_conflicts import RuleRelation, rule_relation
from hippo_node.memory import write
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.retire import retire, supersede_with
from hippo_node.model import Memory
from hippo_node.recall.search import MAX_RULES
from hippo_node.store import meta, where
from hippo_node.store.sessions import Session
from hippo_node.store.store import Store
from hippo_node.store.stores import OwnStores
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import RefusedError
from hippo_proto.limits import check_size

NEIGHBOURS = 5
ALIKE_COSINE = 0.7
_NO_COUNTS: dict[str, Any] = {"retrieval_count": 0, "outcome_positive": 0, "outcome_negative": 0}
NOT_A_RULE = "It is kept as an ordinary lesson. A rule needs `quote`: a whole sentence, exactly as the user typed it."


def save_lesson(
    stores: OwnStores, caller: Caller, memory: Memory, *, user_wide: bool, quote: str = "", replaces: str = ""
) -> Memory:
    """Store a lesson, and return it or the one that it strengthened. What the writer should know goes to `caller`.

    An agent's lesson is a rule only if the user typed `quote`. A person's is stored as given.
    """
    check_size("quote", quote)
    store, sessions = stores.pick(user_wide), list[Session]()
    if caller.by_agent or memory.before:
        with stores.project.read(caller.now) as tx:
            sessions = tx.sessions.latest()
    heard = session_that_typed(quote, memory.content, sessions) if caller.by_agent else None
    if caller.by_agent:
        if (quote or memory.pinned) and not heard:
            caller.notice(NOT_A_RULE)
        memory = replace(memory, pinned=heard is not None)
    if not (memory.paths or store.is_user_wide or memory.declared == "universal"):
        memory = replace(memory, paths=place_of(f"{memory.content}\n{quote}", caller, is_rule=heard is not None))
        if memory.paths:
            caller.notice(f"It holds only in {memory.paths[0][1:]}. If that is wrong, say in its text where it holds.")
    if replaces:
        saved = _replace_named(store, caller, memory, replaces)
    elif caller.by_agent:
        saved = _save_among_known(store, caller, Cleaner().memory(memory), memory)
    else:
        saved = write.remember(store, caller, memory)
    if caller.by_agent:
        saved = take_over_failure(stores.project, store, caller, saved)
        with stores.project.write(caller.now) as tx:
            if heard:
                tx.tallies.add("repeated", [saved.id], saved.id != memory.id and saved.id not in heard.said)
                tx.set_meta(meta.PENDING_NOTICES, [*tx.get_meta(meta.PENDING_NOTICES), saved.id])
            if heard and store is not stores.project:
                _retire_captured_twins(tx, saved)
    if memory.before:
        _try_trigger(caller, saved, [line for session in sessions for line in session.text.commands])
    return saved


def _retire_captured_twins(tx: Transaction, rule: Memory) -> None:
    """Drop the hook's copy of a rule that now holds in all the user's projects."""
    for twin in tx.memories.find(where.RULES, where.equal(source="capture", lesson_key=None), limit=MAX_RULES):
        if rule_relation(twin.content, rule.content) is RuleRelation.REPEATS:
            retire(tx, twin, by=None)


def _replace_named(store: Store, caller: Caller, memory: Memory, id: str) -> Memory:
    with store.write(caller.now) as tx:
        old = tx.memories.get(id)
        if old.pinned and caller.by_agent and not memory.pinned:
            raise RefusedError(f"{old.id} is the user's rule. To replace it, give `quote`: the words that changed it.")
        if old.lesson_key and memory.declared == "local":
            raise RefusedError(f"{old.id} is the team's lesson. Replace it for the repository, or omit `replaces`.")
        return _supersede(tx, caller, old, memory)


def _save_among_known(store: Store, caller: Caller, cleaned: Memory, memory: Memory) -> Memory:
    """Strengthen a lesson that says the same, supersede one that the user has overturned, or name a rival."""
    store.index.catch_up(NEIGHBOURS * 10)
    vector = store.model.embed(cleaned.content) if store.model.ready else None
    peers = where.ACTIVE & where.LASTING & where.WRITTEN & where.equal(scope=cleaned.scope)
    with store.write(caller.now) as tx:
        near = tx.memories.similar(cleaned.content, vector, peers, min_cosine=CANDIDATE_COSINE, limit=NEIGHBOURS)
        known = tx.memories.by_doc(near)
        # Short rules that name rival tools are far apart in meaning, so every rule is looked at.
        rules = tx.memories.find(peers, where.PINNED, order="newest", limit=MAX_RULES)
        candidates = [*map(known.__getitem__, near), *(rule for rule in rules if rule.doc not in near)]
        rivals = []
        for old in (each for each in candidates if each.paths in ((), cleaned.paths)):
            relation = compare(cleaned.content, old.content, near.get(old.doc)).relation
            as_rules = rule_relation(cleaned.content, old.content)
            may_replace = (memory.pinned or not old.pinned) and old.paths == cleaned.paths
            may_replace &= memory.for_repo or not old.for_repo  # what is for one person must not rewrite the team's
            if relation is Relation.DUPLICATE or as_rules is RuleRelation.REPEATS:
                shares_own = memory.for_repo and not old.for_repo and old.content != cleaned.content
                if may_replace and (
                    (shares_own and old.source == "capture") or not fuller(old.content, cleaned.content)
                ):
                    merged = replace(memory.absorbing(old), pinned=memory.pinned, before=old.absorbing(cleaned).before)
                    return _supersede(tx, caller, old, merged)
                if shares_own or cleaned.is_kept_apart_from(old):  # only words meant for the team may reach its files
                    continue
                adds_nothing = old.for_repo and not memory.for_repo
                return _strengthen(tx, caller, old, replace(old, **_NO_COUNTS) if adds_nothing else cleaned)
            if as_rules is RuleRelation.REPLACES and memory.pinned and old.pinned and may_replace:
                return _supersede(tx, caller, old, memory)
            if relation is Relation.CONFLICT or as_rules is RuleRelation.REPLACES:
                rivals.append(f"It may contradict {_quoted(old)}.")
            elif (near.get(old.doc) or 0) >= ALIKE_COSINE:
                rivals.append(f"It is much like {_quoted(old)}.")
        saved = write.admit_typed(tx, caller, memory)
    if rivals:
        caller.notice(f"{' '.join(rivals[:2])} If it takes that one's place, call again with that id as `replaces`.")
    return saved


def _strengthen(tx: Transaction, caller: Caller, old: Memory, new: Memory) -> Memory:
    # A repeat for one path must not narrow what holds everywhere.
    merged = replace(old.absorbing(new), paths=old.paths).retrieved(caller.now).invalidated(None, None)
    merged = tx.memories.revive(Cleaner().memory(merged))
    tx.memories.reindex(merged)
    tx.audit.add("remember", [old.id], "already stored")
    caller.notice(f"This was known already, and is now stronger: {_quoted(old)}.")
    return merged


def _supersede(tx: Transaction, caller: Caller, old: Memory, new: Memory) -> Memory:
    saved = write.admit_typed(tx, caller, new)
    if saved.id != old.id and old.superseded_by != saved.id:  # the call may be made twice
        supersede_with(tx, old, saved)
        caller.notice(f"It replaces {_quoted(old)}.")
    return saved


def _try_trigger(caller: Caller, lesson: Memory, lines: Sequence[str]) -> None:
    """Say how many recent commands the trigger would have stopped, so that its writer can tell if it is too wide."""
    from hippo_engine.shell import commands_in
    from hippo_engine.trigger import Trigger

    if lines:
        trigger = Trigger(lesson.before, lesson.unless, lesson.after, lesson.content)
        stopped = sum(bool(trigger.broken_by(commands_in(line))) for line in lines)
        caller.notice(f"Its trigger would have stopped {stopped} of {len(lines)} recent commands.")


def _quoted(memory: Memory) -> str:
    return f'[{memory.id}] "{excerpt(memory.content, 160)}"'
