"""Tells a person's own sentences from what came along with them: markup, code, logs and quotations."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple
from unicodedata import category

from hippo_node.text_files import tidied

MASK = "§"
FULL_STOPS = (".", "!", "?", "。")
ELISION = "…"  # stands for the text between an item and an earlier lead-in

_TAG = re.compile(r"(?<!`)<(/?)([A-Za-z][\w-]{0,40})(?:\s[^<>\n]{0,300})?>")
_BOLD_ELEMENT = re.compile(r"(?m)^<(b|strong)>([^<>\n]{1,100})</\1>(?=:?$)")  # a label, which its list needs
# Left open, these hide all that follows, since a host may have cut the end off.
_NEVER_THE_USERS = frozenset({"hippo-memory", "private", "system-reminder", "hook_context"})
_AROUND_THE_USERS = frozenset({"user_query"})

_FENCE = re.compile(r'```|~~~|"""')
BULLET = re.compile(r"[ \t]*+(?:[-*•◦▪–]|\d{1,2}[.)]) +(?:\[[ x]\] )?")
_COLON_AT_END = re.compile(r"[:：][^\w`§)\]]{0,8}_{0,2}\Z")
BOLD_LINE = re.compile(r"[^\w*]{0,8}(\*\*|__)[^*\n]{1,100}\1\W{0,8}")
_POINTS_AHEAD = re.compile(
    r"\b(?:the following|as follows|below(?! \S*\d)|(?:do|of) these)\b[^.:!?]*[.!]?\Z", re.IGNORECASE
)
_NOT_TYPED = re.compile(
    r"""\s{4}|\t|\s*+(?:[>#$%❯⎿│|{}\[+/;]|--\s|\*\s*$|@@|at\s\S+\s\()  # quoted, a comment, a prompt, a diff or a trace
    |\s*+(?:\d[\d:/.T-]{6}|[\w./-]{1,200}:\d|npm\s(?:warn|err|notice)|\w{0,60}(?:error|warning|exception)\b[^\s:]{0,20}:)
    |\s*+(?:warn|info|debug|fatal|hint|help|todo|fixme|usage|remote|eslint|assistant|user|system|human)\s?:
    |\s*+(?-i:WARN|WARNING|INFO|DEBUG|ERROR)\s""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(r"[;{]$|\s{5}\S|\t|\s(?://|/\*)\s")
_HEADING = re.compile(r"#{1,4} \S|diff --git |Traceback \(|(?:From|Subject): ")
_BRINGS_IN = re.compile(
    r"\b(?:says?|said|wrote|writes|reads|sent|told me|got|getting|get this|pasted?|pasting|copied|here(?:'?s| is| are)"
    r"|this|these|following|below|output|errors?|logs?|message|comments?|review|feedback|readme|docs?|email|ticket"
    r"|issue|from|summari[sz]e|translate|proofread|rewrite|text|prompt|contents?|guide|article)\b|\.(?:md|txt)\b",
    re.IGNORECASE,
)
_OWNS_UP = re.compile(
    r"\b(?:(?:past|copy|copi|forward)(?:ed|ing)|found|got) (?:this|these|the following) (?:from|in|on)\b"
    r"|\b(?:this|below) is from\b",
    re.IGNORECASE,
)
_OWN_LIST = re.compile(
    r"\b(?:remember|from now on|going forward|in mind|(?:my|our|ground|house|some|few|new) (?:rules?|conventions))\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r"""`[^`\n]{1,500}`|"[^"]{1,2000}"|“[^“”]{1,2000}”|(?<!\w)['‘][^'‘’\n]{1,500}['’](?!\w)""")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+|\n")
_WRAPPED_CHARACTERS = 60  # after a longer line, one in lower case continues it
_TYPED_CHARACTERS = 20_000


class Sentence(NamedTuple):
    text: str
    bare: str  # as long as `text`, with each quotation and code span blanked out by `MASK`
    listed: bool  # it is an item of a list
    before: str = ""  # the spaces, line breaks and bullet between it and the last sentence


def is_label(text: str) -> bool:
    """Whether its form alone shows that a text introduces what follows: it ends in a colon, or is all bold."""
    return bool(_COLON_AT_END.search(text[-12:]) or BOLD_LINE.fullmatch(text))


def points_ahead(text: str) -> bool:
    """Whether a text ends by announcing what follows, in English and with no colon."""
    return bool(_POINTS_AHEAD.search(text[-80:]))


def has_symbol(text: str) -> bool:
    return any(category(character) == "So" for character in text)


def without_markup(text: str) -> str:
    """Return the text without elements, which is how hosts and hooks add their text.

    A lone `<ticket>` is a placeholder, and stays.
    """
    text = _BOLD_ELEMENT.sub(r"**\2**", tidied(text))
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


def own_sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences that the user wrote, in a text without markup. Only the start of a long one was typed."""
    if len(text) > _TYPED_CHARACTERS:
        text = text[:_TYPED_CHARACTERS].rpartition("\n")[0]
    return takewhile(lambda sentence: not _OWNS_UP.search(sentence.bare), sentences("\n".join(_own_lines(text))))


def sentences(text: str) -> Iterator[Sentence]:
    bare = _QUOTATION.sub(lambda quotation: MASK * len(quotation[0]), text)
    start = last_end = 0
    for end in _SENTENCE_END.finditer(f"{bare}\n"):
        bullet = BULLET.match(bare, start)
        if bullet and bullet.end() >= end.end():
            continue  # the full stop of "1." ends nothing
        span = slice(bullet.end() if bullet else start, end.start())
        start = end.end()
        if bare[span].strip():
            first = span.stop - len(bare[span].lstrip())
            yield Sentence(text[span].strip(), bare[span].strip(), bool(bullet), text[last_end:first])
            last_end = span.stop


def unfenced_lines(text: str) -> Iterator[str]:
    for part in _FENCE.split(text)[::2]:
        yield from part.splitlines()


def _own_lines(text: str) -> Iterator[str]:
    """Yield the lines up to where pasted text begins. Nothing marks its end, so all that follows is left out."""
    wrapped: list[str] = []
    in_list = is_orphan = False
    for line in map(str.rstrip, unfenced_lines(text)):
        if _HEADING.match(line):
            break
        if wrapped and not (len(wrapped[-1]) > _WRAPPED_CHARACTERS and line[:1].islower()):
            yield " ".join(wrapped)
            wrapped = []
        is_item = bool(BULLET.match(line))
        judged = line.strip().rstrip(";") if is_item and in_list else line
        if _NOT_TYPED.match(judged) or _CODE.search(judged):
            # The items under a line that is left out go with it, unless the user's own lead-in stands above both.
            is_orphan = is_orphan or is_label(line) or not (in_list or is_item)
            continue
        if is_orphan and (is_item or not line):
            continue
        is_orphan = False
        in_list = is_item or is_label(line) if line else in_list
        wrapped.append(line)
        if line.endswith(":") and _BRINGS_IN.search(line[-80:]) and not _OWN_LIST.search(line):
            break
    yield " ".join(wrapped)
