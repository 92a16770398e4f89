"""When each host's hook last fired, and how much it has injected."""

import math
from dataclasses import dataclass
from datetime import datetime

from hippo_node.recall.budget import CHARACTERS_PER_TOKEN
from hippo_node.store.transaction import Transaction
from hippo_proto.clock import format_time

_NOTE = "hook_activity"


@dataclass(frozen=True)
class HookStatus:
    host: str
    last_fired: datetime
    events: int
    tokens: int


def record(tx: Transaction, host: str, *, events: int, characters: int) -> None:
    hosts = tx.noted(_NOTE) or {}
    last, events_before, tokens = hosts.get(host, ("", 0, 0))
    tokens += math.ceil(characters / CHARACTERS_PER_TOKEN)
    tx.note(_NOTE, hosts | {host: (max(last, format_time(tx.now)), events_before + events, tokens)})


def by_host(tx: Transaction) -> list[HookStatus]:
    hosts = sorted((tx.noted(_NOTE) or {}).items())
    return [HookStatus(host, datetime.fromisoformat(last), *counts) for host, (last, *counts) in hosts]
