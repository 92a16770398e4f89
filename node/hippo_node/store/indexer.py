"""Giving memories and shared lessons their vectors: a few before a search, or all of them on request."""

from contextlib import suppress

from hippo_engine.embedding import Vector
from hippo_engine.local.clock import current_time
from hippo_engine.local.runtime import NO_RUNTIME, has_runtime
from hippo_engine.search import SearchIndex
from hippo_node.caller import Caller
from hippo_node.store import meta
from hippo_node.store.store import Store
from hippo_node.store.stores import Lazy, OwnStores
from hippo_peer.library.library import Library
from hippo_proto.errors import HippoError

BATCH = 64
BEFORE_A_SEARCH = 32

Index = SearchIndex | Library


class Indexer:
    def __init__(self, stores: OwnStores, library: Lazy[Library]) -> None:
        self._stores = stores
        self._library = library
        self._model = stores.project.model
        self.has_background = False  # whether a background job sees to a long backlog

    def backlog(self) -> int:
        return sum(index.backlog() for index in self._indexes())

    def step(self) -> int:
        """Embed one batch in each store, and return how many that was."""
        return sum(self._catch_up(index, BATCH) for index in self._indexes())

    def before_search(self, caller: Caller) -> None:
        """Embed what was written a moment ago, so that it is found by meaning too."""
        with suppress(HippoError, OSError):  # a sandbox may forbid all writing
            for index in self._indexes() if self._model.ready else ():
                backlog = index.backlog()
                if backlog and (backlog <= BEFORE_A_SEARCH or not self.has_background):
                    self._catch_up(index, BEFORE_A_SEARCH)
            self._tell_once_if_keyword_only(caller)

    def finish(self, caller: Caller, *stores: Store, shared: bool = False) -> int:
        """Embed all that waits in these stores, and with `shared` in the global store. Returns how many waited."""
        wanted: list[Index] = [store.index for store in stores]
        if shared and (library := self._library.opened):
            library.follow(caller.now)
            wanted.append(library)
        total = sum(index.backlog() for index in wanted) if self._model.ready else 0
        for index in wanted:
            while self._catch_up(index, BATCH) or (self._model.ready and index.backlog()):
                caller.progress("Indexing", max(0, total - sum(each.backlog() for each in wanted)), total)
        self._tell_once_if_keyword_only(caller)
        return total

    def _catch_up(self, index: Index, limit: int) -> int:
        return index.catch_up(limit, self._own_vectors if isinstance(index, Library) else None)

    def _own_vectors(self, texts: list[str]) -> dict[str, Vector]:
        """The vectors that these texts have as memories, so that a lesson is not embedded again once it is shared."""
        found: dict[str, Vector] = {}
        for store in self._stores.opened():
            with store.read(current_time()) as tx:
                found |= tx.memories.vectors_of_texts(texts)
        return found

    def _indexes(self) -> list[Index]:
        return [*(store.index for store in self._stores.all()), *filter(None, [self._library.opened])]

    def _tell_once_if_keyword_only(self, caller: Caller) -> None:
        store, is_missing = self._stores.project, not self._model.ready
        with store.read(caller.now) as tx:
            if tx.get_meta(meta.TOLD_KEYWORD_ONLY) == is_missing:
                return
        if is_missing:
            waiting = "Search is keyword only until the model is downloaded. That is retried, or run `hippo embed` now."
            caller.notice(waiting if has_runtime() else NO_RUNTIME)
        with store.write(caller.now) as tx:
            tx.set_meta(meta.TOLD_KEYWORD_ONLY, is_missing)
