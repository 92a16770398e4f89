"""Finds the headings that were written without `#`, as in most .cursorrules files. Pure.

A plain line may also govern the titles after it ("Things to Avoid") or lean on the one before it ("Also"). Only words
show that, and the ones known here are English. Such a line is no title, and so stays with the text around it.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Literal

from hippo_node.importers.blocks import HEADLINE_WORDS, Block, is_headline
from hippo_node.learning.prompts.prose import FULL_STOPS, points_ahead

Form = Literal["numbered", "bare", "colon"]

_FORBIDS = re.compile(
    r"\b(?:never|no|not|don['’]?t['’]?s?|avoid\w*|bad|wrong|incorrect|forbidden|prohibited|banned|disallowed|deprecated"
    r"|discouraged|anti-?patterns?|mistakes|pitfalls|smells)\b",
    re.IGNORECASE,
)
_LEANS = re.compile(
    r"(?:also|and|or|but|more|further\w*|additionally|likewise|instead|otherwise|except\w*|unless|then|continued"
    r"|(?:for )?examples?|such as|why|because)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Title:
    block: Block
    form: Form
    is_outer: bool  # another title follows it at once


@dataclass
class Chapter:
    titles: tuple[Title, ...] = ()  # outermost first
    blocks: list[Block] = field(default_factory=list)


def chapters(section: list[Block]) -> list[Chapter]:
    """Part a section at its titles. The first chapter is what comes before any."""
    titles = _titles(section)
    found, above = [Chapter()], list[Title]()
    governing: Form | Literal["all"] | None = (
        None  # the titles that an earlier line may hold for, and that part nothing
    )
    for block, following in zip_longest(section, section[1:]):
        title, forms = titles.get(block), [each.form for each in above]
        if block.kind == "item" and _is_numbered(block) and forms[-1:] == ["numbered"] and not governing:
            above.pop()  # that was one step of a list, which goes on
            found.append(Chapter(tuple(above)))
        is_governed = governing and title and (title.form == governing or title.form not in forms)
        if not title or (is_governed and not title.form == governing == "numbered"):
            found[-1].blocks.append(block)
            if not above and block.is_prose and following and following.is_listed:
                governing = "all"
            continue
        before = found[-1].blocks
        lead = [before.pop()] if len(found) > 1 and before and _may_introduce(before[-1]) else []
        above, governing = _outer(above, title), None
        if lead or _FORBIDS.search(block.text):
            governing = title.form
            found.append(Chapter(tuple(above), [*lead, block]))
        else:
            above.append(title)
            found.append(Chapter(tuple(above)))
    return found


def _may_introduce(block: Block) -> bool:
    return block.is_prose and (block.is_label or points_ahead(block.text) or bool(_form(block)))


def _outer(above: list[Title], title: Title) -> list[Title]:
    """The titles that a new one stands under. It takes the place of the one that looks most like it."""
    alike = [at for at, each in enumerate(above) if each.form == title.form]
    same = [at for at in alike if above[at].is_outer == title.is_outer]
    if above and above[-1].is_outer:
        return above
    if alike:
        return above[: (same or alike)[-1]]
    return above[:-1] if title.form == "bare" else above


def _titles(section: list[Block]) -> dict[Block, Title]:
    """Find the lines that have a title's form and something under them."""
    # One word and a colon may be a word that is not known here. A topic of several words shows the writer's habit.
    has_colons = any(_form(block) == "colon" and " " in block.text for block in section)
    found: dict[Block, Title] = {}
    for block, following in reversed(list(pairwise(section))):
        form, inner = _form(block), found.get(following)
        if not form or (form == "colon" and not has_colons) or (_is_numbered(block) and _is_numbered(following)):
            continue
        is_topic = form != "bare" or is_headline(block.text)
        if inner:
            is_title = is_topic and not inner.is_outer
        else:
            is_title = not following.is_prose or (is_topic and not is_headline(following.text))
        if is_title:
            found[block] = Title(block, form, is_outer=bool(inner))
    return found if any(block.is_listed for block in section) else {}


def _is_numbered(block: Block) -> bool:
    return block.mark[:1].isdigit()


def _form(block: Block) -> Form | None:
    text = block.text.removesuffix(":")
    is_short = len(text.split()) <= HEADLINE_WORDS and "\n" not in text and not text.endswith(FULL_STOPS)
    if block.kind != "paragraph" or not is_short or _LEANS.match(text) or points_ahead(text):
        return None
    if block.mark:
        return "numbered" if _is_numbered(block) else None
    if block.is_label:
        return "colon" if is_headline(text) else None
    return "bare" if text[:1].isupper() else None
