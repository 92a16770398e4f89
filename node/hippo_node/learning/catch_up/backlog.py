"""What waits in a project's earlier transcripts, in pages, and the cursor that says what has been handed out.

The cursor holds only digests and positions. The one text that is stored is that of the latest pages' prompts, in a
session's record, where `learning/lessons.py` checks quotes and where `forget` erases it.
"""

import glob
import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from hippo_engine.local.places import nearest_project
from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.learning.catch_up.reading import (
    CLOSED,
    Failure,
    Header,
    Origin,
    Prompt,
    Reading,
    read_from,
    read_header,
)
from hippo_node.model import Memory, digest
from hippo_node.store import meta, where
from hippo_node.store.history import text_tombstone
from hippo_node.store.store import Store
from hippo_node.store.stores import OwnStores
from hippo_node.store.transaction import Transaction

SESSION = "catch-up"
PAGE_BYTES = 16_000  # with what is known and the instruction, well within what hosts show of a command's output
LINE_BYTES = 12  # around an item's text
KEY_CHARACTERS = 12
MAX_LEADS = 30
LEAD_CHARACTERS = 300
KEPT_TURNS = 1000
KNOWN_CANDIDATES = 200

_ONE_WORD = re.compile(r"[!-~]{,30}")  # "yes" or "/clear". Other scripts may need no spaces
_LEADS = where.equal(source="git-learn") & ~where.WRITTEN & where.ACTIVE & where.NOT_OUTDATED & where.PUBLIC
_KNOWN = where.WRITTEN & where.ACTIVE & where.LASTING & where.PUBLIC


@dataclass(frozen=True)
class Item:
    """A prompt or a failure with all its repeats, or one of git's leads."""

    kind: Literal["prompt", "failure", "lead"]
    key: str
    text: str
    day: str = ""
    times: int = 1
    files: frozenset[str] = frozenset()  # the keys of the transcripts that have it
    origin: Origin | None = None  # of a prompt
    command: str = ""
    then_worked: str = ""
    id: str = ""

    @property
    def size(self) -> int:
        return len(f"{self.text}{self.command}{self.then_worked}{self.id}".encode()) + LINE_BYTES


@dataclass(frozen=True)
class Page:
    items: list[Item]
    rest: list[Item]
    cursor: meta.CatchUpCursor  # as it is once this page has been handed out


@dataclass
class Backlog:
    """Reads each transcript once while pages are being asked for, since counting repeats takes all of them."""

    _stores: OwnStores
    lock: threading.Lock = field(default_factory=threading.Lock)  # held from `next_page` to `hand_out`
    _headers: dict[Path, Header] = field(default_factory=dict)
    _readings: dict[tuple[Path, int, int], Reading] = field(default_factory=dict)  # by file, start and size

    def next_page(self, caller: Caller, *, again: bool = False, room: int = PAGE_BYTES) -> Page:
        """Put the next page together: prompts, oldest first, then failures, then leads. The cursor does not move."""
        store = self._stores.project
        with store.read(caller.now) as tx:
            cursor, scheduled = tx.get_meta(meta.CATCH_UP_CURSOR), tx.get_meta(meta.SCHEDULED_PROMPTS)
            patterns = tx.get_meta(meta.TRANSCRIPT_GLOBS) if store.adopted else []
            leads = tx.memories.find(_LEADS, order="newest", limit=MAX_LEADS)
        is_repeat = again or cursor.call == caller.call_id
        shown = {*cursor.shown, *([] if is_repeat else cursor.last_page)}
        readings = dict(self._read(caller, patterns, cursor.positions))
        found = [*_prompts(readings), *_failures(readings), *map(_lead, leads)]
        passed_over = shown | {key[:KEY_CHARACTERS] for key in scheduled}
        waiting = [item for item in found if item.key not in passed_over]
        items, rest = self._first_page(caller, waiting, room)
        # A file's position moves only when nothing of it waits or may be asked for again.
        unfinished = {file for item in (*items, *rest) for file in item.files}
        positions = cursor.positions | {file: each.end for file, each in readings.items() if file not in unfinished}
        if not rest:
            self._readings = {}
        return Page(items, rest, meta.CatchUpCursor(positions, sorted(shown), [i.key for i in items], caller.call_id))

    def hand_out(self, caller: Caller, page: Page) -> None:
        """Move the cursor past a page, and let its prompts be quoted, unless a script surely sent them."""
        with self._stores.project.write(caller.now) as tx:
            tx.set_meta(meta.CATCH_UP_CURSOR, page.cursor)
            if typed := [item.text for item in page.items if item.origin in ("user", "unknown")]:
                session = tx.sessions.get(SESSION)
                session.text.turns = [*session.text.turns, *typed][-KEPT_TURNS:]
                tx.sessions.save(session)

    def known(self, caller: Caller, stores: Iterable[Store]) -> list[Memory]:
        """The rules and written lessons, rules first and then the newest."""
        found: list[Memory] = []
        for store in stores:
            with store.read(caller.now) as tx:
                here = where.belongs_in(self._stores.project.project.name)
                found += tx.memories.find(_KNOWN, here, order="newest", limit=KNOWN_CANDIDATES)
        return sorted(found, key=lambda memory: not memory.pinned)

    def _read(self, caller: Caller, patterns: list[str], positions: dict[str, int]) -> Iterator[tuple[str, Reading]]:
        kept = {}
        paths = sorted({Path(name) for pattern in patterns for name in glob.glob(pattern)})  # noqa: PTH207
        for done, path in enumerate(paths):
            file = digest(ascii(path.name))[:KEY_CHARACTERS]  # a session's id, which holds if its folder moves
            start = positions.get(file, 0)
            with suppress(OSError):  # the host has just deleted it, or it is not ours to read
                size = path.stat().st_size
                if start in (CLOSED, size) or not path.is_file() or not (header := self._header_if_ours(path)):
                    continue
                state = path, start if start < size else 0, size  # one that has shrunk was written anew
                if state not in self._readings:
                    caller.progress("Reading transcripts", done, len(paths))
                kept[state] = self._readings.get(state) or read_from(path, state[1], header)
                yield file, kept[state]
        self._readings = kept

    def _header_if_ours(self, path: Path) -> Header | None:
        if not (header := self._headers.get(path) or read_header(path)):
            return None
        self._headers[path] = header
        with suppress(ValueError):  # no folder has such a name
            owner = nearest_project(header.folder) if os.path.isabs(header.folder) else None  # noqa: PTH117
            return header if owner and owner[0] == self._stores.project.project.id else None
        return None

    def _first_page(self, caller: Caller, waiting: list[Item], room: int) -> tuple[list[Item], list[Item]]:
        buried: set[str] = set()
        for store in self._stores.all():
            with store.read(caller.now) as tx:
                buried |= tx.tombstones.all()
        whole = {key.partition(":")[2][:KEY_CHARACTERS] for key in buried}
        items: list[Item] = []
        for number, item in enumerate(waiting):
            if items and item.size > room:
                return items, waiting[number:]
            if not (buried and (item.key in whole or _has_forgotten_text(item, buried))):
                items.append(item)
                room -= item.size
        return items, []


def follow_transcripts(tx: Transaction, patterns: Sequence[str]) -> None:
    """Keep where the hosts' transcripts are, which only a client knows."""
    if patterns:
        tx.set_meta(meta.TRANSCRIPT_GLOBS, list(patterns))


def count_pages(items: Iterable[Item]) -> int:
    pages = room = 0
    for item in items:
        if item.size > room:
            pages, room = pages + 1, PAGE_BYTES
        room -= item.size
    return pages


def _prompts(readings: dict[str, Reading]) -> Iterator[Item]:
    """Yield each prompt once, where it was last said, so that a change of mind comes after what it changes."""
    said: dict[str, list[tuple[str, Prompt]]] = defaultdict(list)
    for file, reading in readings.items():
        for prompt in reading.prompts:
            said[prompt.key].append((file, prompt))
    for repeats in sorted(said.values(), key=lambda repeats: max(prompt.at for _, prompt in repeats)):
        last = max((prompt for _, prompt in repeats), key=lambda prompt: prompt.at)
        item = _counted(Item("prompt", last.key[:KEY_CHARACTERS], last.text, last.at[:10]), repeats)
        if not _ONE_WORD.fullmatch(item.text):
            yield replace(item, origin=min((prompt.origin for _, prompt in repeats), key=get_args(Origin).index))


def _failures(readings: dict[str, Reading]) -> list[Item]:
    """The errors that more than one session met, the most widespread first."""
    met: dict[str, list[tuple[str, Failure]]] = defaultdict(list)
    for file, reading in readings.items():
        for failure in reading.failures:
            met[failure.key].append((file, failure))
    items = []
    for repeats in met.values():
        best = max((failure for _, failure in repeats), key=lambda failure: (bool(failure.then_worked), failure.at))
        item = Item(
            "failure", best.key[:KEY_CHARACTERS], best.error, command=best.command, then_worked=best.then_worked
        )
        items.append(_counted(item, repeats))
    return sorted((item for item in items if len(item.files) > 1), key=lambda item: -len(item.files))


def _counted(item: Item, repeats: Sequence[tuple[str, Prompt | Failure]]) -> Item:
    """Count the repeats. A resumed or forked session copies its lines, with their times, and those count once."""
    moments = {each.at or number: file for number, (file, each) in enumerate(repeats)}
    return replace(item, times=len(moments), files=frozenset(moments.values()))


def _lead(memory: Memory) -> Item:
    return Item("lead", digest(memory.id)[:KEY_CHARACTERS], excerpt(memory.content, LEAD_CHARACTERS), id=memory.id)


def _has_forgotten_text(item: Item, buried: Set[str]) -> bool:
    """Whether any run of its words was forgotten. Only digests of those remain, so every run is tried."""
    for words in (text.split() for text in (item.text, item.command, item.then_worked)):
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                bare = (run := " ".join(words[start:end])).strip("\"'.,;:!?")
                if any(text_tombstone(text) in buried for text in {run, bare, f"{bare}."}):
                    return True
    return False
