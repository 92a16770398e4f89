"""The first sleep over many lessons that all get shared, against importing and embedding them."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from bench.growth import empty_project, load
from bench.processes import cpu_seconds, node_pid
from bench.stores import Stores
from bench.timing import Row, ratio
from hippo_engine.local.clock import current_time
from hippo_node.model import PERSON, new_memory
from hippo_node.sharing.gate.examine import examine
from hippo_peer.screening import hold_reasons

LESSONS = 5000


def run(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    lessons = list(islice(filter(_may_leave, stores.texts(sizes[-1])), LESSONS))
    with empty_project() as project:
        measure, report = partial(_cost, node_pid(project)), {}
        before = measure(lambda: load(project, lessons, declared="universal"))
        after = measure(lambda: report.update(project.json("sleep", "--no-learn")))
    what = f"First sleep over {len(lessons):,} lessons ({len(report['shared']):,} shared), against importing them"
    yield what, f"{ratio(after[0], before[0])}, {after[1] / before[1]:.2f}× in CPU time", "1×"


def _may_leave(text: str) -> bool:
    verdict = examine(new_memory(text, current_time(), written_by=PERSON), [])
    return verdict.outcome == "clear" and not hold_reasons([text])


def _cost(node: int, work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of the node's processor time."""
    started, used = time.perf_counter(), cpu_seconds(node)
    work()
    return time.perf_counter() - started, cpu_seconds(node) - used
