"""Keeps a block that the user forgot out of a later import, though it would now be stored in another setting.

A tombstone is the digest of a memory's whole text. Version 0.1.0 stored every block alone, behind its headings, the
last bold line and a lead-in with a colon, so each block is looked up in those spellings.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from hippo_node.importers.blocks import MARKER, Block
from hippo_node.importers.markdown import Section, grouped, parts
from hippo_node.importers.source import Source
from hippo_node.store.history import text_tombstone

_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n.!]{1,60}?):?\1:?")
_DATE = re.compile(r"^\[[^\]]{3,31}\][.:]?\s+(?:[-–—]\s+)?")
_CONTEXT_CHARACTERS = 200


class Forgotten:
    def __init__(self, source: Source) -> None:
        with source.store.read(source.caller.now) as tx:
            self._keys = tx.tombstones.all()
        self._count = 0

    def holds(self, text: str) -> bool:
        return text_tombstone(text) in self._keys

    def take_count(self) -> int:
        """How many blocks were left out since the last call."""
        count, self._count = self._count, 0
        return count

    def sift(self, section: Section, place: Callable[[tuple[str, ...]], tuple[str, ...]] = tuple) -> list[Block]:
        """The blocks that may be kept. `place` turns headings into the context that their file gives them."""
        if not (self._keys and section.blocks):
            return section.blocks
        left = dict(zip(section.blocks, self._remainders(section, place), strict=True))
        kept: list[Block] = []
        groups = grouped(section.blocks)
        for group, following in zip(groups, [*groups[1:], None], strict=True):
            # Without the sentence that governs it, a list could say the opposite, so it goes too.
            governing = group.lead[-1:] or (following.lead[:1] if following else [])
            is_orphan = any(not left[block] for block in governing)
            members = [*group.lead, *(block for block in group.body if not (is_orphan and block.is_listed))]
            kept += [replace(block, text=left[block]) for block in members if left[block]]
        self._count += len(section.blocks) - len(kept)
        return kept

    def _remainders(self, section: Section, place: Callable[[tuple[str, ...]], tuple[str, ...]]) -> Iterator[str]:
        bold: tuple[str, ...] = ()
        lead: tuple[str, ...] = ()

        def is_forgotten(text: str) -> bool:
            contexts = {place((*section.headings, *one, *other)) for one in ((), bold) for other in ((), lead)}
            spelled = (" > ".join(part[:_CONTEXT_CHARACTERS] for part in context) for context in contexts)
            texts = {text, _DATE.sub("", text)}
            return any(self.holds(f"{context}: {each}" if context else each) for context in spelled for each in texts)

        was_one_element = len(section.blocks) > 1 and is_forgotten("\n".join(map(str, section.blocks)))
        for block, following in pairwise([*section.blocks, Block("end", 0, "")]):
            text = block.text
            if block.is_label and following.kind != "end" and len(text) <= _CONTEXT_CHARACTERS:
                pass  # a label says nothing alone, and the items under it need it
            elif was_one_element or is_forgotten(text) or is_forgotten(f"{text} {following.text}"):
                text = ""
            else:
                lines = [MARKER.sub("", line, count=1) if MARKER.match(line) else line for line in text.split("\n")[1:]]
                for part in filter(is_forgotten, (*parts(text), *filter(str.strip, lines))):
                    text = text.replace(part, "")
            yield text.strip()
            if found := _BOLD_LINE.fullmatch(block.text):
                bold = (found[2].rstrip(":"),)
            elif block.text.endswith(":"):
                is_alone = len(block.text) <= _CONTEXT_CHARACTERS
                lead = (" ".join((block.text if is_alone else block.text.rpartition("\n")[2]).split()).rstrip(":"),)
