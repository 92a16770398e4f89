"""Rows of hippo-memory's `memories`, `decisions` and `working_memory` as memories of ours."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from hippo_engine import decay
from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_node.importers.hippo_memory.database import Database, Row
from hippo_node.model import ORIGIN_SCOPE, PERSON, PROGRAM, Memory, digest, likely_writer, new_memory, union
from hippo_proto.errors import InvalidInputError

# It tags each memory with the last names of the working directory, the user's among them.
_AUTOMATIC_PATH_TAG = re.compile(r"path:[^/\\]*")
_COPY = re.compile(r"shared:(?P<shared>[^:]*):.*|promoted:(?:.*[/\\])?(?P<promoted>[^/\\]+)[/\\]\.hippo[/\\]?")
_SCOPE_TAG = "scope:"


@dataclass(frozen=True)
class Facts:
    """What the whole store says about each of its rows."""

    last_used: datetime  # strengths are taken at this moment, so the time since costs nothing
    own_names: frozenset[str]  # of the project that is imported into
    has_tenants: bool
    decisions: dict[str, Row]  # by the id of their memory
    decided: dict[str, str]  # a decision's number to that id

    @classmethod
    def of(cls, old: Database, now: datetime, project: str | None) -> "Facts":
        """Gather the facts about an old store. `project` is None for the user's own notes."""
        moments: list[datetime] = []
        names, tenants = {project}, set()
        for row in old.rows("memories"):
            with suppress(InvalidInputError):  # reported when the row's turn comes
                moments = [max([*moments, row.time("last_retrieved")])]
            tenants.add(row.text("tenant_id"))
            if not _is_copy(row):  # the folder may have had another name
                names.add(row.text("origin_project"))
        decisions = {decision_memory_id(row): row for row in old.rows("decisions")}
        return cls(
            last_used=min([now, *moments]),
            own_names=frozenset(name.lower() for name in names if name and project),
            has_tenants=len(tenants) > 1,
            decisions=decisions,
            decided={row.text("id"): id for id, row in decisions.items()},
        )

    def scope(self, row: Row, scope: str | None) -> str | None:
        """Return the scope that a row gets here.

        Among several tenants, each but the default is the private scope that HIPPO_TENANT opens.
        """
        tenant = row.text("tenant_id")
        return f"tenant:private:{tenant}" if self.has_tenants and tenant not in ("", "default") else scope


def memory_of(row: Row, facts: Facts) -> Memory:
    layer, tags, is_stale = row.text("layer"), row.texts("tags_json"), row.text("confidence") == "stale"
    good, bad = _outcomes(row)
    memory = Memory(
        id=row.text("id"),
        content=row.text("content"),
        written_by=PROGRAM
        if layer == "trace"
        else likely_writer(row.text("source"), tags, pinned=bool(row.number("pinned"))),
        created=row.time("created"),
        last_retrieved=row.time("last_retrieved"),
        half_life_days=row.number("half_life_days"),
        tags=union((tag for tag in tags if not _AUTOMATIC_PATH_TAG.fullmatch(tag)), ["trace"] * (layer == "trace")),
        layer="semantic" if layer == "semantic" else "episodic",  # its buffer layer fades and is searched
        recorded_confidence="observed" if is_stale else row.text("confidence") or "observed",
        pinned=bool(row.number("pinned")),
        retrieval_count=int(row.number("retrieval_count")),
        outcome_positive=good,
        outcome_negative=bad,
        kind="raw" if row.text("kind") == "raw" else "distilled",
        source=row.text("source"),
        scope=facts.scope(row, row.text("scope") or _scope_tag(tags)),
        owner=row.optional("owner"),
        artifact_ref=row.optional("artifact_ref"),
        parents=union(row.texts("parents_json"), filter(None, [row.text("extracted_from")])),
        session=row.optional("source_session_id"),
    )
    unused_days = max(0.0, (facts.last_used - memory.last_retrieved) / timedelta(days=1))
    memory = replace(memory, idle_days=_idle_days(row, memory, unused_days))
    if "invalidated" in tags or (is_stale and unused_days <= decay.STALE_DAYS):
        memory = memory.invalidated("import", "marked as outdated in hippo-memory")
    return _with_state(row, _as_copy(row, memory, facts) if _is_copy(row) else memory, facts)


def decision_memory_id(decision: Row) -> str:
    """A decision outlives its memory there."""
    return decision.text("memory_id") or _id_for("sem", decision)


def memory_of_decision(decision: Row, facts: Facts) -> Memory:
    text, context = decision.text("decision_text"), decision.text("context")
    memory = new_memory(
        f"{text}\nContext: {context}" if context else text,
        decision.time("created_at"),
        id=decision_memory_id(decision),
        layer="semantic",
        tags=("decision",),
        written_by=PERSON,
        source="decision",
        half_life_days=DECISION_HALF_LIFE_DAYS,
        scope=facts.scope(decision, None),
    )
    return _as_decided(memory, decision, facts)


def memory_of_note(note: Row) -> Memory:
    return new_memory(
        note.text("content"),
        note.time("created_at"),
        id=_id_for("mem", note),
        layer="buffer",
        written_by=PERSON,
        source="wm",
        scope=note.text("scope") or "default",
        session=note.optional("session_id"),
        task=note.optional("task_id"),
        importance=min(max(note.number("importance"), 0), 1),
    )


def _id_for(prefix: str, row: Row) -> str:
    """Make an id for a row that has only a number, which other stores use too. It is the same at every run."""
    return f"{prefix}_{digest(ascii((row.text('id'), row.text('created_at'))))[:12]}"


def _scope_tag(tags: Iterable[str]) -> str | None:
    return next((tag.removeprefix(_SCOPE_TAG) for tag in tags if tag.startswith(_SCOPE_TAG)), None)


def _outcomes(row: Row) -> tuple[int, int]:
    """Return a row's good and bad outcomes. Early versions kept only the latest verdict."""
    good, bad, latest = (row.number(f"outcome_{name}") for name in ("positive", "negative", "score"))
    return (int(good), int(bad)) if good or bad else (int(latest > 0), int(latest < 0))


def _idle_days(row: Row, memory: Memory, unused_days: float) -> float:
    """The days after which our formula gives the strength that hippo-memory's does. Its `strength` is only a cache."""
    if min(memory.retrieval_count, memory.outcome_positive, memory.outcome_negative) < 0 or memory.half_life_days <= 0:
        return 0.0  # the write path refuses it
    reward = memory.reward if row.number("outcome_positive") or row.number("outcome_negative") else 1.0
    boost = 1 + 0.1 * math.log2(memory.retrieval_count + 1)
    boost *= 2 if row.text("emotional_valence") in ("negative", "critical") else 1
    return max(0.0, unused_days / reward - memory.half_life_days * math.log2(boost)) * memory.reward


def _is_copy(row: Row) -> bool:
    return row.text("source").startswith(("shared:", "promoted:"))


def _as_copy(row: Row, memory: Memory, facts: Facts) -> Memory:
    """Mark a memory as a copy of another project's.

    Only its own project's gate can judge it, so it is not shared from here, and opens no other project's context.
    """
    named = _COPY.fullmatch(memory.source)
    project = (named["shared"] or named["promoted"] or "").lower() if named else ""
    origin = row.optional("origin_project")
    if origin is None:  # before the column existed, every project was shown every copy
        origin = project or "unknown" if row.has("origin_project") else ""
    is_foreign = origin and origin.lower() not in facts.own_names
    return replace(
        memory,
        source=f"{memory.source.partition(':')[0]}:{project or 'unknown'}",  # without the path, and the user's name
        consent=None if project in facts.own_names else "withheld",
        scope=memory.scope or (ORIGIN_SCOPE + origin.lower() if is_foreign else None),
    )


def _with_state(row: Row, memory: Memory, facts: Facts) -> Memory:
    successor = row.text("superseded_by") or None
    changed = row.time("updated_at") if row.text("updated_at") else facts.last_used
    if successor or row.text("kind") == "superseded":
        return memory.superseded(successor, changed)
    if (decision := facts.decisions.get(memory.id)) and decision.text("status") != "active":
        return _as_decided(memory, decision, facts)
    if "superseded" in memory.tags and row.text("confidence") == "stale":  # by a decision that does not name it
        return memory.superseded(None, changed)
    return memory.archived(changed) if row.text("kind") == "archived" else memory


def _as_decided(memory: Memory, decision: Row, facts: Facts) -> Memory:
    if decision.text("status") == "active":
        return memory
    ended = next(filter(decision.text, ("superseded_at", "closed_at")), "created_at")
    return memory.superseded(facts.decided.get(decision.text("superseded_by")), decision.time(ended))
