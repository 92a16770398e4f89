"""Splits Markdown or plain text into pieces that each make sense alone. Pure.

An item is never parted from what introduces it. A section is split into its items where the layout shows what leads
each, and otherwise it stays whole.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, takewhile

from hippo_node.importers import blocks, titles
from hippo_node.importers.blocks import Block
from hippo_node.learning.prompts.prose import BOLD_LINE, ELISION, FULL_STOPS, has_symbol, is_label, points_ahead

PIECE_CHARACTERS = 2000
UNCUT_CHARACTERS = 8000  # an example or a nested list loses more by a cut than prose does
CONTEXT_CHARACTERS = 300
TITLE_NOTE_CHARACTERS = 100  # a longer paragraph under a document's title describes the document
SECTION_BLOCKS = 1000  # held at a time
MAX_DEPTH = 20

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。\n]")
_ROLE = re.compile(r"You are (?:an?|the) [^\n]*\.")  # which most rule files open with, and which qualifies no rule


@dataclass(frozen=True)
class Piece:
    line: int
    context: tuple[str, ...]  # the headings above it, and what leads into it
    text: str
    qualifier: str = ""  # what follows its list

    @property
    def is_bare_label(self) -> bool:
        """Whether it only announces something, as "Follow these rules:" does with nothing after it."""
        announces = all(line.rstrip("*_").endswith((":", "：")) for line in self.text.splitlines() if line)
        is_short = len(self.text) <= CONTEXT_CHARACTERS and not re.search(r"[.!?]\s|。", self.text)
        return announces and is_short and not self.qualifier

    def __str__(self) -> str:
        context = " > ".join(_clipped(part) for part, _ in groupby(self.context))
        is_block = self.text.startswith(("```", "~~~")) or blocks.MARKER.match(self.text)
        text = f"{self.text}\n{self.qualifier}".rstrip()
        gap = "\n" if is_block else " "
        return f"{context}:{gap}{text}" if context else text


@dataclass
class Section:
    """The blocks between two headings or tags."""

    context: tuple[str, ...]
    headings: tuple[str, ...]  # the part of the context that Markdown's own headings give
    blocks: list[Block]


@dataclass
class Group:
    """A run of prose, and the items or examples that come after it."""

    lead: list[Block] = field(default_factory=list)
    body: list[Block] = field(default_factory=list)


@dataclass
class _Scope:
    opener: Block
    leads: list[str]  # its title, and the prose that introduces the scopes inside it


def split(
    passages: Iterable[str], *, plain: bool = False, sift: Callable[[Section], list[Block]] | None = None
) -> Iterator[Piece]:
    """Split a document into pieces that stand alone.

    With `plain`, a line of its own is an item. `sift` chooses the blocks of a section that may be kept.
    """
    sections = _sections(blocks.read(passages, plain=plain), sift or (lambda section: section.blocks))
    for section in chain.from_iterable(map(_chapters, sections)):
        if len(section.blocks) > 1 and not section.blocks[-2].is_prose and _is_dangling(last := section.blocks[-1]):
            yield Piece(last.line, section.context, section.blocks.pop().text)
        groups = grouped(section.blocks)
        if not any(group.body for group in groups) and not _has_lead_in(section.blocks):
            for block in section.blocks:
                yield from _cut(Piece(block.line, section.context, block.text), block)
        elif _is_labelled_prose(section.blocks):
            for label, block in zip(section.blocks[::2], section.blocks[1::2], strict=True):
                yield from _cut(Piece(block.line, (*section.context, _title(label)), block.text), block)
        elif _is_clear(groups):
            yield from _items(section.context, groups)
        else:
            yield from _excerpts(section.context, groups)


def grouped(section: list[Block]) -> list[Group]:
    groups = [Group()]
    for block in section:
        if block.is_prose and groups[-1].body:
            groups.append(Group())
        (groups[-1].lead if block.is_prose else groups[-1].body).append(block)
    return groups


def parts(text: str, size: int = PIECE_CHARACTERS) -> Iterator[str]:
    """Cut at the last line, sentence or word that fits."""
    start = 0
    while len(text) - start > size:
        window = text[start : start + size]
        ends = (window.rfind(mark, size // 2) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, ends), size)
        yield window[:end]
        start += end
    yield text[start:]


def _sections(stream: Iterator[Block], sift: Callable[[Section], list[Block]]) -> Iterator[Section]:
    scopes = [_Scope(Block("open", 0, ""), [""])]
    held: list[Block] = []

    def section() -> Section:
        context = tuple(lead for scope in scopes for lead in scope.leads if lead)
        headings = tuple(scope.opener.text.rstrip(":") for scope in scopes if scope.opener.level and scope.opener.text)
        return Section(context, headings, sift(Section(context, headings, held)))

    for block in stream:
        if block.kind in ("heading", "open", "close"):
            ended, held = section(), []
            introduction = _introduction(ended.blocks, scopes[-1].opener, block)
            if introduction and _only_introduces(introduction[-1]):
                ended.blocks.pop()  # it says nothing without what follows
            yield ended
            _enter(scopes, block, [_title(lead) for lead in introduction])
            continue
        if len(held) >= SECTION_BLOCKS and (not held[-1].is_prose or len(held) >= 2 * SECTION_BLOCKS):
            yield (ended := section())
            reminder = _Reminder()
            for each in ended.blocks:
                reminder.note(each)
            held = reminder.blocks() if _has_lead_in(held) or not held[-1].is_prose else []
        held.append(block)
    yield section()


def _chapters(section: Section) -> Iterator[Section]:
    """Part a section at the titles that have no `#`. What introduces the first of them leads them all."""
    opening, *titled = titles.chapters(section.blocks)
    above = Block("heading", 0, "", len(section.headings))
    introduction = _introduction(opening.blocks, above, Block("open", 0, "")) if titled else []
    if introduction and _only_introduces(introduction[-1]):
        opening.blocks.pop()
    yield replace(section, blocks=opening.blocks)
    for chapter in titled:
        context = (*section.context, *map(_title, (*introduction, *(title.block for title in chapter.titles))))
        yield replace(section, context=context, blocks=chapter.blocks)


def _is_dangling(block: Block) -> bool:
    """Whether a section's last block announces what never comes, as a final "For example:" does."""
    return block.is_prose and Piece(block.line, (), block.text).is_bare_label


def _introduction(section: list[Block], above: Block, opener: Block) -> list[Block]:
    """The prose at a section's end that may introduce the next heading or element."""
    prose = list(takewhile(lambda block: block.is_prose, reversed(section)))[::-1]
    if not prose or opener.kind == "close" or all(_ROLE.fullmatch(block.text) for block in prose):
        return []
    is_inside = opener.kind == "open" or above.kind == "open" or opener.level > above.level
    if not is_inside:
        return prose[-1:] if prose[-1].is_label and prose[-1].text.rstrip("*_").endswith((":", "：")) else []
    labels = [block for block in prose[:-1] if block.is_label][-1:]
    describes = above.level <= 1 and not above.mark and len(prose[-1].text) > TITLE_NOTE_CHARACTERS
    if prose[-1].is_label or labels or not (describes or len(prose) < len(section)):
        return [*(labels or prose[:-1][: above.level > 1]), prose[-1]]
    return []


def _only_introduces(block: Block) -> bool:
    return blocks.is_headline(block.text) or (block.is_label and len(_title(block)) <= CONTEXT_CHARACTERS)


def _enter(scopes: list[_Scope], block: Block, introduction: list[str]) -> None:
    if block.kind == "close":
        opened = [at for at, scope in enumerate(scopes) if scope.opener.mark == block.mark]
        del scopes[opened[-1] if opened else len(scopes) :]
        return
    above = scopes[-1]
    while (
        block.kind == "heading" and scopes[-1].opener.kind == "heading" and scopes[-1].opener.level >= block.level > 0
    ):
        scopes.pop()
    if scopes[-1] is above:
        above.leads[1:] = introduction or above.leads[1:]
        introduction = []
    if len(scopes) < MAX_DEPTH:
        scopes.append(_Scope(block, [" > ".join([*introduction, block.text.rstrip(":")])]))


def _has_lead_in(section: list[Block]) -> bool:
    """Whether one of these paragraphs heads others: it is a label, or a short line above whole sentences."""
    closed = [block.text.rstrip('*_)"').endswith(FULL_STOPS) for block in section]
    is_short = [len(block.text) <= TITLE_NOTE_CHARACTERS for block in section]
    is_set_off = len(section) > 2 and is_short[0] and closed[0] not in closed[1:]
    return is_set_off or any(map(_may_lead, section[:-1]))


def _may_lead(block: Block) -> bool:
    is_title = blocks.is_title(block.text) or blocks.is_headline(block.text)
    return block.is_label or is_title or has_symbol(block.text[:1]) or points_ahead(block.text)


def _is_labelled_prose(section: list[Block]) -> bool:
    """Whether it is pairs of a bold line and one paragraph."""
    labels, texts = section[::2], section[1::2]
    has_labels = len(labels) == len(texts) and all(block.is_label and _is_marked(block) for block in labels)
    return has_labels and all(block.is_prose and not block.is_label for block in texts)


def _is_clear(groups: list[Group]) -> bool:
    """Whether it is one list with a short lead-in and qualifier, or lists under labels that are plainly siblings."""
    first, *rest = groups
    if not first.body or any(sum(len(block.text) for block in group.lead) > CONTEXT_CHARACTERS for group in groups):
        return False
    if not all(block.is_listed for group in groups for block in group.body):
        return not rest and len(first.body) == 1
    if not rest or (len(rest) == 1 and not rest[0].body):
        return True
    is_one_each = all(len(group.lead) == 1 and group.body for group in rest)
    has_one_label = sum(map(_is_marked, first.lead)) == 1
    return is_one_each and has_one_label and all(_are_siblings(first.lead[-1], group.lead[0]) for group in rest)


def _is_marked(block: Block) -> bool:
    """Whether it is a line that is set off like a heading, in bold or by an emoji."""
    return any(_style(block))


def _are_siblings(one: Block, other: Block) -> bool:
    return _is_marked(one) and _style(one) == _style(other)


def _style(block: Block) -> tuple[bool, bool]:
    """Whether a label is bold, and whether an emoji opens it. A list's item or a whole sentence is no such label."""
    if block.mark or "\n" in block.text or block.text.rstrip("*_").endswith((".", "。")):
        return False, False
    return bool(BOLD_LINE.fullmatch(block.text)), has_symbol(block.text[:1])


def _items(context: tuple[str, ...], groups: list[Group]) -> Iterator[Piece]:
    qualifier = "" if groups[-1].body else "\n".join(block.text for block in groups[-1].lead)
    for group in groups:
        leads = map(_title, (*groups[0].lead[:-1], *group.lead[-1:]))
        placed = (*context, *leads)
        for block in group.body:
            yield from _cut(Piece(block.line, placed, block.text, qualifier), block)


class _Reminder:
    """The earlier prose of a section that may still govern the block at hand."""

    def __init__(self) -> None:
        self._roles: dict[str, Block] = {}
        self._last: Block | None = None
        self._label_is_unused = False

    def note(self, block: Block) -> None:
        roles, last, self._last = self._roles, self._last, block
        self._label_is_unused &= not block.is_listed
        if not block.is_prose:
            return
        roles["nearest"] = block
        if last is None or not last.is_prose:
            roles["opens its run" if last else "opens the section"] = block
        if block.is_label:
            if self._label_is_unused and last and last.is_prose:
                roles["outer label"] = roles["label"]
            roles["label"], self._label_is_unused = block, True
        if _is_marked(block):
            roles["marked label"] = block

    def blocks(self) -> list[Block]:
        return sorted(set(self._roles.values()), key=lambda block: block.line)


def _excerpts(context: tuple[str, ...], groups: list[Group]) -> Iterator[Piece]:
    """The section as it stands. If it is too long, each part repeats its lead-ins, with a mark for what is left out."""
    reminder = _Reminder()
    last = (groups[-1].body or groups[-1].lead)[-1]
    for run, qualifier in _runs(groups):
        earlier = [f"{_clipped(str(block))}\n{ELISION}" for block in reminder.blocks()]
        if earlier and _are_siblings(run[0], reminder.blocks()[-1]) and not (run[1:] and run[1].is_prose):
            earlier.pop()  # its sibling's label
        after = f"{ELISION}\n{_clipped(str(qualifier))}" if qualifier else ""
        if len(run) == 1 and len(run[0].text) > PIECE_CHARACTERS:
            placed = (*context, *map(_title, reminder.blocks()))
            yield from _cut(Piece(run[0].line, placed, run[0].text, after), run[0])
        elif len(run) > 1 or not (run[0].is_label and len(run[0].text) <= CONTEXT_CHARACTERS and run[0] != last):
            yield Piece(run[0].line, context, "\n".join([*earlier, _joined(run)]), after)
        for block in run:
            reminder.note(block)


def _runs(groups: list[Group]) -> Iterator[tuple[list[Block], Block | None]]:
    """Yield runs of blocks that fit a piece, parted between groups if possible, each with a qualifier that it lost."""
    run: list[Block] = []
    size = 0
    qualifier = None
    for group, following in zip(groups, [*groups[1:], Group()], strict=True):
        members = [*group.lead, *group.body]
        for at, block in enumerate(members):
            needed = len(block.text) if at else sum(len(member.text) for member in members)
            if run and size + needed > PIECE_CHARACTERS:
                yield run, qualifier if run[-1].is_listed else None
                run, size = [], 0
            run.append(block)
            size += len(block.text)
            qualifier = next((lead for lead in following.lead[:1] if not (lead.is_label and following.body)), None)
    if run:
        yield run, None


def _joined(run: list[Block]) -> str:
    lists = groupby(run, lambda block: block.is_listed)
    return "\n\n".join(("\n" if is_list else "\n\n").join(map(str, members)) for is_list, members in lists)


def _cut(piece: Piece, block: Block) -> Iterator[Piece]:
    """Cut a block into parts that fit.

    Each repeats the block's opening, its last label and the lines that it is nested in.
    """
    opening = label = ""
    nesting: list[tuple[int, str]] = []
    for part in parts(piece.text, PIECE_CHARACTERS if block.is_prose else UNCUT_CHARACTERS):
        depth = len(part) - len(part.lstrip(" \t"))
        leads = (opening, *(line for indent, line in nesting if indent < depth), label)
        context = (*piece.context, *dict.fromkeys(lead.strip().rstrip(":") for lead in leads if lead))
        yield replace(piece, context=context, text=part.strip())
        is_after_gap = False
        for line in part.split("\n"):
            if line.strip():
                indent = len(line) - len(line.lstrip())
                nesting = [*(outer for outer in nesting[:MAX_DEPTH] if outer[0] < indent), (indent, line)]
            for sentence in filter(str.strip, _SENTENCE_END.split(line)):
                opening = opening or ("" if sentence.startswith(("```", "~~~")) else sentence)
                if is_label(sentence.strip()) or (is_after_gap and not block.is_prose):
                    label = sentence
                elif block.is_prose and (inline := re.match(r"[^:：]*(?=: |：)", sentence)):
                    label = inline[0]
            is_after_gap = not line.strip()


def _title(block: Block) -> str:
    text = " ".join(block.text.split())
    if _is_marked(block) and text.count("**") == 2:
        text = text.replace("**", "")
    return text.rstrip(":：")


def _clipped(text: str) -> str:
    """Keep both ends, since a lead-in's deciding words may be its last."""
    half = CONTEXT_CHARACTERS // 2
    return text if len(text) <= CONTEXT_CHARACTERS else f"{text[:half]}{ELISION}{text[-half:]}"
