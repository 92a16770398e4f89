"""Giving memories and lessons their vectors: a few before a search, or all of them on request."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from hippo_engine.search import SearchIndex
from hippo_node.profile.machine import keep_names
from hippo_node.services.preparing import prepare
from hippo_node.workspace import Call, Workspace
from hippo_peer.library.library import Library
from hippo_proto.errors import HippoError

BATCH = 64
BEFORE_A_SEARCH = 32
_TOLD_KEYWORD_ONLY = "told_keyword_only"

Indexed = SearchIndex | Library


@dataclass(frozen=True)
class EmbedReport:
    embedded: int
    model: str


def indexes(workspace: Workspace) -> list[Indexed]:
    library = workspace.open_library
    return [*(store.index for store in workspace.stores()), *([library] if library else [])]


def index_the_latest(call: Call) -> None:
    """What was written a moment ago is found by meaning too. A long backlog is left to the background."""
    with suppress(HippoError, OSError):  # a sandbox may forbid all writing
        if call.workspace.model.ready:
            for index in indexes(call.workspace):
                backlog = index.backlog()
                if backlog and (backlog <= BEFORE_A_SEARCH or not call.workspace.has_upkeep):
                    index.catch_up(BEFORE_A_SEARCH)
        _tell_once_if_keyword_only(call)


def index_all(call: Call, wanted: Sequence[Indexed]) -> int:
    total = sum(index.backlog() for index in wanted) if call.workspace.model.ready else 0
    for index in wanted:
        while index.catch_up(BATCH) or (call.workspace.model.ready and index.backlog()):
            call.progress("Indexing", max(0, total - sum(each.backlog() for each in wanted)), total)
    _tell_once_if_keyword_only(call)
    return total


def index_names(call: Call) -> None:
    """Read the project's private names now, while it is there to be read."""
    if not call.workspace.is_user_wide(call.store):
        call.workspace.profiler(call.checkout).current(call.progress)
        keep_names(call.store.project, call.workspace.home)


def embed(call: Call) -> EmbedReport:
    index_names(call)
    model = call.workspace.model
    model.embed("")  # loading is what finds a damaged copy
    model.download(lambda done, total: call.progress("Downloading the search model", done, total))
    if call.reader_if_any():
        call.workspace.library.follow(call.now)
    embedded = index_all(call, indexes(call.workspace))
    embedded = max(embedded, prepare(call, insist=True))
    call.workspace.tidy()
    return EmbedReport(embedded, model.name)


def _tell_once_if_keyword_only(call: Call) -> None:
    missing = not call.workspace.model.ready
    with call.store.read(call.now) as tx:
        if bool(tx.noted(_TOLD_KEYWORD_ONLY)) == missing:
            return
    if missing:
        call.notice("Search is keyword only until the model is downloaded. That is retried, or run `hippo embed` now.")
    with call.store.write(call.now) as tx:
        tx.note(_TOLD_KEYWORD_ONLY, missing)
