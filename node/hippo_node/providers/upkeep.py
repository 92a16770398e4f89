"""Getting optional models ready, and saying in `status` what each is sent."""

from collections.abc import Callable
from typing import get_args

from hippo_engine.local.text import printable
from hippo_node.caller import Caller
from hippo_node.providers import on_disk, vectors
from hippo_node.providers.choice import Choice, Job, attempt, chosen, last_failure, named, obstacle, resting
from hippo_node.store.stores import OwnStores

_SEES = {
    "llm": "long and recurring memories, in sleep",
    "embedding": "every memory once, and the queries of recall",
    "reranker": "the queries and best results of recall",
}


def prepare(stores: OwnStores, caller: Caller, *, insist: bool, stopping: Callable[[], bool] = lambda: False) -> int:
    """Download the models and embed with the second one. Returns how many memories got a vector.

    With `insist`, a model that has just failed is tried again.
    """
    project, done = stores.project, 0
    reranker = chosen(project, "reranker")
    if reranker and (insist or (reranker.provider == "hub" and not resting(project, caller, reranker))):
        with attempt(project, caller, reranker):
            on_disk.download(reranker)
    if (choice := chosen(project, "embedding")) and (insist or not resting(project, caller, choice)):
        with attempt(project, caller, choice):
            on_disk.download(choice)
            total = vectors.backlog(stores, caller.now, choice)
            for batch in vectors.catch_up(stores, caller.now, choice) if total else ():
                done += batch
                caller.progress("Indexing with the second model", done, total)
                if stopping() or chosen(project, "embedding") != choice:
                    break
    return done


def describe_providers(stores: OwnStores, caller: Caller) -> list[str]:
    """Return one line for each model that the user has named."""
    choices = filter(None, (named(stores.project.settings, job) for job in get_args(Job)))
    return [printable(f"{choice.job}: {choice} {_state(stores, caller, choice)}") for choice in choices]


def _state(stores: OwnStores, caller: Caller, choice: Choice) -> str:
    if why := obstacle(stores.project, choice):
        return f"gets nothing from here: {why}"
    parts = [f"gets {_SEES[choice.job]}"]
    if choice.job == "llm":
        parts.append(f"up to {stores.project.settings.llm_tokens:,} tokens a sleep")
    if failure := last_failure(stores.project, caller, choice):
        parts.append(f"its last use failed: {failure.reason}")
    elif choice.job == "embedding" and (waiting := vectors.backlog(stores, caller.now, choice)):
        parts.append(f"{waiting:,} not embedded yet")
    return "; ".join(parts)
