"""Splits Markdown or plain text into pieces that each make sense alone. Pure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.token import Token

PIECE_CHARACTERS = 2000
CONTEXT_CHARACTERS = 200
WINDOW_CHARACTERS = 128 * 1024
WRAPPED_LINE_CHARACTERS = 50

# Blocks are enough, as a memory keeps its inline markup. A reference would swallow a pasted "[date]: text".
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_MARKER = re.compile(r"\s*(?:[-*+•◦▪–]|\d{1,9}[.)])\s+")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n.!]{1,60}?):?\1:?")
_OPENING_LINES = {"fence": 1, "table_open": 2}
_BLOCKS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "table_open": "table",
    "fence": "code",
    "code_block": "indented",
    "html_block": "html",
}


@dataclass(frozen=True)
class Piece:
    line: int
    context: tuple[str, ...]  # the headings above it, and the sentence that leads into its list
    text: str

    def __str__(self) -> str:
        context = " > ".join(part[:CONTEXT_CHARACTERS] for part in self.context)
        gap = "\n" if self.text.startswith(("```", "~~~")) else " "
        return f"{context}:{gap}{self.text}" if context else self.text


@dataclass(frozen=True)
class _Block:
    kind: str
    line: int
    text: str
    level: int = 0


def split(passages: Iterable[str], *, plain: bool = False) -> Iterator[Piece]:
    """A piece for each list item, paragraph, table row and example. With `plain`, a line of its own is one too.

    The passages are the parts of one text, cut anywhere.
    """
    blocks = (block for line, lines in _windows(passages) for block in _blocks(lines, line, plain))
    headings: dict[int, str] = {}
    lead: tuple[str, ...] = ()
    for block, following in pairwise(_ended(blocks)):
        if block.kind == "heading":
            headings = {level: title for level, title in headings.items() if level < block.level}
            headings[block.level], lead = block.text.rstrip(":"), ()
        elif _leads_into(block, following):
            lead = (" ".join(block.text.split()).rstrip(":"),)
        else:
            for part in _bounded(block.text):
                yield Piece(block.line, (*filter(None, headings.values()), *lead), part)
            if following.kind != block.kind or block.kind not in ("item", "row"):
                lead = ()


def _ended(blocks: Iterator[_Block]) -> Iterator[_Block]:
    yield from (block for block in blocks if block.kind == "heading" or any(map(str.isalnum, block.text)))
    yield _Block("end", 0, "")


def _leads_into(block: _Block, following: _Block) -> bool:
    introduces = block.kind == "paragraph" and block.text.endswith(":") and len(block.text) <= CONTEXT_CHARACTERS
    return introduces and following.kind in ("item", "row", "code", "quote")


def _bounded(text: str) -> Iterator[str]:
    """Cut at the last line, sentence or word that fits."""
    start = 0
    while len(text) - start > PIECE_CHARACTERS:
        window = text[start : start + PIECE_CHARACTERS]
        ends = (window.rfind(mark, PIECE_CHARACTERS // 2) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, ends), PIECE_CHARACTERS)
        yield window[:end].strip()
        start += end
    yield text[start:].strip()


def _windows(passages: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines that can be parsed alone, each with its number. Tokens take a hundred times their text's memory."""
    line, held = 1, ""
    for passage in passages:
        if len(held) > WINDOW_CHARACTERS:
            lines = held.split("\n")
            end, repeated = _cut(lines)
            yield line, lines[:end]
            line, held = line + end - repeated, "\n".join([*lines[:repeated], *lines[end:]])
        held += passage
    yield line, held.split("\n")


def _cut(lines: list[str]) -> tuple[int, int]:
    """Where a window ends, and how many of its first lines the next one must repeat.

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


def _blocks(lines: list[str], line: int, plain: bool) -> Iterator[_Block]:
    tokens = _PARSER.parse("\n".join(lines))
    for at, token in enumerate(tokens):
        if token.map and _is_top(token):
            start, end = token.map
            yield from _read(tokens, at, lines[start:end], line + start, plain)


def _is_top(token: Token) -> bool:
    return token.level == 1 if token.type == "list_item_open" else token.level == 0 and token.type in _BLOCKS


def _read(tokens: list[Token], at: int, lines: list[str], line: int, plain: bool) -> Iterator[_Block]:
    token, kind = tokens[at], _BLOCKS.get(tokens[at].type, "item")
    text = _without_comments("\n".join(lines)) if kind not in ("code", "indented") else "\n".join(lines)
    if kind == "heading":
        yield _Block(kind, line, _without_comments(tokens[at + 1].content).strip(), int(token.tag[1]))
    elif kind == "item":
        yield from _item(text, line, plain)
    elif kind == "table":
        yield from _rows(tokens, at, line)
    elif plain and kind == "code" and token.info.strip() in ("", "text", "txt", "markdown", "md") and line == 1:
        yield from _blocks(token.content.split("\n"), line + 1, plain)  # assistants answer with their list in a fence
    elif bold := kind == "paragraph" and _BOLD_LINE.fullmatch(text.strip()):
        yield _Block("heading", line, bold[2], level=7)
    elif plain and kind in ("paragraph", "indented"):
        yield from _lines(text, line)
    elif kind == "html":
        yield _Block("paragraph", line, re.sub(r"</?[A-Za-z][^<>]*>", "", text).strip())
    elif kind == "quote":
        yield _Block(kind, line, re.sub(r"(?m)^ {0,3}> ?", "", text).strip())
    else:
        yield _Block("code" if kind == "indented" else kind, line, dedent(text).strip())


def _item(text: str, line: int, plain: bool) -> Iterator[_Block]:
    first, *rest = text.split("\n")
    marker = _MARKER.match(first)
    first = first[marker.end() :] if marker else first
    if plain and rest and not rest[0].startswith((" ", "\t")):  # Markdown would join unmarked lines to the item
        yield from _lines("\n".join([first, *rest]), line)
    else:
        yield _Block("item", line, "\n".join([first, dedent("\n".join(rest))]).strip())


def _lines(text: str, line: int) -> Iterator[_Block]:
    lines = [each.strip() for each in text.strip().split("\n")]
    if _is_wrapped(lines):
        yield _Block("paragraph", line, " ".join(lines))
        return
    for offset, each in enumerate(lines):
        marker = _MARKER.match(each)
        kind = "paragraph" if each.endswith(":") or (len(lines) == 1 and not marker) else "item"
        yield _Block(kind, line + offset, each[marker.end() :] if marker else each)


def _is_wrapped(lines: list[str]) -> bool:
    """Prose fills its lines, breaks within a sentence, and ends in a full stop."""
    is_full = all(len(each) >= WRAPPED_LINE_CHARACTERS for each in lines[:-1])
    runs_on = any(above[-1:] not in ".!?" and below[:1].islower() for above, below in pairwise(lines))
    return is_full and runs_on and lines[-1].endswith((".", "!", "?", ":", ")", '"'))


def _rows(tokens: list[Token], at: int, line: int) -> Iterator[_Block]:
    rows: list[list[str]] = []
    while (token := tokens[at]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
        at += 1
    for offset, row in enumerate(rows[1:], 2):
        cells = (f"{head}: {cell}" if head else cell for head, cell in zip(rows[0], row, strict=True) if cell)
        yield _Block("row", line + offset, "; ".join(cells))


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)(`[^`\n]*`)|<!--(?:.*?-->|.*)", lambda found: found[1] or "", text)
