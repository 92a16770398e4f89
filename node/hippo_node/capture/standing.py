"""The rules that stand: listing them, and dropping one."""

from dataclasses import dataclass
from datetime import datetime

from hippo_node.agents.opening import rule_lines
from hippo_node.memory.model import Memory
from hippo_node.memory.retiring import retire
from hippo_node.recall.finder import Filters, finder
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.workspace import Call
from hippo_proto import hooks
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_MESSAGE_BYTES

_ROOM_BYTES = MAX_MESSAGE_BYTES // 3  # the reply holds each rule twice


@dataclass(frozen=True)
class StandingRule:
    id: str
    content: str
    origin: str
    source: str
    created: datetime


@dataclass(frozen=True)
class RuleList:
    rules: list[StandingRule]
    text: str


def list_rules(call: Call) -> RuleList:
    with finder(call, Filters()) as looking:
        found = {each.memory.id: each for each in looking.rules()}
    ids, text = hooks.rules_section(rule_lines(each.memory for each in found.values()), _ROOM_BYTES)
    rules = []
    for id in ids:
        memory, origin = found[id].memory, "global" if found[id].pattern else found[id].category
        content = hooks.cut(memory.content, _ROOM_BYTES // len(ids))
        rules.append(StandingRule(id, content, origin, memory.source, memory.created))
    return RuleList(rules, text)


def drop_rule(call: Call, *, id: str) -> Memory:
    """Unpinning alone would leave it to be recalled. It stays pinned, so that `restore` makes it a rule again."""
    store, rule = call.require(id)
    with store.write(call.now) as tx:
        rule = tx.get(rule.id)
        if not rule.pinned or rule.state != "active":
            raise InvalidInputError(f"{rule.id} is not a standing rule. `hippo rules` lists those that are.")
        retire(tx, rule, by=None)
        tx.audit("drop", [rule.id])
        rule = tx.get(rule.id)
    sign_retractions(call, store)
    return rule
