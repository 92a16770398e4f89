"""A person's edit of a lesson: its text, when it applies, what it cites and how far it may go."""

from dataclasses import dataclass, replace

from hippo_node.caller import Caller
from hippo_node.memory import write
from hippo_node.memory.admission import Cleaner
from hippo_node.model import Memory
from hippo_node.store import meta
from hippo_node.store.store import Store
from hippo_proto.errors import InvalidInputError


@dataclass(frozen=True)
class Edit:
    content: str
    before: tuple[str, ...]
    unless: tuple[str, ...]
    after: tuple[str, ...]
    paths: tuple[str, ...]
    cites: tuple[str, ...]
    declared: str | None


def edit(store: Store, caller: Caller, old: Memory, wanted: Edit) -> Memory:
    """Apply an edit, and return the memory as it now is. A new text supersedes the old one.

    Raises InvalidInputError, having changed nothing, if the edit is unsound or another memory has that text.
    """
    if old.state == "superseded":
        raise InvalidInputError(f"{old.id} is superseded. Restore it, or edit what took its place.")
    cleaner = Cleaner()
    draft, id = cleaner.memory(replace(old, **vars(wanted))), old.id
    if cleaner.removed:
        caller.notice(f"Left out before saving: {', '.join(cleaner.removed)}.")
    if draft.content != old.content:
        _check_is_new(store, caller, draft)
        id = write.supersede(store, caller, old.id, draft.content, tags=(), pinned=False, layer=None).id
    with store.write(caller.now) as tx:
        stored = tx.memories.get(id)
        # What was not edited stays as superseding left it.
        edited = {name: getattr(draft, name) for name in vars(wanted) if getattr(draft, name) != getattr(old, name)}
        tx.memories.save(memory := replace(stored, **edited))
        if edited.keys() & {"before", "unless", "after"}:  # it was the old trigger that agents overrode
            tx.set_meta(meta.OVERRIDES, {key: run for key, run in tx.get_meta(meta.OVERRIDES).items() if key != id})
        tx.changes.told_differently(urgently=True)  # a trigger that was taken away must stop no more calls
        tx.audit.add("edit", [id])
        if memory.declared == "local" and tx.share_log.still_shared([id]):
            caller.notice("It was shared before. To take that back, retract it under Mesh.")
    return memory


def _check_is_new(store: Store, caller: Caller, draft: Memory) -> None:
    with store.read(caller.now) as tx:
        for other in tx.memories.with_text(draft.content):
            is_same = (other.content, other.scope, other.owner) == (draft.content, draft.scope, draft.owner)
            if is_same and other.state != "superseded":
                raise InvalidInputError(
                    f"{other.id} already says exactly that. Word it differently, or forget this one."
                )
