"""What goes where, for `status`."""

from typing import get_args

from hippo_node.services import vectors
from hippo_node.services.choice import Choice, Job, named, obstacle
from hippo_node.services.health import last_failure
from hippo_node.workspace import Call
from hippo_proto.text import printable

_SEES = {
    "llm": "long and recurring memories, in sleep",
    "embedding": "every memory once, and the queries of recall",
    "reranker": "the queries and best results of recall",
}


def describe(call: Call) -> list[str]:
    """One line for each service that the user has named."""
    choices = filter(None, (named(call.store.settings, job) for job in get_args(Job)))
    return [printable(f"{choice.job}: {choice} {_state(call, choice)}") for choice in choices]


def _state(call: Call, choice: Choice) -> str:
    if why := obstacle(call.store, choice):
        return f"gets nothing from here: {why}"
    parts = [f"gets {_SEES[choice.job]}"]
    if choice.job == "llm":
        parts.append(f"up to {call.store.settings.llm_tokens:,} tokens a sleep")
    if failure := last_failure(call, choice):
        parts.append(f"its last use failed: {failure[0]}")
    elif choice.job == "embedding" and (waiting := vectors.backlog(call, choice)):
        parts.append(f"{waiting:,} not embedded yet")
    return "; ".join(parts)
