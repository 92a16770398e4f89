"""Memories that say too little to be worth an agent's attention."""

import re
from dataclasses import dataclass

from hippo_node.store.schema import is_active, is_lasting, memories
from hippo_node.workspace import Call
from hippo_proto.text import excerpt

MIN_BYTES = 10  # not characters, of which some scripts need few
_NOISE = re.compile(
    r"""(chore(\([^)]*\))?:\s*)?((bump|prepare|release|tag|version|to)\s+){0,4}v?\d+(\.\d+)+\S*
    | merge\ (remote-tracking\ )?branch\ '\S+'(\ (of|into)\ \S+){0,2}
    | merge\ pull\ request\ \#\d+(\ from\ \S+)?
    | wip(:.{0,60})?""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Junk:
    id: str
    content: str
    reason: str


@dataclass(frozen=True)
class JunkReport:
    checked: int
    junk: list[Junk]


def find_junk(call: Call, *, archive: bool) -> JunkReport:
    """A pinned memory is never junk."""
    checked, junk = 0, []
    for docs in call.store.batches(call.now, is_active & is_lasting & ~memories.c.pinned, call.progress, "Checking"):
        with (call.store.write if archive else call.store.read)(call.now) as tx:
            found = {memory: flaw for memory in tx.by_doc(docs).values() if (flaw := _flaw(memory.content))}
            if archive:
                tx.save(*(memory.archived(call.now) for memory in found))
                tx.audit("archive", [memory.id for memory in found], "junk")
        checked += len(docs)
        junk += [Junk(memory.id, excerpt(memory.content), flaw) for memory, flaw in found.items()]
    return JunkReport(checked, junk)


def _flaw(text: str) -> str | None:
    if len(text.encode()) < MIN_BYTES:
        return "too short"
    return "only a release, merge or work-in-progress note" if _NOISE.fullmatch(text) else None
