"""Erasure: the only way in which text leaves a store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, select

from hippo_engine.database import among
from hippo_node.agents import opening, spool
from hippo_node.memory.admission import id_tombstone
from hippo_node.memory.model import Memory
from hippo_node.memory.reading import tagged
from hippo_node.memory.retiring import derived_from, earlier_wordings, release_parents, remove
from hippo_node.sharing.retraction import erase_departures, sign_retractions
from hippo_node.store import mirror
from hippo_node.store.schema import FAILURES_NOTE, UNCOMPARED, departures, memories, meta, tombstones
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction, digest, no_such_memory
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError
from hippo_proto.text import excerpt


@dataclass(frozen=True)
class Excerpt:
    id: str
    content: str


@dataclass(frozen=True)
class ForgetReport:
    forgotten: list[str]
    preview: list[Excerpt] = field(default_factory=list)
    retracted_from: list[str] = field(default_factory=list)
    may_remain: list[str] = field(default_factory=list)


def forget(
    call: Call,
    *,
    id: str | None = None,
    owner: str | None = None,
    source: str | None = None,
    tags: tuple[str, ...] = (),
    user_wide: bool = False,
    dry_run: bool = False,
) -> ForgetReport:
    given = [value for value in (id, owner, source, *tags) if value is not None]
    if not given or not all(value.strip() for value in given):
        raise InvalidInputError("An empty filter would match everything. Give an id, --owner, --source or --tag.")
    if not dry_run:
        spool.take_in(call.workspace)  # or a prompt that waits there would bring its words back
    store = call.store_for(user_wide)
    where: list[ColumnElement[bool]] = [tagged(tag) for tag in tags]
    where += [memories.c[name] == value for name, value in (("owner", owner), ("source", source)) if value]
    if id is not None:
        if not (found := call.locate(id)):
            return _forget_departed(call, id, dry_run) or _forget_lesson(call, id, dry_run)
        store = found[0]
        where.append(memories.c.id == found[1].id)
    with (store.read if dry_run else store.write)(call.now) as tx:
        matches = tx.find(*where)
        # An id names a claim, and so its folded duplicates too. A filter names only what it matches.
        matches += tx.folded_into(m.id for m in matches) if id else []
        doomed = with_derived(tx, [*matches, *earlier_wordings(tx, matches)])
        if dry_run:
            return ForgetReport([m.id for m in doomed], preview=[Excerpt(m.id, excerpt(m.content)) for m in doomed])
        if not doomed:
            return ForgetReport([])
        erase(tx, doomed)
        store.db.request_scrub()
    return finish(call, store, doomed)


def erase_buried(tx: Transaction) -> int:
    """For a store that has been given another's tombstones. Returns how many memories they stood for."""
    buried = set(tx.sql.scalars(select(tombstones)))
    rows = tx.sql.execute(select(memories.c.doc, memories.c.id))
    doomed = with_derived(tx, list(tx.by_doc(doc for doc, id in rows if id_tombstone(id) in buried).values()))
    erase(tx, doomed)
    return len(doomed)


def with_derived(tx: Transaction, found: Sequence[Memory]) -> list[Memory]:
    return list({memory.id: memory for memory in (*found, *derived_from(tx, found))}.values())


def erase(tx: Transaction, doomed: Sequence[Memory], *, bury: bool = True) -> None:
    """Without `bury`, the same text may be imported again."""
    ids = {memory.id for memory in doomed}
    stood_for = tx.find(among(memories.c.superseded_by, ids), memories.c.folded, ~among(memories.c.id, ids))
    tx.save(*(duplicate.revived() for duplicate in stood_for))
    tx.mark([duplicate.doc for duplicate in stood_for], compared=UNCOMPARED)
    release_parents(tx, [memory for memory in doomed if ids.intersection(memory.parents)], but=doomed)
    remove(tx, doomed, bury=bury)
    tx.sql.execute(meta.delete().where(meta.c.key.startswith(FAILURES_NOTE)))
    tx.audit("forget", [memory.id for memory in doomed])


def finish(call: Call, store: Store, doomed: Sequence[Memory]) -> ForgetReport:
    """Carry the erasure to the other files, and say where it cannot reach."""
    circles = sign_retractions(call, store)
    mirror.follow(store, call.now)
    opening.follow_erasure(call)
    store.discard_rehearsal()
    remains = [f"the copy set aside before an upgrade or a restore, {path}" for path in store.db.backups()]
    if not store.db.scrub():
        remains.append(f"{store.db.path}, until another process stops reading it")
    store.index.maintain()
    remains += [f"the other machines of the circle {circle}, until they sync" for circle in circles]
    for folder in (store.project.root / ".hippo", call.workspace.home.parent):
        if (folder / "hippo.db").exists():
            remains.append(f"hippo-memory's files in {folder}")
    with store.read(call.now) as tx:
        if parents := tx.by_id(parent for memory in doomed for parent in memory.parents):
            remains.append(f"in part, the episodes behind the pattern: {', '.join(m.id for m in parents[:20])}")
        same_text = among(memories.c.digest, (digest(memory.content) for memory in doomed))
        stand_in = among(memories.c.id, (m.superseded_by for m in doomed if m.folded and m.superseded_by))
        if alike := tx.find(same_text | stand_in, limit=20):
            remains.append(f"the memories that say the same: {', '.join(m.id for m in alike)}")
        if replaced := tx.find(among(memories.c.superseded_by, (memory.id for memory in doomed)), limit=20):
            remains.append(f"the memories that it overruled: {', '.join(m.id for m in replaced)}")
        if later := tx.by_id(m.superseded_by for m in doomed if m.superseded_by and not m.folded):
            remains.append(f"its later wording: {', '.join(m.id for m in later[:20])}")
    if any(memory.source == "git-learn" for memory in doomed):
        remains.append("the commit message that it was learned from")
    remains.append("your own backups, exports and agent transcripts")
    return ForgetReport([memory.id for memory in doomed], retracted_from=circles, may_remain=remains)


def _forget_departed(call: Call, id: str, dry_run: bool) -> ForgetReport | None:
    """A lesson that left after the backup from which the store was restored. Only its departure is known."""
    with (call.store.read if dry_run else call.store.write)(call.now) as tx:
        if not (content := tx.sql.scalar(select(departures.c.content).filter_by(id=id))):
            return None
        if dry_run:
            return ForgetReport([id], preview=[Excerpt(id, excerpt(content))])
        erase_departures(tx, [id])
        tx.audit("forget", [id])
        call.store.db.request_scrub()
    return replace(finish(call, call.store, []), forgotten=[id])


def _forget_lesson(call: Call, id: str, dry_run: bool) -> ForgetReport:
    """A global lesson belongs to the project that shared it. From here it can only be put out of sight."""
    reader = call.reader()
    pattern = reader.pattern(id)
    if pattern is None:
        raise no_such_memory(id)
    members = {member.id: member for member in pattern.members}
    if dry_run:
        return ForgetReport(list(members), preview=[Excerpt(m.id, excerpt(m.content)) for m in members.values()])
    for member in members:
        reader.review(member, approve=False)
    remains = "the global store: it is hidden on this machine, and only the project that shared it can erase it"
    return ForgetReport(list(members), may_remain=[remains])
