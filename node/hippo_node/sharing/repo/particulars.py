"""What a person must see before a lesson is written to the repository, which may be public. Pure.

Unlike the mesh's gate, it lets the project's own names through: they are what these lessons are about.
"""

import re
from collections.abc import Iterator, Sequence

from hippo_engine.words.spelling import fold, key
from hippo_engine.words.vocabulary import english, is_tool
from hippo_node.model import Memory
from hippo_node.project.names import Kind
from hippo_node.project.profile import Profile
from hippo_node.sharing.gate import mentions, own_affairs, shapes, unknown_words
from hippo_node.sharing.gate.verdict import Hit, Sort

TASTE = Sort("one person's taste", None)
_PRIVATE = {
    *(shapes.HOME, shapes.EMAIL, shapes.ADDRESS, shapes.INTERNAL_HOST, shapes.ACCOUNT),
    *(mentions.SORTS[Kind.PERSON], own_affairs.MONEY, unknown_words.HOST),
}
# Words that English gives a capital, though they name nobody.
_CAPITALISED = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|July|September|October|November|December"
    r"|English|British|American|Canadian|Australian|European|French|German|Spanish|Portuguese|Italian|Dutch|Swedish"
    r"|Polish|Russian|Ukrainian|Turkish|Greek|Latin|Arabic|Hebrew|Hindi|Chinese|Japanese|Korean"
)
_TASTE = re.compile(
    r"(?i)\b(?:I|the user|this user|^user) (?:\w+ )?(?:likes?|prefers?|dislikes?|hates?|loves?|wants?|would rather)\b"
    r"|\bmy (?:own )?(?:preference|taste|laptop|machine|editor)\b|\b(?:call|address|answer|reply to|talk to) me\b"
)


def particulars(memory: Memory, profiles: Sequence[Profile]) -> list[str]:
    """Name what a person must see before it is written there: someone's name, an amount, a host or a taste."""
    text = fold("\n".join([memory.content, *memory.before, *memory.unless, *memory.after])).text
    found = (f'"{text[hit.start : hit.end]}" is {hit.sort.description}' for hit in _private(text, profiles))
    return list(dict.fromkeys(found))


def _private(text: str, profiles: Sequence[Profile]) -> Iterator[Hit]:
    known = list(mentions.private_mentions(text, profiles))
    for hit in (*known, *shapes.private_shapes(text), *own_affairs.own_affairs(text)):
        if hit.sort in _PRIVATE or text[hit.start] == "@":
            yield hit
    for hit in unknown_words.unknown_words(text, profiles):
        word = text[hit.start : hit.end]
        is_in_the_code = any(own.start < hit.end and hit.start < own.end for own in known)
        if hit.sort in _PRIVATE and not is_in_the_code:
            yield hit
        elif word.istitle() and word.isalpha() and not is_in_the_code and _may_be_a_name(word, hit, text):
            yield hit._replace(sort=unknown_words.NAME)
    yield from (Hit(*found.span(), TASTE) for found in _TASTE.finditer(text))


def _may_be_a_name(word: str, hit: Hit, text: str) -> bool:
    """Whether a capital is more than the start of a sentence, or the word is known as a name."""
    if _CAPITALISED.fullmatch(word):
        return False
    if is_tool(key(word)) or hit.sort not in (unknown_words.NAME, unknown_words.UNKNOWN, unknown_words.UNREADABLE):
        return False
    is_first = not re.search(r"[\w,;] $", text[max(0, hit.start - 2) : hit.start])
    return hit.sort is unknown_words.NAME or word.lower() in english().names or not is_first
