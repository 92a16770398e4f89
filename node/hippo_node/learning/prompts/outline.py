"""Quotes a sentence of a turn or a summary together with what introduces and qualifies it. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby

from hippo_node.learning.prompts.cues import FORMS, HINTS, matching, plain
from hippo_node.learning.prompts.prose import BULLET, ELISION, FULL_STOPS, Sentence, has_symbol, is_label, points_ahead

MAX_QUOTED_SENTENCES = 60
_LEAD_ENTRIES = 4
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|while|before|after|during|in|for)\b", re.IGNORECASE)
# A sentence that says when the next ones hold, or speaks of them.
_FRAMES = re.compile(
    r"^(?:only )?(?:if|when|whenever|unless|while|during|until)\b|^(?:only )?(?:on|in|for)\b(?: [^\s,]+){1,4}$| only$"
    r"|\b(?:these|those|(?:next|old) (?:\w+ )?rules?)\b"
)
_INLINE_LEAD = re.compile(r"[:：][*_]*(?:\s|$)(?![^()]{0,300}\))")  # a colon in brackets leads nothing outside them


@dataclass
class _Entry:
    """A list item with all that is nested in it, or a sentence with those that its colon introduces."""

    start: int
    end: int
    listed: bool
    lead: tuple[str, ...] = ()
    tail: str = ""


class Outline:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        runs = [list(run) for _, run in groupby(self._entries(), lambda entry: entry.listed)]
        lead: tuple[str, ...] = ()
        for at, run in enumerate(runs):
            if run[0].listed:
                tail = self._tail(runs[at + 1][0]) if at + 1 < len(runs) else ""
                for entry in run:
                    entry.lead, entry.tail = lead, tail
            else:
                earlier, lead = lead, self._lead(run, lead)
                self._join_unmarked(run, earlier)
        self._entry_at: list[_Entry] = []
        for entry in (entry for run in runs for entry in run):
            self._entry_at += [entry] * (entry.end - len(self._entry_at))

    def quote(self, start: int, end: int) -> str:
        """Quote these sentences in their setting. Empty if that is too long, since a part could say the opposite."""
        first, last = self._entry_at[start], self._entry_at[end - 1]
        if last.end - first.start > MAX_QUOTED_SENTENCES:
            return ""
        if (first.start, last.end) == (start, end) and not (first.lead or last.tail) and first is not last:
            return " ".join(sentence.text for sentence in self._sentences[start:end])
        text = self._text(first.start, last.end)
        if first.listed and (first.lead or last.tail):
            text = self._sentences[first.start].before.lstrip() + text
        return "\n".join(filter(None, (*first.lead, text, last.tail)))

    def _entries(self) -> list[_Entry]:
        entries: list[_Entry] = []
        for place, sentence in enumerate(self._sentences):
            if entries and _belongs_to(self._sentences[entries[-1].start], sentence):
                entries[-1].end = place + 1
            else:
                entries.append(_Entry(place, place + 1, sentence.listed))
        for entry in entries:
            entry.listed &= not self._is_label(entry)  # "- Never:" leads the items after it, though they are not nested
        return entries

    def _lead(self, run: list[_Entry], earlier: tuple[str, ...]) -> tuple[str, ...]:
        """What leads the list after these entries. The last list's lead stays, unless a new one can stand alone."""
        near = [entry for entry in run[:-_LEAD_ENTRIES] if self._is_label(entry)][-2:] + run[-_LEAD_ENTRIES:]
        near = [*dropwhile(self._is_task, near[:-1]), near[-1]]
        texts = [self._text(entry.start, entry.end) for entry in near]
        own = tuple(text for text in texts if not _says_only_that_it_lasts(text))
        kept = tuple(text for text in earlier if text != ELISION)
        is_sibling = bool(kept) and has_symbol(kept[-1][:1]) and has_symbol(texts[-1][:1])
        if is_sibling or self._stands_alone(near[-1]):
            outer = max(len(kept) - len(near), 0)
            kept = (*kept[:outer], *filter(_CONDITION.search, kept[outer:]))
        if len(kept) > _LEAD_ENTRIES:
            kept = (*kept[:2], *kept[-2:])
        return (*kept, ELISION, *own) if kept else own

    def _join_unmarked(self, run: list[_Entry], earlier: tuple[str, ...]) -> None:
        """Join unmarked lines to their lead-in.

        Nothing shows where unmarked lines stop belonging to their lead-in, so they stay together.
        """
        block = list(dropwhile(lambda entry: not self._opens(entry), run))
        while len(block) > 2 and self._is_task(block[-1]):
            block.pop()
        if len(block) > 1:
            start, end = block[0].start, block[-1].end
            lead = (*earlier, ELISION) if earlier and not self._stands_alone(block[0]) else ()
            if not _says_only_that_it_lasts(self._text(start, block[0].end)):
                for entry in block:
                    entry.start, entry.end, entry.lead = start, end, lead

    def _opens(self, entry: _Entry) -> bool:
        frames = points_ahead(self._sentences[entry.end - 1].bare) or _FRAMES.search(self._words(entry))
        if self._is_label(entry) or (frames and not self._is_task(entry)):
            return True
        if entry.end == len(self._sentences) or "\n" not in self._sentences[entry.end].before or self._is_task(entry):
            return False
        last, following = self._sentences[entry.end - 1], self._sentences[entry.end]
        # A line with no full stop may be a title. One with a full stop may head lines that have none.
        is_close = following.before.count("\n") == 1
        is_lone_remark = _is_closed(last) and not is_close and entry.end + 1 == len(self._sentences)
        return (is_close and not _is_closed(last)) or not (_is_closed(following) or following.listed or is_lone_remark)

    def _tail(self, entry: _Entry) -> str:
        return "" if self._is_label(entry) or self._is_task(entry) else self._text(entry.start, entry.end)

    def _is_label(self, entry: _Entry) -> bool:
        last = self._sentences[entry.end - 1]
        is_over_a_list = not last.listed and any(each.listed for each in self._sentences[entry.end : entry.end + 1])
        return is_label(last.bare) or (is_over_a_list and has_symbol(last.bare[:1]))

    def _stands_alone(self, entry: _Entry) -> bool:
        return self._is_label(entry) and bool(matching(FORMS, self._words(entry)))

    def _is_task(self, entry: _Entry) -> bool:
        words = self._words(entry).removeprefix("now ").removeprefix(", ")
        is_task = HINTS["task"].match(words) or self._sentences[entry.start].bare.endswith("?")
        return bool(is_task) and not self._is_label(entry)

    def _words(self, entry: _Entry) -> str:
        return plain(self._sentences[entry.start].bare[:300])

    def _text(self, start: int, end: int) -> str:
        first, *rest = self._sentences[start : min(end, start + MAX_QUOTED_SENTENCES)]
        return first.text + "".join(sentence.before + sentence.text for sentence in rest)


def items_of(quoted: str) -> list[str]:
    """What a quotation of several lines holds, each without its marker."""
    lines = quoted.splitlines()
    return [line[bullet.end() :] for line in lines if (bullet := BULLET.match(line))] if len(lines) > 1 else []


def _belongs_to(first: Sentence, sentence: Sentence) -> bool:
    if "\n" not in sentence.before:
        return first.listed or bool(_INLINE_LEAD.search(first.bare[:300]) and not _INLINE_LEAD.search(sentence.bare))
    if not first.listed:
        return False
    is_under_a_number = sentence.listed and _is_numbered(first) and not _is_numbered(sentence)
    return _indent(sentence) > _indent(first) or is_under_a_number


def _indent(sentence: Sentence) -> int:
    start = sentence.before.rpartition("\n")[2].expandtabs(4)
    return len(start) - len(start.lstrip())


def _is_numbered(sentence: Sentence) -> bool:
    return sentence.before.lstrip()[:1].isdigit()


def _is_closed(sentence: Sentence) -> bool:
    return sentence.text.endswith(FULL_STOPS)


def _says_only_that_it_lasts(lead: str) -> bool:
    return bool(FORMS["onward"].fullmatch(lead.lower().rstrip(":,")))
