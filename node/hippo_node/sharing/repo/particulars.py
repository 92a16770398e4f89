"""What a person must see before a lesson is written to the repository, which may be public. Pure.

Unlike the mesh's gate, it lets the project's own names through: they are what these lessons are about.
"""

import re
from collections.abc import Iterator, Sequence

from hippo_engine.words.spelling import fold, key
from hippo_engine.words.vocabulary import english, is_english, is_tool
from hippo_node.model import Memory
from hippo_node.project.names import Kind
from hippo_node.project.profile import Profile
from hippo_node.sharing.gate import mentions, own_affairs, shapes, unknown_words
from hippo_node.sharing.gate.verdict import Hit, Sort

TASTE = Sort("one person's taste", None)
PHONE = Sort("a telephone number", None)
_NAME_LIKE = (unknown_words.NAME, unknown_words.UNKNOWN, unknown_words.UNREADABLE)
_PRIVATE = {
    *(shapes.HOME, shapes.EMAIL, shapes.ADDRESS, shapes.INTERNAL_HOST, shapes.ACCOUNT),
    *(mentions.SORTS[Kind.PERSON], own_affairs.MONEY, unknown_words.HOST),
}
_LANGUAGES = (
    "English|French|German|Spanish|Portuguese|Italian|Dutch|Swedish|Polish|Russian|Ukrainian|Turkish|Greek|Latin|Arabic"
    "|Hebrew|Hindi|Chinese|Japanese|Korean"
)
# Words that English gives a capital, though they name nobody.
_CAPITALISED = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|July|September|October|November|December"
    rf"|British|American|Canadian|Australian|European|{_LANGUAGES}"
)
_BRIEF = "(?:short|brief|terse|concise)"
_SUM = r"\d[\d,.]++k?"
_PHRASES = {
    TASTE: r"\b(?:I|the user|this user|^user) (?:\w+ )?(?:likes?|prefers?|dislikes?|hates?|loves?|wants?|would rather"
    r"|finds?(?! out| that)|speaks)\b|\bmy (?:own )?(?:preference|taste|laptop|machine|editor)\b"
    r"|\b(?:call|address|answer|reply to|talk to) me\b|\b(?:when|in your) (?:replying|answering|replies|answers)\b"
    rf"|\b(?:answer|reply|respond|speak|talk|chat|explain|communicate)(?: \w+){{0,3}} in (?:\w+ )?(?:{_LANGUAGES})\b"
    rf"|\b(?:answers|replies|explanations)(?: \w+){{0,2}} {_BRIEF}\b|\b(?:be {_BRIEF}|{_BRIEF} (?:answers|replies))\b",
    own_affairs.MONEY: rf"\b(?:costs?|pays?|paid|(?:price|fee|salary|revenue)s?(?: is| are| of)?) (?:us |about )?{_SUM}"
    rf"(?= (?:an?|per|each|in|for)\b|(?! ?[\w%]))|\b{_SUM} (?:an?|per) (?:seat|licen[cs]e)\b",
    PHONE: r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}\b|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b",
    # A host without a dot is on someone's own network, even if it is named for a public tool.
    shapes.INTERNAL_HOST: r"\bhttps?://(?!(?:localhost|host|hostname|example)\b)[a-z][\w-]*+(?!\.\w|@)"
    r"|\b(?:ssh|scp|sftp|mosh|rsync) [^\n@`]{0,80}\w@(?!(?:localhost|host|hostname|server)\b)[a-z][\w-]*+(?!\.\w)",
    unknown_words.NAME: r"(?<![皆客])(?<=[一-鿿ァ-ー])(?:さん|先生|女士)",
}
_PATTERNS = {sort: re.compile(phrases, re.IGNORECASE) for sort, phrases in _PHRASES.items()}
_ADDRESSED = re.compile(
    r"(?i)\b(?:ask|ping|contact|notify|cc|dm|(?:check|confirm) with|(?:talk|speak) to|(?:approval|sign-off) from"
    r"|frage?|herrn?|frau) ([a-z]{3,}+)(?![\w/(-]|\.\w)"
)
_GERMAN = re.compile(r"(?i)\b(?:der|die|das|den|dem|und|nicht|nie|immer|mit|vor|ist|wird|werden|muss|ein\w{0,2})\b")
_MID_SENTENCE = re.compile(r"(?<=[\w,;] )[^\W\d_]{3,}+")


def particulars(memory: Memory, profiles: Sequence[Profile]) -> list[str]:
    """Name what a person must see before it is written there: someone's name, an amount, a host or a taste."""
    typed = "\n".join([memory.content, *memory.before, *memory.unless, *memory.after])
    text, places = fold(typed).text, fold("\n".join(_places(memory, profiles))).text
    found = [(text[hit.start : hit.end], hit.sort) for hit in _private(text, profiles)]
    found += ((places[hit.start : hit.end], hit.sort) for hit in shapes.private_shapes(places) if hit.sort in _PRIVATE)
    found += ((word, unknown_words.NAME) for word in _names_in_other_scripts(typed))
    return list(dict.fromkeys(f'"{words}" is {sort.description}' for words, sort in found))


def _places(memory: Memory, profiles: Sequence[Profile]) -> Iterator[str]:
    """Yield its paths and citations. One that starts outside the project is spelled from the root of the disk."""
    own = {path.partition("/")[0] for profile in profiles[:1] for path in profile.paths}
    for place in (each.lstrip("!/") for each in (*memory.paths, *memory.cites)):
        yield place if place.partition("/")[0] in own else f"/{place}"


def _private(text: str, profiles: Sequence[Profile]) -> Iterator[Hit]:
    known = list(mentions.private_mentions(text, profiles))
    for hit in (*known, *shapes.private_shapes(text), *own_affairs.own_affairs(text)):
        if hit.sort in _PRIVATE or text[hit.start] == "@":
            yield hit
    addressed = {found.start(1) for found in _ADDRESSED.finditer(text)}
    is_german = len(set(_GERMAN.findall(text))) > 1  # where every noun has a capital
    for hit in unknown_words.unknown_words(text, profiles):
        if any(own.start < hit.end and hit.start < own.end for own in known):
            continue  # it is in the code
        if hit.sort in _PRIVATE:
            yield hit
        elif hit.sort in _NAME_LIKE and (hit.start in addressed or _is_written_as_name(hit, text, is_german)):
            yield hit._replace(sort=unknown_words.NAME)
    for sort, pattern in _PATTERNS.items():
        yield from (Hit(*found.span(), sort) for found in pattern.finditer(text))


def _is_written_as_name(hit: Hit, text: str, is_german: bool) -> bool:
    """Whether a capital is more than the start of a sentence, or the word is known as a name."""
    word, before = text[hit.start : hit.end], text[max(0, hit.start - unknown_words.CONTEXT) : hit.start]
    if not (word.istitle() and word.replace("-", "").isalpha()) or _CAPITALISED.fullmatch(word) or is_tool(key(word)):
        return False
    if "-" in word:  # Jean-Luc, and not Release-Note
        return word.partition("-")[0].lower() in english().names
    if is_german:
        return bool(re.search(r"\w [A-Z][a-z]+ $", before))
    if word.lower() in english().names or re.search(r"[\w,;] $", before):
        return True
    following = re.match(r" ([a-z]+)", text[hit.end : hit.end + unknown_words.CONTEXT])
    return hit.sort is unknown_words.NAME and (not following or is_english(following[1]))


def _names_in_other_scripts(typed: str) -> Iterator[str]:
    """Find capitals within a Cyrillic or Greek sentence, which folding takes away, and Korean's form of address."""
    yield from (word for word in _MID_SENTENCE.findall(typed) if word.istitle() and not fold(word[0]).text.isascii())
    yield from re.findall(r"\b[가-힣]{3}님", typed)
