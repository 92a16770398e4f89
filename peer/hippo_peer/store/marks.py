"""The marks held for one sender: the last few, and a thinned tail, so that a restored sender resumes near its fork."""

import json
from dataclasses import dataclass

RECENT = 8
MAX_MARKS = 128  # thinning keeps about two for each doubling of the count


@dataclass(frozen=True)
class HeldMarks:
    numbered: tuple[tuple[int, bytes], ...] = ()  # by the count of pages at which each was taken

    @classmethod
    def parse(cls, text: str | None) -> "HeldMarks":
        return cls(tuple((number, bytes.fromhex(mark)) for number, mark in json.loads(text or "[]")))

    def __str__(self) -> str:
        return json.dumps([(number, mark.hex()) for number, mark in self.numbered])

    @property
    def marks(self) -> list[bytes]:
        return [mark for _, mark in self.numbered]

    def adding(self, mark: bytes) -> "HeldMarks":
        """The more times that two divides a mark's number, the longer it is kept."""
        latest = self.numbered[-1][0] + 1 if self.numbered else 1
        kept = [(n, held) for n, held in self.numbered if latest - n < max(RECENT, 4 * (n & -n))]
        return HeldMarks((*kept, (latest, mark)))
