"""Pages of memories for a person to look through. Looking leaves no mark."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from hippo_node.caller import Caller
from hippo_node.model import LAYERS, check_choice, check_limit
from hippo_node.recall.ranking import Found
from hippo_node.recall.recall import Ranked, default_search
from hippo_node.recall.search import MAX_RESULTS, Filters, Retriever
from hippo_node.store import where
from hippo_node.store.memories import Order
from hippo_node.store.store import Store
from hippo_node.store.stores import OwnStores
from hippo_node.store.where import Condition
from hippo_proto.limits import MAX_LABEL_BYTES, check_size

PAGE_SIZE = 50
UNUSED_AFTER = timedelta(days=7)
KINDS: dict[str, Condition] = {
    "written": where.WRITTEN,
    "leads": ~where.WRITTEN,
    "triggered": where.TRIGGERED,
    "repository": where.equal(for_repo=True),
}
SORTS: dict[str, Order] = {
    "newest": "last written",
    "oldest": "first written",
    "used": "last used",
    "recalled": "most used",
    "fading": "fading",
}


@dataclass(frozen=True)
class Choice:
    """What the person has asked to see. overview.proto describes the fields."""

    shelf: str
    kind: str
    tag: str
    sort: str
    page: int

    def __post_init__(self) -> None:
        check_choice("kind", self.kind or None, (*KINDS, *LAYERS))
        check_choice("sort", self.sort, SORTS)
        check_size("tag", self.tag, MAX_LABEL_BYTES)
        check_limit(self.page, "page")

    @property
    def filters(self) -> Filters:
        """The kind and the tag, as a search takes them."""
        only = [KINDS[self.kind]] if self.kind in KINDS else []
        if tag := self.tag.strip():  # the page shows every tag with a `#`, a number too
            only.append(where.tagged(tag) | where.tagged(tag.removeprefix("#")))
        return Filters(layer=self.kind if self.kind in LAYERS else None, only=tuple(only))


class Page(NamedTuple):
    found: list[Found]
    number: int
    total: int


def shelves(now: datetime) -> dict[str, Condition]:
    return {
        "active": where.ACTIVE,
        "rules": where.ACTIVE & where.PINNED,
        "unused": where.unused_since(now - UNUSED_AFTER),
        "archived": where.equal(state="archived"),
        "superseded": where.SUPERSEDED,
        "any": where.all_of(()),
    }


@dataclass
class Browser:
    _stores: OwnStores
    _retriever: Retriever
    _caller: Caller
    _choice: Choice

    def __post_init__(self) -> None:
        self._shelves = shelves(self._caller.now)
        self._view = self._retriever.view_of(self._caller)
        check_choice("shelf", self._choice.shelf, self._shelves)

    def counts(self) -> dict[str, int]:
        counts = {name: sum(self._count(store, name) for store in self._listed_stores()) for name in self._shelves}
        return counts | {"rules": len(self._rules())}

    def listed(self) -> Page:
        """Return a page of the project's own memories, or of the rules in force, wherever those are kept."""
        choice = self._choice
        if choice.shelf == "rules":
            return self._page_of(
                sorted(self._rules(), key=lambda rule: rule.memory.created, reverse=choice.sort != "oldest")
            )
        totals = {store: self._count(store, choice.shelf) for store in self._listed_stores()}
        number = self._page_number(sum(totals.values()))
        found, skip = list[Found](), number * PAGE_SIZE
        for store, total in totals.items():
            with store.read(self._caller.now) as tx:
                chosen, room = self._chosen(store, choice.shelf), PAGE_SIZE - len(found)
                memories = tx.memories.find(chosen, order=SORTS[choice.sort], limit=room, skip=skip)
            if store is self._stores.project:
                found += (Found(memory, "project") for memory in self._view.seen(memories))
            else:
                found += (Found(memory, "user-global") for memory in memories)
            skip = max(skip - total, 0)
        return Page(found, number, sum(totals.values()))

    def found(self, query: str, recall: Callable[[Filters], Ranked]) -> Page:
        """Return a page of matches: first what `recall` gives, in its order, and then the rest of a wider search.

        A wider search weighs more candidates, and so may order the best ones differently.
        """
        shelf, filters = self._choice.shelf, self._choice.filters
        filters = replace(
            filters,
            archived=shelf in ("archived", "any"),
            superseded=shelf in ("superseded", "any"),
            unadopted=True,
            cross_project=True,
            only=filters.only if shelf in ("active", "any") else (*filters.only, self._shelves[shelf]),
        )
        best = {each.memory.id: each for each in recall(filters).found}
        rest = default_search(self._retriever, self._caller, filters, query, MAX_RESULTS).found
        return self._page_of([*best.values(), *(each for each in rest if each.memory.id not in best)][:MAX_RESULTS])

    def _listed_stores(self) -> list[Store]:
        """A tag is looked for as a search is, so in the user's own notes too. They follow the project's."""
        return self._stores.all() if self._choice.tag.strip() else [self._stores.project]

    def _count(self, store: Store, shelf: str) -> int:
        with store.read(self._caller.now) as tx:
            return tx.memories.count(self._chosen(store, shelf))

    def _chosen(self, store: Store, shelf: str) -> Condition:
        filters = self._choice.filters
        layer = where.equal(layer=filters.layer) if filters.layer else where.LASTING
        here = [self._view.condition] if store is self._stores.project else []
        return where.all_of([*filters.only, layer, *here, self._shelves[shelf]])

    def _rules(self) -> list[Found]:
        with self._retriever.open(self._caller, replace(self._choice.filters, unadopted=True)) as stores:
            return stores.rules()

    def _page_of(self, found: list[Found]) -> Page:
        number = self._page_number(len(found))
        return Page(found[number * PAGE_SIZE :][:PAGE_SIZE], number, len(found))

    def _page_number(self, total: int) -> int:
        return min(self._choice.page, max(total - 1, 0) // PAGE_SIZE)
