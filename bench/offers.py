"""Replay recorded agent sessions through the failure tracker, and draw some of the fixes that it offers.

DATA holds one PROJECT.jsonl.gz for each project. A row is an event with `session`, `at` and `kind`. A `command` has
`text`, `output`, `exit` and `failed`, and an `edit` has `path`. Each project starts with an empty store.
"""

import argparse
import gzip
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hippo_engine.embedding import Model
from hippo_engine.local.project import create_project
from hippo_node.caller import Caller
from hippo_node.learning.failures.tracker import note_edit
from hippo_node.server.node import Node
from hippo_node.store.sessions import MAX_OPEN_FAILURES, OPEN_FOR, Session

SHOWN_CHARACTERS = 400

Row = dict[str, Any]


@dataclass(frozen=True)
class Offer:
    project: str
    row: Row
    fix: str

    def __str__(self) -> str:
        command, output = self.row["text"][:SHOWN_CHARACTERS], self.row["output"][-SHOWN_CHARACTERS:]
        return f"## {self.project}, {self.row['at']}\n$ {command}\n{output}\n\n{self.fix}"


def read_rows(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return sorted(filter(has_ended, map(json.loads, lines)), key=lambda row: row["at"])


def has_ended(row: Row) -> bool:
    """Whether it is an edit that was made, or a command that ran to its end."""
    return not row["failed"] if row["kind"] == "edit" else row["kind"] == "command" and row.get("exit") is not None


def replay(path: Path, node: Node, counts: Counter[str]) -> Iterator[Offer]:
    """Yield the offers of one project. Its agents never saw them, so what they did next is no outcome."""
    sessions: dict[str, Session] = {}
    for row in read_rows(path):
        caller = Caller(datetime.fromisoformat(row["at"]), node.store.project.root, row["session"])
        session = sessions.setdefault(row["session"], Session(row["session"]))
        # The store applies these limits, but saving a session at each event would take most of the time.
        since = (caller.now - OPEN_FOR).timestamp()
        session.text.failures = [each for each in session.text.failures if each.at > since][-MAX_OPEN_FAILURES:]
        if row["kind"] == "edit":
            note_edit(session, caller.checkout, row["path"])
            continue
        watched = node.failures.after_command(caller, session, row["text"], row["output"], row["exit"])
        counts.update(commands=1, failed=row["failed"], leads=len(watched.learned), overcome=len(watched.overcome))
        if watched.fix:
            yield Offer(path.name.partition(".")[0], row, watched.fix)
    counts["sessions"] += len(sessions)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m bench.offers", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--draw", type=int, default=50, help="how many offers to print, for judging")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model, offers, counts = Model(), list[Offer](), Counter[str]()
    for path in sorted(options.data.glob("*.jsonl.gz")):
        with tempfile.TemporaryDirectory() as folder:
            home, root = Path(folder, "home"), Path(folder, "app")
            root.mkdir()
            with closing(Node(create_project(root, home)[0], home, model)) as node:
                offers += replay(path, node, counts)
    if not counts:
        parser.error(f"{options.data} holds no sessions.")
    print(*random.Random(options.seed).sample(offers, min(options.draw, len(offers))), sep="\n")
    print(f"{len(offers):,} offers;", ", ".join(f"{count:,} {what}" for what, count in counts.items()))


if __name__ == "__main__":
    main()
