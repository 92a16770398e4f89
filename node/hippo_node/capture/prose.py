"""Tells a person's own sentences from what came along with them: markup, code, logs and quotations."""

import re
from collections.abc import Iterator

MAX_SENTENCE_CHARACTERS = 300

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,40})(?:\s[^<>\n]{0,300})?>")
# Left open, these hide all that follows, since a host may have cut the end off.
_NEVER_THE_USERS = frozenset({"hippo-memory", "private", "system-reminder", "hook_context"})
_AROUND_THE_USERS = frozenset({"user_query"})
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def without_markup(text: str) -> str:
    """Without elements, which is how hosts and hooks add their text. A lone `<ticket>` is a placeholder, and stays."""
    tags = list(_TAG.finditer(text))
    last_close = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    kept, start, inside, depth = [], 0, "", 0
    for tag in tags:
        name, closes = tag[2].lower(), bool(tag[1])
        if inside:
            depth += (name == inside) * (-1 if closes else 1)
            if not depth:
                inside, start = "", tag.end()
        elif name in _AROUND_THE_USERS:
            kept.append(text[start : tag.start()])
            start = tag.end()
        elif not closes and (name in _NEVER_THE_USERS or last_close.get(name, -1) > tag.start()):
            kept.append(text[start : tag.start()])
            inside, depth = name, 1
    return "\n".join(kept if inside else [*kept, text[start:]])


def own_sentences(text: str) -> Iterator[str]:
    for part in without_markup(text).split("```")[::2]:
        for line in part.splitlines():
            if not line.startswith((">", " ", "\t", '"')):
                yield from (s for s in _SENTENCE_END.split(line.strip()) if 0 < len(s) <= MAX_SENTENCE_CHARACTERS)
