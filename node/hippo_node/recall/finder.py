"""One retrieval over the project's store, the user's store and the global store."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, and_, false

from hippo_engine.compare import CANDIDATE_COSINE, Relation, compare
from hippo_engine.database import among
from hippo_engine.search import Match, Source, search
from hippo_node.indexing import index_the_latest
from hippo_node.memory.conflicts import open_conflicts
from hippo_node.memory.lessons import as_memory
from hippo_node.memory.model import LAYERS, check_choice
from hippo_node.memory.outcomes import LAST_RETRIEVAL
from hippo_node.recall.ranking import Found, best_first, rank, scored
from hippo_node.store.schema import belongs_in, is_active, is_lasting, is_public, memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_peer.library.patterns import Pattern
from hippo_peer.library.reading import Reader
from hippo_proto.errors import HippoError
from hippo_proto.text import excerpt

MAX_RESULTS = 200
MAX_RULES = 1000
MIN_CANDIDATES = 20
OWN_NEIGHBOURS = 3
OVERRULED = 0.9  # of the score of the project's own memory


@dataclass(frozen=True)
class Filters:
    scope: str | None = None
    layer: str | None = None
    archived: bool = False
    superseded: bool = False
    as_of: datetime | None = None
    unadopted: bool = False  # a store that came from elsewhere too
    prefer_scope: str | None = None
    cross_project: bool = False  # copies of other projects' memories too

    def where(self, project: str) -> ColumnElement[bool]:
        check_choice("layer", self.layer, LAYERS)
        wanted = [state for state in ("archived", "superseded") if getattr(self, state)]
        state = memories.c.state.in_(["active", *wanted]) if wanted else is_active
        shown = is_public if self.cross_project else is_public & belongs_in(project)
        if self.prefer_scope:
            shown |= memories.c.scope == self.prefer_scope
        return and_(
            (memories.c.created <= self.as_of) & (state | (memories.c.retired > self.as_of)) if self.as_of else state,
            memories.c.scope == self.scope if self.scope else shown,
            memories.c.layer == self.layer if self.layer else is_lasting,
        )

    @property
    def reach_global(self) -> bool:
        """Global lessons have no scope, and count as semantic."""
        return not self.scope and self.layer in (None, "semantic")


class Finder:
    def __init__(self, call: Call, own: dict[str, Transaction], reader: Reader | None, filters: Filters) -> None:
        self.own = own
        self.candidates = 0
        self._call = call
        self._reader = reader if filters.reach_global else None
        self._filters = filters
        self._where = filters.where(call.store.project.name)

    def search(
        self, query: str, limit: int, keep: Callable[[Found], bool] = lambda found: True, *, confident: bool = False
    ) -> list[Found]:
        """`keep` is asked before ranking, and again after it, which adds rivals and marks repeats."""
        limit = min(limit, MAX_RESULTS)
        with ExitStack() as stack:
            sources = [Source(tx.index, tx.sql, self._where_in(tx), sequential=True) for tx in self.own.values()]
            if self._reader:
                sources.append(stack.enter_context(self._reader.source(self._filters.as_of)))
            matches = search(query, self._call.workspace.model, sources, max(MIN_CANDIDATES, 3 * limit))
        self.candidates = len(matches)
        matches = [match for match in matches if match.confident or not confident]
        found: list[Found] = []
        for number, (category, tx) in enumerate(self.own.items()):
            here = {match.doc: match for match in matches if match.source == number}
            found += self._disputed(tx, [Found(memory, category, here[doc]) for doc, memory in tx.by_doc(here).items()])
        found = self._with_lessons(
            _without_copies(found), [match for match in matches if match.source == len(self.own)]
        )
        ranked = rank([candidate for candidate in found if keep(candidate)], self._call.now, self._filters.prefer_scope)
        checked = [self._overruled(candidate, ranked) for candidate in ranked[: 2 * limit]]
        return best_first([candidate for candidate in checked if keep(candidate)])[:limit]

    def rules(self) -> list[Found]:
        """What is pinned here, by the user, or by the user on another machine."""
        found = self._chosen(memories.c.pinned.expression, limit=MAX_RULES, by="doc")  # the order of their index
        if self._reader:
            theirs = filter(None, map(self._without_own, self._reader.rules()))
            found += [_as_found(pattern, None) for pattern in theirs if not pattern.harmful]
        return scored(found, self._call.now)

    def latest(self, limit: int) -> list[Found]:
        """With no query: the strongest of what was used last."""
        limit = min(limit, MAX_RESULTS)
        chosen = self._chosen(~memories.c.pinned, limit=2 * limit)
        return rank(chosen, self._call.now, self._filters.prefer_scope)[:limit]

    def newest(self, limit: int) -> list[Found]:
        limit = min(limit, MAX_RESULTS)
        chosen = self._chosen(~memories.c.pinned, limit=limit, by="doc")
        return scored(sorted(chosen, key=lambda found: found.memory.created, reverse=True)[:limit], self._call.now)

    def named(self, ids: Sequence[str]) -> list[Found]:
        return scored(self._chosen(among(memories.c.id, ids), limit=len(ids)), self._call.now)

    def _where_in(self, tx: Transaction) -> ColumnElement[bool]:
        return self._where if tx.adopted or self._filters.unadopted else false()

    def _chosen(self, where: ColumnElement[bool], limit: int, by: str = "last_retrieved") -> list[Found]:
        found = []
        for category, tx in self.own.items():
            chosen = tx.find(self._where_in(tx), where, order=[memories.c[by].desc()], limit=limit)
            found += self._disputed(tx, [Found(memory, category) for memory in chosen])
        return _without_copies(found)

    def _disputed(self, tx: Transaction, found: list[Found]) -> list[Found]:
        by_id = {candidate.memory.id: candidate for candidate in found}
        for conflict in open_conflicts(tx, [candidate.memory.doc for candidate in found]) if found else ():
            sides = (conflict.memory_a_id, conflict.memory_a), (conflict.memory_b_id, conflict.memory_b)
            for (id, _), (rival, words) in (sides, sides[::-1]):
                if id in by_id:
                    by_id[id] = replace(by_id[id], rivals=by_id[id].rivals | {rival: words})
        return list(by_id.values())

    def _with_lessons(self, own: list[Found], matches: list[Match]) -> list[Found]:
        """Add each pattern once, unless it holds one of the memories found: then that memory stands for it."""
        if not self._reader or not matches:
            return own
        patterns = self._reader.patterns(match.doc for match in matches)
        best = {patterns[match.doc]: match for match in reversed(matches) if match.doc in patterns}
        confirmed = {member.lesson_id: pattern.confirmations for pattern in best for member in pattern.members}
        found = [replace(memory, confirmations=confirmed.get(memory.memory.lesson_id, 1)) for memory in own]
        stand_ins = {memory.memory.lesson_id for memory in own}
        for pattern, match in best.items():
            if stand_ins.isdisjoint(m.lesson_id for m in pattern.members) and (theirs := self._without_own(pattern)):
                found.append(replace(_as_found(theirs, match), confirmations=pattern.confirmations))
        return found

    def _without_own(self, pattern: Pattern) -> Pattern | None:
        """What a project shared must not come back to it as someone else's, past its filters and its archive."""
        known = among(memories.c.lesson_id, [member.lesson_id for member in pattern.members])
        own = {memory.lesson_id for tx in self.own.values() for memory in tx.find(known)}
        members = tuple(member for member in pattern.members if member.lesson_id not in own)
        return Pattern(members) if members else None

    def _overruled(self, lesson: Found, ranked: Sequence[Found]) -> Found:
        """The project's own memory wins a conflict with a global lesson, whether or not the query found it."""
        if not lesson.pattern or not lesson.match:
            return lesson
        tx, text = self.own["project"], lesson.memory.content
        where = self._where_in(tx) & memories.c.invalidated_by.is_(None)
        near = tx.index.similar(
            tx.sql, text, lesson.match.vector, min_cosine=CANDIDATE_COSINE, limit=OWN_NEIGHBOURS, where=where
        )
        for doc, memory in tx.by_doc(near).items():
            if compare(memory.content, text, near[doc]).relation is Relation.CONFLICT:
                own = next((found.score for found in ranked if found.memory.id == memory.id), lesson.score)
                lesson = replace(lesson, rivals={memory.id: excerpt(memory.content)})
                return lesson.times("overruled", OVERRULED * min(1.0, own / (lesson.score or 1)))
        return lesson


@contextmanager
def finder(call: Call, filters: Filters) -> Iterator[Finder]:
    reader = call.reader_if_any()
    index_the_latest(call)
    with ExitStack() as stack:
        own = {category: stack.enter_context(store.read(call.now)) for category, store in _own_stores(call)}
        yield Finder(call, own, reader, filters)


def record_retrieval(call: Call, shown: Sequence[Found], *, reinforce: bool) -> None:
    """A store that cannot be written, as in a sandbox, still gives its answer."""
    with suppress(HippoError):
        call.count_as_use()
    try:
        for category, store in _own_stores(call):
            docs = [found.memory.doc for found in shown if found.category == category]
            if reinforce and (docs or store is call.store):
                with store.write(call.now) as tx:
                    current = [memory for memory in tx.by_doc(docs).values() if memory.state == "active"]
                    tx.save(*(memory.retrieved(call.now) for memory in current), quietly=True)
                    tx.note(LAST_RETRIEVAL, [found.memory.id for found in shown])
        if patterns := [found.pattern for found in shown if found.pattern]:
            call.reader().record_shown(patterns, call.session, reinforce=reinforce)
    except (HippoError, OSError) as error:
        call.notice(f"This retrieval strengthened nothing: {error}")


def _own_stores(call: Call) -> Iterator[tuple[str, Store]]:
    return zip(("project", "user-global"), call.workspace.stores(), strict=False)


def _without_copies(found: list[Found]) -> list[Found]:
    """A user-wide note that repeats one of the project's word for word adds nothing."""
    own = {one.memory.content for one in found if one.category == "project" and one.memory.state == "active"}
    return [one for one in found if one.category == "project" or one.memory.content not in own]


def _as_found(pattern: Pattern, match: Match | None) -> Found:
    return Found(as_memory(pattern), "cross-project", match, pattern, pattern.confirmations)
