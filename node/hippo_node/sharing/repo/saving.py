"""What becomes of the store's lessons as their files appear, change and go."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hippo_node.memory.admission import admit
from hippo_node.memory.retire import remove
from hippo_node.model import Memory, new_memory
from hippo_node.sharing.repo.lesson_file import lineage
from hippo_node.store import meta, where
from hippo_node.store.transaction import Transaction

SHARED_WORDS = 0.5  # of two texts, for a renamed file to count as an edit; git asks the same of lines
MAX_PAIRS = 10_000
_COUNTS = ("retrieval_count", "outcome_positive", "outcome_negative")


def save(
    tx: Transaction, new: Sequence[Memory], back: Mapping[int, str], gone: Sequence[int], paths: Mapping[str, str]
) -> list[Memory]:
    """Store the new lessons, revive those whose file is back, and put away those whose file has gone.

    `back` has paths by doc, and `paths` the key of each file in the checkout. Returns those that nothing replaces.
    """
    leaving = list(tx.memories.by_doc(gone).values())
    put_away = tx.memories.find(where.FILED, where.equal(state="archived"), ~where.one_of("doc", back))
    successors = _successors(leaving, put_away, new, paths)
    earlier = {successors.get(old.id): old for old in (*put_away, *leaving)}
    taken = tx.memories.docs_by_lesson_key()  # by another process, since they were read
    for lesson in new:
        if lesson.lesson_key not in taken:
            _add(tx, lesson, earlier.get(lesson.lesson_key))
    for lesson in tx.memories.by_doc(back).values():
        if lesson.state != "active" or lesson.lesson_file != back[lesson.doc]:
            tx.memories.revive(replace(lesson, lesson_file=back[lesson.doc]))
    ids = {each.lesson_key: each.id for each in tx.memories.find(where.one_of("lesson_key", successors.values()))}
    for old in (*leaving, *(each for each in put_away if each.id in successors)):
        successor = ids.get(successors.get(old.id))
        tx.memories.save(old.superseded(successor, tx.now) if successor else old.archived(tx.now))
    tx.conflicts.resolve_all(gone)
    forgotten = tx.get_meta(meta.FORGOTTEN_FILES)
    if again := [old for old in leaving if old.lesson_key in forgotten]:  # an old branch had brought it back
        remove(tx, again, bury=True)
    return [old for old in leaving if old.id not in successors and old.lesson_key not in forgotten]


def _add(tx: Transaction, lesson: Memory, earlier: Memory | None) -> None:
    """Store a file's lesson. A copy that was waiting for this file is folded into it, so that it goes with the file."""
    copies = [other for other in tx.memories.with_text(lesson.content) if _is_copy(other, lesson)]
    if counted := earlier or next(iter(copies), None):
        lesson = replace(lesson, **{name: getattr(counted, name) for name in _COUNTS})
    if tx.memories.with_id(lesson.id):  # it came from this file, and has been changed since
        lesson = replace(lesson, id=new_memory("", tx.now, written_by=lesson.written_by).id)
    admit(tx, lesson, deliberate=True, own_id=True)
    tx.memories.save(*(copy.superseded(lesson.id, tx.now, folded=True) for copy in copies))


def _is_copy(other: Memory, lesson: Memory) -> bool:
    waits = other.for_repo and not other.lesson_key and other.state == "active"
    return waits and other.reach == lesson.reach


def _successors(
    leaving: Sequence[Memory], put_away: Sequence[Memory], new: Sequence[Memory], paths: Mapping[str, str]
) -> dict[str, str]:
    """Return, by id, the key of the file that rewords each lesson: known by its name, or else by its words."""
    by_lineage, found = {lineage(path): key for path, key in paths.items()}, {}
    for old in (*leaving, *put_away):
        if key := paths.get(path := old.lesson_file or "") or by_lineage.get(lineage(path)):
            found[old.id] = key
    taken, unmatched = set(found.values()), [old for old in leaving if old.id not in found]
    if 0 < len(unmatched) * len(new) <= MAX_PAIRS:
        words = {each.lesson_key or "": _words(each) for each in new if each.lesson_key not in taken}
        for old, own in zip(unmatched, map(_words, unmatched), strict=True):
            shares = ((len(own & other) / (len(own | other) or 1), key) for key, other in words.items())
            share, key = max(shares, default=(0, ""))
            if share >= SHARED_WORDS:
                found[old.id] = key
    return found


def _words(lesson: Memory) -> set[str]:
    return set(re.findall(r"[\u3040-\u9fff]|\w+", lesson.content.casefold()))
