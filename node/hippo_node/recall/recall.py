"""Explicit recall: whatever matches, from any stack, with the reasons for its rank."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from hippo_node.caller import Caller
from hippo_node.model import check_limit
from hippo_node.recall import wording
from hippo_node.recall.budget import MAX_CHARACTERS, characters, fit
from hippo_node.recall.ranking import Found
from hippo_node.recall.search import Filters, Retriever
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import check_size

USUAL_LIMIT = 10


class Ranked(NamedTuple):
    found: list[Found]
    candidates: int  # how many were weighed


def default_search(retriever: Retriever, caller: Caller, filters: Filters, query: str, limit: int) -> Ranked:
    with retriever.open(caller, filters) as stores:
        return Ranked(stores.matching(query, limit), stores.candidates)


def check_query(query: str) -> str:
    check_size("query", query)
    if not query.strip():
        raise InvalidInputError("The query is empty. Say what to look for, or run `hippo list`.")
    return query


def as_listing(
    caller: Caller, ranked: Sequence[Found], budget: int, *, at_least: int, why: bool
) -> tuple[list[Found], str]:
    """The results that fit a budget of tokens, and their text. The first `at_least` are given whatever they cost."""
    render = partial(wording.listing, why=why)
    promised = fit(ranked[: check_limit(at_least)], MAX_CHARACTERS, render)
    room = characters(check_limit(budget, "budget")) - sum(len(render(found)) for found in promised)
    shown = promised + fit(ranked[at_least:], max(0, room), render)
    if ranked and not shown:
        caller.notice(f"There are matches, but none fits a budget of {budget} tokens. Raise --budget.")
    return shown, "".join(map(render, shown))
