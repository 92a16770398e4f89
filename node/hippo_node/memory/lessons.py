"""A global lesson in the shape of a memory, so that both are ranked and shown by the same code."""

from hippo_node.memory.model import AGENT, Memory
from hippo_peer.library.patterns import HARM_WEIGHT, Entry, Pattern


def as_memory(pattern: Pattern) -> Memory:
    shown = pattern.shown
    return Memory(
        id=shown.id,
        content=shown.content,
        written_by=AGENT,  # its record does not say
        tags=shown.tags,
        layer="semantic",
        recorded_confidence="observed",
        pinned=pattern.is_rule,
        created=shown.created,
        last_retrieved=max(member.last_retrieved for member in pattern.members),
        half_life_days=pattern.half_life_days,
        idle_days=pattern.idle_days,
        retrieval_count=pattern.retrievals,
        outcome_positive=pattern.helped,
        outcome_negative=HARM_WEIGHT * pattern.harmed,
        kind=shown.kind,
        error_signature=shown.error_signature,
        source=f"shared:{shown.circle}",
        owner=shown.author_name or None,
        parents=tuple(dict.fromkeys(member.id for member in pattern.members if member.id != shown.id)),
        lesson_id=shown.lesson_id,
    )


def attribution(entry: Entry) -> str:
    """Who signed it. Members choose their own names, so outside the personal circle the key's start goes with it."""
    if entry.personal:
        return f"{entry.project_name or 'a project'} on {entry.author_name or entry.author[:8]}"
    return f"{entry.author_name or 'a member'} ({entry.author[:8]}) in {entry.circle}"
