"""One retrieval over the project's store, the user's store and the global store."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

from hippo_engine.compare import CANDIDATE_COSINE, Relation, compare
from hippo_engine.decay import FADED
from hippo_engine.local.text import excerpt
from hippo_engine.search import Match, search
from hippo_node.caller import Caller
from hippo_node.memory.read import as_memory
from hippo_node.model import LAYERS, Memory, check_choice
from hippo_node.project.checkouts import Checkouts
from hippo_node.project.stack import stack_applies
from hippo_node.project.view import View
from hippo_node.recall.lessons import CANDIDATES, LESSONS, told_once
from hippo_node.recall.ranking import Found, best_first, rank, scored
from hippo_node.store import meta, where
from hippo_node.store.indexer import Indexer
from hippo_node.store.memories import Order
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, OwnStores, count_day_of_use
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition
from hippo_peer.library.patterns import Pattern
from hippo_peer.library.reading import Reader
from hippo_proto.errors import HippoError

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
    only: tuple[Condition, ...] = ()  # which no shared lesson meets

    def condition(self, project: str) -> Condition:
        check_choice("layer", self.layer, LAYERS)
        wanted = [state for state in ("archived", "superseded") if getattr(self, state)]
        states = where.one_of("state", ["active", *wanted]) if wanted else where.ACTIVE
        shown = where.PUBLIC if self.cross_project else where.PUBLIC & where.belongs_in(project)
        if self.prefer_scope:
            shown |= where.equal(scope=self.prefer_scope)
        return (
            (where.existed_at(self.as_of, states) if self.as_of else states)
            & (where.equal(scope=self.scope) if self.scope else shown)
            & (where.equal(layer=self.layer) if self.layer else where.LASTING)
            & where.all_of(self.only)
        )

    @property
    def reach_global(self) -> bool:
        """Whether shared lessons can match. They have no scope, and count as semantic."""
        return not (self.scope or self.only) and self.layer in (None, "semantic")


NO_FILTERS = Filters()


class Retriever:
    """Opens searches over the three stores, and records what they showed."""

    def __init__(
        self,
        stores: OwnStores,
        shared: GlobalStore,
        indexer: Indexer,
        checkouts: Checkouts,
        view_of: Callable[[Caller], View],
    ) -> None:
        self.view_of = view_of
        self._stores = stores
        self._shared = shared
        self._indexer = indexer
        self._checkouts = checkouts

    @contextmanager
    def open(self, caller: Caller, filters: Filters = NO_FILTERS) -> Iterator["Search"]:
        reader = self._shared.reader_if_any(caller)
        view = self.view_of(caller)
        self._indexer.before_search(caller)
        with ExitStack() as stack:
            own = {category: stack.enter_context(store.read(caller.now)) for category, store in self._own()}
            yield Search(
                self._stores.project, own, reader, filters, view, cache(lambda: self._checkouts.stack(caller.checkout))
            )

    def record(self, caller: Caller, shown: Sequence[Found], *, reinforce: bool) -> None:
        """Note a retrieval, and strengthen what it showed, once even if the call is sent again.

        Only one that strengthens something counts as a day of use, or looking would weaken every memory. A store that
        cannot be written gives only a notice.
        """
        if reinforce and shown:
            with suppress(HippoError):
                count_day_of_use(self._stores, self._shared, caller.now)
        ids, patterns = [found.memory.id for found in shown], [found.pattern for found in shown if found.pattern]

        def strengthen(tx: Transaction, docs: list[int], *, lessons_too: bool) -> None:
            current = [memory for memory in tx.memories.by_doc(docs).values() if memory.state == "active"]
            tx.memories.save(*(memory.retrieved(caller.now) for memory in current), quietly=True)
            tx.set_meta(meta.LAST_RETRIEVAL, ids)
            if patterns and lessons_too:
                self._shared.reader(caller.now).record_shown(patterns, caller.session, reinforce=True)

        try:
            if patterns and not reinforce:
                self._shared.reader(caller.now).record_shown(patterns, caller.session, reinforce=False)
            for category, store in self._own() if reinforce else ():
                docs = [found.memory.doc for found in shown if found.category == category]
                if (is_project := store is self._stores.project) or docs:
                    with store.write(caller.now) as tx:
                        tx.once(f"{caller.call_id} retrieval", partial(strengthen, tx, docs, lessons_too=is_project))
        except (HippoError, OSError) as error:
            caller.notice(f"This retrieval strengthened nothing: {error}")

    def _own(self) -> Iterator[tuple[str, Store]]:
        return zip(("project", "user-global"), self._stores.all(), strict=False)


class Search:
    """The three stores at one moment, behind one set of filters."""

    def __init__(
        self,
        store: Store,
        own: dict[str, Transaction],
        reader: Reader | None,
        filters: Filters,
        view: View,
        stack: Callable[[], frozenset[str]],
    ) -> None:
        self.project = own["project"]
        self.candidates = 0  # how many the last query had
        self._own = own
        self._now = self.project.now
        self._model = store.model
        self._reader = reader if filters.reach_global else None
        self._filters = filters
        self._condition = filters.condition(store.project.name)
        self._view = view
        self._stack = stack

    def relevant(self, query: str, limit: int) -> list[Found]:
        """The matches that are worth telling an agent unasked."""
        return self.matching(query, limit, self._is_worth_telling, confident=True)

    def matching(
        self, query: str, limit: int, keep: Callable[[Found], bool] = lambda found: True, *, confident: bool = False
    ) -> list[Found]:
        """The best matches for a query. `keep` is asked before ranking and after it, which adds rivals and repeats."""
        limit = min(limit, MAX_RESULTS)
        with ExitStack() as stack:
            sources = [tx.memories.source(self._where_in(tx)) for tx in self._own.values()]
            if self._reader:
                sources.append(stack.enter_context(self._reader.source(self._filters.as_of)))
            matches = search(query, self._model, sources, max(MIN_CANDIDATES, 3 * limit), only_confident=confident)
        self.candidates = len(matches)
        found: list[Found] = []
        for number, (category, tx) in enumerate(self._own.items()):
            here = {match.doc: match for match in matches if match.source == number}
            memories = self._seen(tx, list(tx.memories.by_doc(here).values()))
            found += self._disputed(tx, [Found(memory, category, here[memory.doc]) for memory in memories])
        found = self._with_lessons(
            _without_copies(found), [match for match in matches if match.source == len(self._own)]
        )
        ranked = rank([candidate for candidate in found if keep(candidate)], self._now, self._filters.prefer_scope)
        checked = [self._overruled(candidate, ranked) for candidate in ranked[: 2 * limit]]
        return best_first([candidate for candidate in checked if keep(candidate)])[:limit]

    def rules(self) -> list[Found]:
        """What is pinned here, by the user, or by the user on another machine."""
        found = self._chosen(where.PINNED, limit=MAX_RULES, order="newest")  # the order of their index
        if self._reader:
            theirs = filter(None, map(self._without_own, self._reader.rules()))
            found += [_as_found(pattern, None) for pattern in theirs if not pattern.harmful]
        return scored(found, self._now)

    def lessons(self) -> tuple[list[Found], int]:
        """Return the written lessons that may open a session, and how many more there are."""
        found = self._chosen(LESSONS, limit=CANDIDATES)
        if len(found) < CANDIDATES:
            return found, 0
        return found, sum(tx.memories.count(self._where_in(tx), LESSONS) for tx in self._own.values()) - len(found)

    def latest(self, limit: int) -> list[Found]:
        """Return the strongest of what was used last."""
        limit = min(limit, MAX_RESULTS)
        chosen = self._chosen(~where.PINNED, limit=2 * limit)
        return rank(chosen, self._now, self._filters.prefer_scope)[:limit]

    def newest(self, limit: int) -> list[Found]:
        limit = min(limit, MAX_RESULTS)
        chosen = self._chosen(~where.PINNED, limit=limit, order="newest")
        return scored(sorted(chosen, key=lambda found: found.memory.created, reverse=True)[:limit], self._now)

    def named(self, ids: Sequence[str]) -> list[Found]:
        return scored(self._chosen(where.one_of("id", ids), limit=len(ids)), self._now)

    def _is_worth_telling(self, found: Found) -> bool:
        """Whether no better result covers it.

        A shared lesson must also be in good standing, and fit the project's stack.
        """
        if found.pattern is None:
            return not found.covered or bool(found.rivals)
        if found.pattern.harmful or found.rivals or found.memory.strength < FADED:
            return False
        return self._filters.cross_project or stack_applies(found.pattern.shown.stack, self._stack())

    def _where_in(self, tx: Transaction) -> Condition:
        if not tx.adopted and not self._filters.unadopted:
            return where.NOTHING
        return self._condition & self._view.condition if tx is self.project else self._condition

    def _seen(self, tx: Transaction, memories: list[Memory]) -> list[Memory]:
        return self._view.seen(memories) if tx is self.project else memories

    def _chosen(self, condition: Condition, limit: int, order: Order = "last used") -> list[Found]:
        found = []
        for category, tx in self._own.items():
            chosen = tx.memories.find(self._where_in(tx), condition, order=order, limit=limit)
            found += self._disputed(tx, [Found(memory, category) for memory in self._seen(tx, chosen)])
        return _without_copies(found)

    def _disputed(self, tx: Transaction, found: list[Found]) -> list[Found]:
        by_id = {candidate.memory.id: candidate for candidate in found}
        for conflict in tx.conflicts.open_for([candidate.memory.doc for candidate in found]) if found else ():
            sides = (conflict.memory_a_id, conflict.content_a), (conflict.memory_b_id, conflict.content_b)
            for (id, _), (rival, words) in (sides, sides[::-1]):
                if id in by_id:
                    by_id[id] = replace(by_id[id], rivals=by_id[id].rivals | {rival: excerpt(words)})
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
        """Drop the lessons that this project shared, which would come back past its filters and its archive."""
        known = where.one_of("lesson_id", [member.lesson_id for member in pattern.members])
        own = {memory.lesson_id for tx in self._own.values() for memory in tx.memories.find(known)}
        members = tuple(member for member in pattern.members if member.lesson_id not in own)
        return Pattern(members) if members else None

    def _overruled(self, lesson: Found, ranked: Sequence[Found]) -> Found:
        """Mark down a shared lesson that one of the project's memories contradicts, even one that was not found."""
        if not lesson.pattern or not lesson.match:
            return lesson
        tx, text = self.project, lesson.memory.content
        current = self._where_in(tx) & where.NOT_OUTDATED
        near = tx.memories.similar(
            text, lesson.match.vector, current, min_cosine=CANDIDATE_COSINE, limit=OWN_NEIGHBOURS
        )
        for doc, memory in tx.memories.by_doc(near).items():
            if compare(memory.content, text, near[doc]).relation is Relation.CONFLICT:
                own = next((found.score for found in ranked if found.memory.id == memory.id), lesson.score)
                lesson = replace(lesson, rivals={memory.id: excerpt(memory.content)})
                return lesson.times("overruled", OVERRULED * min(1.0, own / (lesson.score or 1)))
        return lesson


def _without_copies(found: list[Found]) -> list[Found]:
    """Drop the user's notes that repeat one of the project's word for word, and the repeats of a lesson file."""
    filed = {one.memory.content for one in found if one.memory.lesson_key}
    alike = [one.memory for one in found if one.memory.content in filed and one.memory.state == "active"]
    repeats = {memory.id for memory in alike} - {memory.id for memory in told_once(alike)}
    found = [one for one in found if one.memory.id not in repeats]
    own = {one.memory.content for one in found if one.category == "project" and one.memory.state == "active"}
    return [one for one in found if one.category == "project" or one.memory.content not in own]


def _as_found(pattern: Pattern, match: Match | None) -> Found:
    return Found(as_memory(pattern), "cross-project", match, pattern, pattern.confirmations)
