"""The project and global stores of hippo-memory, from 0.8 to 1.33."""

from collections.abc import Callable, Iterator
from functools import partial

from hippo_node.importers.batch import Batch, Item, Skip, Write
from hippo_node.importers.hippo_memory import records
from hippo_node.importers.hippo_memory.config import read_config
from hippo_node.importers.hippo_memory.database import Database, Row, find_database, open_copy
from hippo_node.importers.hippo_memory.memories import Facts, memory_of, memory_of_note
from hippo_node.importers.source import Source

NEWEST_SCHEMA = 41
# Its tables of user data that have no place here. The others that are not read hold only caches and cursors.
_LEFT_BEHIND = {
    "incidents": "incidents",
    "processes": "processes",
    "policies": "policies",
    "skills": "skills",
    "project_briefs": "project briefs",
    "customer_notes": "customer notes",
    "predictions": "predictions",
    "goal_stack": "goals",
    "entities": "graph entities",
    "relations": "graph relations",
    "api_keys": "API keys",
    "raw_archive": "archived raw records",
    "audit_log": "audit entries",
    "consolidation_runs": "sleep records",
}


def read(source: Source) -> Iterator[Item]:
    file = find_database(source.path)
    with open_copy(file, source.store.folder) as old:
        if old.values("PRAGMA user_version")[0] > NEWEST_SCHEMA:
            source.caller.notice(
                "This store is from a hippo-memory newer than 1.33. What that version added is left out."
            )
        takers = _takers(
            Facts.of(old, source.caller.now, None if source.store.is_user_wide else source.store.project.name)
        )
        source.total = sum(map(old.count, takers))
        for table, take in takers.items():
            for row in old.rows(table):
                source.done += 1
                yield Write(f"{table} {row.text('id')}".strip(), partial(take, row))
        yield from _left_behind(old)
    yield from read_config(file.parent, source)


def _takers(facts: Facts) -> dict[str, Callable[[Row, Batch], object]]:
    """Return the function that imports each table.

    Conflicts and decisions refer to memories, so they come after them.
    """
    work = records.UnfinishedWork(facts)
    return {
        "memories": lambda row, batch: batch.keep(memory_of(row, facts), own_id=True),
        "working_memory": lambda row, batch: batch.keep(memory_of_note(row), own_id=True),
        "decisions": partial(records.take_decision, facts),
        "memory_conflicts": records.take_conflict,
        "rejected_values": records.take_rejected_value,
        "task_snapshots": work.take_snapshot,
        "session_handoffs": work.take_handoff,
        "session_events": work.take_event,
    }


def _left_behind(old: Database) -> Iterator[Skip]:
    for table, what in _LEFT_BEHIND.items():
        if rows := old.count(table):
            yield Skip(f"{what} left behind", rows)
