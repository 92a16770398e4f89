"""Reads Markdown or plain text as a stream of blocks: headings, paragraphs, list items, rows and examples. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from hippo_node.learning.prompts.prose import FULL_STOPS, has_symbol, is_label

WINDOW_CHARACTERS = 128 * 1024
WRAPPED_LINE_CHARACTERS = 50
TITLE_WORDS, TITLE_CHARACTERS = 3, 30
HEADLINE_WORDS = 6
_SMALL_WORDS = ("a", "an", "and", "&", "for", "in", "of", "on", "or", "the", "to", "with", "/", "-")

MARKER = re.compile(r"\s*(?:[-*+•◦▪–]|\d{1,9}[.)])\s+")
# These tags only lay text out. Any other may say something of it, as `<never>` and `<del>` do.
_LAYOUT = re.compile(
    r"</?(?:a|b|i|u|p|br|hr|em|strong|span|div|center|img|ul|ol|li|details|summary|h[1-6]|sub|sup|picture|source)"
    r"(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_TAG_LINE = re.compile(r"<(/?)([^\W\d][\w.-]*)(?:\s[^<>]*)?(?<!/)>(?:\s*<summary\b.*)?")
_HEADING_LINE = re.compile(r"<(?:summary|h([1-6]))\b[^<>]*>.*</(?:summary|h[1-6])>", re.IGNORECASE)
# What `hippo init` writes into an instruction file is no knowledge of the project.
_OUR_SECTION = re.compile(r"(?ms)^[ \t]*+<!-- hippo:start -->$(?:(?!<!-- hippo:).)*+<!-- hippo:end -->")
_FRAMED_TITLE = re.compile(r"(?m)^(?:\[([A-Z][^\W\d][\w &/-]{1,40})\]|[=~-]{2,} ?(\w[\w &/'’-]{1,40}?) ?[=~-]{2,})$")
_OPENING_LINES = {"fence": 1, "table_open": 2}
_KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "table_open": "table",
    "fence": "code",
    "code_block": "indented",
    "html_block": "paragraph",
    "tag": "tag",
}


@dataclass(frozen=True)
class Block:
    kind: str  # heading, open, close, paragraph, quote, item, row, code or html
    line: int
    text: str
    level: int = 0  # of a heading
    mark: str = ""  # an item's marker, or an element's name

    @property
    def is_prose(self) -> bool:
        return self.kind in ("paragraph", "quote")

    @property
    def is_listed(self) -> bool:
        return self.kind in ("item", "row")

    @property
    def is_label(self) -> bool:
        return self.is_prose and is_label(self.text)

    def __str__(self) -> str:
        if self.kind == "quote":
            return "> " + self.text.replace("\n", "\n> ")
        mark = self.mark or ("- " if self.is_listed else "")
        return mark + self.text.replace("\n", "\n" + " " * len(mark))


def read(passages: Iterable[str], *, plain: bool) -> Iterator[Block]:
    """Yield a text's blocks.

    The passages are the parts of one text, cut anywhere. With `plain`, a line of its own is an item.
    """
    blocks = (block for line, lines in _windows(passages) for block in _paired(list(_blocks(lines, line, plain))))
    above = Block("start", 0, "")
    for block, following in pairwise(_ended(blocks)):
        if block.is_listed and _heads(block, following):
            above = replace(block, kind="paragraph")
        elif _ends_a_plain_list(above, block) and following.kind in ("heading", "end"):
            above = replace(block, kind="item")
        else:
            above = block
        yield above


def is_title(text: str) -> bool:
    """Whether it is too short and open to be a statement."""
    is_short = len(text) <= TITLE_CHARACTERS and len(text.split()) <= TITLE_WORDS
    return is_short and not text.endswith(FULL_STOPS)


def is_headline(text: str) -> bool:
    """Whether it is one short line in title case, as a heading is that has lost its `#`."""
    words = text.split()
    is_capitalised = text[:1].isupper() and all(word[0].isupper() or word in _SMALL_WORDS for word in words)
    return is_capitalised and len(words) <= HEADLINE_WORDS and "\n" not in text and not text.endswith(FULL_STOPS)


def _ended(blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind in ("heading", "open", "close") or any(map(str.isalnum, block.text)) or has_symbol(block.text):
            yield block
    yield Block("end", 0, "")


def _heads(item: Block, following: Block) -> bool:
    """Whether an item leads what comes after it, though that is not nested in it."""
    if following.kind in ("heading", "close", "end"):
        return False
    is_over_bullets = item.mark[:1].isdigit() and following.kind == "item" and not following.mark[:1].isdigit()
    is_set_off = is_title(item.text) and has_symbol(item.text[:1]) and not has_symbol(following.text[:1])
    return is_label(item.text) or is_set_off or (is_over_bullets and bool(following.mark))


def _ends_a_plain_list(above: Block, block: Block) -> bool:
    is_alike = _form(above.text) == _form(block.text) and not block.text.endswith(FULL_STOPS)
    return above.kind == "item" and not above.mark and block.kind == "paragraph" and is_alike and not block.is_label


def _paired(blocks: list[Block]) -> list[Block]:
    """A tag without its partner encloses nothing, and is read as text."""
    closed_at = {block.mark: at for at, block in enumerate(blocks) if block.kind == "close"}
    return [
        Block("paragraph", block.line, block.text)
        if block.kind == "open" and closed_at.get(block.mark, 0) <= at
        else block
        for at, block in enumerate(blocks)
    ]


def _tag_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a line that holds only a tag.

    Takes a tag's line alone. CommonMark would take all up to a blank line with it, or see no tag at all.
    """
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()
    if state.is_code_block(line) or not text.startswith("<"):
        return False
    if text.startswith("<!--"):
        return html_block(state, line, end, silent)
    tag = _TAG_LINE.fullmatch(text)
    if not (_HEADING_LINE.fullmatch(text) or (tag and (tag[2].lower() == "details" or not _LAYOUT.match(text)))):
        return False
    if not silent:
        token = state.push("tag", "", 0)
        token.map, token.content, state.line = [line, line + 1], text, line + 1
    return True


# Blocks are enough, as a memory keeps its inline markup. A reference would swallow a pasted "[date]: text".
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_PARSER.block.ruler.at("html_block", _tag_rule, {"alt": ["paragraph", "blockquote"]})


def _windows(passages: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield runs of lines that can be parsed alone, each with its number.

    Tokens take a hundred times their text's memory.
    """
    line, held = 1, ""
    for passage in passages:
        if len(held) > WINDOW_CHARACTERS:
            lines = held.split("\n")
            end, repeated = _cut(lines)
            yield line, lines[:end]
            line, held = line + end - repeated, "\n".join([*lines[:repeated], *lines[end:]])
        held = _OUR_SECTION.sub(lambda section: "\n" * section[0].count("\n"), held + passage)
    yield line, held.split("\n")


def _cut(lines: list[str]) -> tuple[int, int]:
    """Say where a window ends, and how many of its first lines the next one must repeat.

    The last block may go on, so it is left to the next window. One that fills this window is cut within itself.
    """
    last = next(filter(_is_top, reversed(_PARSER.parse("\n".join(lines)))), None)
    if not (last and last.map):
        return len(lines), 0
    start, end = last.map
    if start:
        return start, 0
    opening = _OPENING_LINES.get(last.type, 0)
    return max(end - 1, opening + 1), opening


def _blocks(lines: list[str], line: int, plain: bool) -> Iterator[Block]:
    tokens = _PARSER.parse("\n".join(lines))
    for at, token in enumerate(tokens):
        if token.map and _is_top(token):
            start, end = token.map
            yield from _read(tokens, at, lines[start:end], line + start, plain)


def _is_top(token: Token) -> bool:
    return token.level == 1 if token.type == "list_item_open" else token.level == 0 and token.type in _KINDS


def _read(tokens: list[Token], at: int, lines: list[str], line: int, plain: bool) -> Iterator[Block]:
    token, kind = tokens[at], _KINDS.get(tokens[at].type, "item")
    text = _without_comments("\n".join(lines)) if kind not in ("code", "indented") else "\n".join(lines)
    if kind == "heading":
        yield Block(kind, line, _without_comments(tokens[at + 1].content).strip(), int(token.tag[1]))
    elif kind == "tag":
        yield _tag(token.content, line)
    elif kind == "item":
        yield from _item(text, line, plain)
    elif kind == "table":
        yield from _rows(tokens, at, lines, line)
    elif plain and kind == "code" and token.info.strip() in ("", "text", "txt", "markdown", "md") and line == 1:
        yield from _blocks(token.content.split("\n"), line + 1, plain)  # assistants answer with their list in a fence
    elif kind == "paragraph" and _LAYOUT.match(text.lstrip()):
        is_list = "<li" in text.lower()
        yield Block("html" if is_list else kind, line, _LAYOUT.sub("", text.replace("</li><", "</li>\n<")).strip())
    elif kind == "paragraph" and text.lstrip().startswith(("<table", "<tr", "<dl")):
        yield Block("html", line, text.strip())
    elif plain and kind in ("paragraph", "indented"):
        yield from _lines(text, line)
    elif kind == "quote":
        yield Block(kind, line, re.sub(r"(?m)^ {0,3}> ?", "", text).strip())
    else:
        yield Block("code" if kind == "indented" else kind, line, dedent(text).strip())


def _tag(text: str, line: int) -> Block:
    title = _LAYOUT.sub("", text).strip()
    if heading := _HEADING_LINE.fullmatch(text):
        return Block("heading", line, title, int(heading[1] or 0))
    closes, name = _TAG_LINE.findall(text)[0]
    return Block("close" if closes else "open", line, title, mark=name.lower())


def _item(text: str, line: int, plain: bool) -> Iterator[Block]:
    """Yield a list item's blocks.

    Markdown joins an unindented line to the item above it, though it often heads the next list.
    """
    lines = text.split("\n")
    apart = (at for at, each in enumerate(lines) if at and each[:1].strip())
    end = next((at for at in apart if plain or not lines[at][0].islower() or is_label(lines[at])), len(lines))
    if plain and end < len(lines):
        yield from _lines(text, line)
        return
    marker = MARKER.match(lines[0])
    first, mark = (lines[0][marker.end() :], f"{marker[0].strip()} ") if marker else (lines[0], "")
    yield Block("item", line, "\n".join([first, dedent("\n".join(lines[1:end]))]).strip(), mark=mark)
    yield Block("paragraph", line + end, "\n".join(lines[end:]).strip())


def _lines(text: str, line: int) -> Iterator[Block]:
    """Yield the blocks of plain text.

    Each line of plain text is an item, unless its form sets it off from the others.
    """
    lines = _FRAMED_TITLE.sub(r"\1\2:", dedent(text).strip("\n")).split("\n")
    if not any(map(MARKER.match, lines)) and _is_wrapped([each.strip() for each in lines]):
        yield Block("paragraph", line, " ".join(each.strip() for each in lines))
        return
    starts = [at for at, each in enumerate(lines) if not (at and _goes_on(lines[at - 1], each))]
    entries = ["\n".join(lines[start:end]).strip() for start, end in pairwise([*starts, len(lines)])]
    has_markers = any(map(MARKER.match, entries))
    forms = Counter(map(_form, entries))
    for at, (start, entry) in enumerate(zip(starts, entries, strict=True)):
        if marker := MARKER.match(entry):
            yield Block("item", line + start, entry[marker.end() :], mark=f"{marker[0].strip()} ")
            continue
        is_odd = len(entries) > 2 and at in (0, len(entries) - 1) and forms[_form(entry)] == 1
        is_set_off = (at == 0 or not entry[:1].islower()) if has_markers else is_odd
        heads_sentences = is_headline(entry) and "".join(entries[at + 1 : at + 2]).endswith(FULL_STOPS)
        is_prose = len(entries) == 1 or is_set_off or heads_sentences or is_label(entry) or entry.isupper()
        yield Block("paragraph" if is_prose else "item", line + start, entry)


def _goes_on(above: str, line: str) -> bool:
    is_broken = len(above) >= WRAPPED_LINE_CHARACTERS and above[:1].isupper() and above[-1].isalpha()
    return (
        line.startswith((" ", "\t", "\xa0", ": "))
        or above.endswith((",", ";", "，", "、", "；"))
        or (is_broken and line[:1].islower())
    )


def _form(line: str) -> tuple[bool, ...]:
    return line.endswith(FULL_STOPS), line[:1].islower(), has_symbol(line[:1])


def _is_wrapped(lines: list[str]) -> bool:
    """Whether lines are one wrapped paragraph.

    Prose fills its lines, breaks within a sentence, and ends in a full stop.
    """
    is_full = all(len(each) >= WRAPPED_LINE_CHARACTERS for each in lines[:-1])
    runs_on = any(above[-1:] not in ".!?" and below[:1].islower() for above, below in pairwise(lines))
    return is_full and runs_on and lines[-1].endswith((".", "!", "?", ":", ")", '"'))


def _rows(tokens: list[Token], at: int, lines: list[str], line: int) -> Iterator[Block]:
    rows: list[list[str]] = []
    while (token := tokens[at]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
        at += 1
    heads, above = rows[0], ""
    for offset, row in enumerate(rows[1:], 2):
        if len(row) > 1 and not any(row[1:]) and ("|" not in lines[offset] or is_label(row[0])):
            yield Block("paragraph", line + offset, row[0])  # a label across the table, or the line after its end
            continue
        if any(row) and not row[0] and (not heads[0] or is_label(above) or len(above.split()) == 1):
            row[0] = above  # a short first cell may name a group of rows
        above = row[0]
        cells = (f"{head}: {cell}" if head else cell for head, cell in zip(heads, row, strict=True) if cell)
        yield Block("row", line + offset, "; ".join(cells))


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)(`[^`\n]*`)|<!--(?:.*?-->|.*)", lambda found: found[1] or "", text)
