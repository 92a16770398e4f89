"""Reading "replace X with Y" and its many phrasings, where X names something."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from hippo_node.learning.git.names import NUMBER, Naming, naming
from hippo_node.project.commit_message import AREA, Message

MAX_SENTENCE = 240
MAX_NAME_WORDS = 3

MIGRATE = r"(?:migrat(?:e[sd]?|ing|ion)|switch(?:e[sd]|ing)?|port(?:s|ed|ing)?|transition\w*)(?: back| over| away)?"
MOVE = r"mov(?:e[sd]?|ing)(?: back| away)?"
CHANGE = r"(?:chang(?:e[sd]?|ing)|convert(?:s|ed|ing)?|up(?:grad|dat)\w+|rewr[io]te)"
REPLACE = r"(?:replac(?:e[sd]?|ing)|swap(?:s|ped|ping)?(?: out)?|substitut\w+)"
DROP = r"(?:drop(?:s|ped|ping)?|remov(?:e[sd]?|ing)|deprecat\w+|ditch\w*|retir\w+|delet\w+|get rid of|stop using)"
USE = r"(?:us(?:e[sd]?|ing)|prefer|adopt|(?:switch|mov|migrat)\w* to)"
RENAME = r"renam(?:e[sd]?|ing)"
ARROW = r"(?:-+>|=>|→)"
PURPOSE = r"(?:use|avoid|match|be|make|fix|prevent|reflect|follow|allow|support|reduce|improve|better)\b"
TO = rf"(?:over |back )?(?:to(?! {PURPOSE})|{ARROW})"

# How surely the old and the new side must be names. The looser a phrasing, the more it asks.
Demand = Callable[[Naming, Naming], bool]


def _either(old: Naming, new: Naming) -> bool:
    return old >= Naming.POSSIBLE or new >= Naming.CODE


def _both(old: Naming, new: Naming) -> bool:
    return min(old, new) >= Naming.POSSIBLE


def _both_or_old_tool(old: Naming, new: Naming) -> bool:
    return _both(old, new) or old == Naming.TOOL


def _both_surely(old: Naming, new: Naming) -> bool:
    return min(old, new) >= Naming.CODE


def _one_surely(old: Naming, new: Naming) -> bool:
    return max(old, new) >= Naming.CODE


def _tools(old: Naming, new: Naming) -> bool:
    return old == Naming.TOOL and new >= Naming.POSSIBLE


# OLD and NEW stand for a phrase, and WORD and PATH narrow that to one word or one path. The first to fit wins.
TEMPLATES: tuple[tuple[str, Demand], ...] = (
    (rf"(?:{MIGRATE}|{RENAME})(?: .+)? from OLD {TO} NEW", _either),
    (rf"(?:{MIGRATE}|{RENAME})(?: .+)? to NEW,? (?:away )?from OLD", _both),
    (rf"(?:{MOVE}|{CHANGE}) (?:from|off(?: of)?) OLD {TO} NEW", _either),
    (rf"(?:{MOVE}|{CHANGE}) .+ from OLD {TO} NEW", _tools),
    (rf"(?:{MOVE}|{CHANGE})(?: .+)? to NEW,? (?:away )?from OLD", _tools),
    (rf"{RENAME} OLD (?:{TO}|as|into) NEW", _either),
    (rf"(?:{DROP} |^)OLD,? in favou?r of NEW", _either),
    (rf"{DROP} OLD(?:[,;]| and|, and| -) {USE} NEW", _both_or_old_tool),
    (rf"{DROP} OLD for NEW", _tools),
    (rf"{REPLACE} OLD (?:with|by|for|{ARROW}) NEW", _both_or_old_tool),
    (r"^OLD (?:is |are |was |were |has been )?(?:now )?(?:renamed to|replaced (?:by|with)) NEW", _both),
    (r"^OLD (?:is now(?: called)?|becomes) NEW", _both_surely),
    (r"^NEW (?:replaces|supersedes) OLD", _both),
    (rf"{USE} NEW,? (?:instead of|rather than|in place of|over|to replace) OLD", _both_or_old_tool),
    (rf"{MOVE} (?=PATH )OLD {TO} NEW", _both),
    (rf"(?:{MIGRATE}|{CHANGE}) (?!.* from )OLD {TO} NEW", _both_surely),
    (rf"^(?:{MIGRATE} |{MOVE} |{CHANGE} |from )?(?=WORD ?{ARROW})OLD ?{ARROW} ?NEW", _one_surely),
    (rf"(?=WORD {ARROW} )OLD {ARROW} NEW", _both_surely),
)
PARTS = {"OLD": "(?P<old>.+?)", "NEW": "(?P<new>.+?)", "WORD": r"\S+", "PATH": r"\S*(?:/\S*|\.[a-z]{1,4}`?)"}
PHRASINGS = tuple(
    (re.compile(rf"(?<![\w-]){re.sub('|'.join(PARTS), lambda part: PARTS[part[0]], template)}$", re.IGNORECASE), demand)
    for template, demand in TEMPLATES
)

UNDONE = re.compile(r"""^revert\w*:? ["']?(?:\w+(?:\([^)]*\))?!?: )?(.*?)["' ]*$""", re.IGNORECASE)
# Plans, features and fixes to prose use the same phrasings, and retire nothing.
NO_CHANGE = re.compile(
    r"(?:\b(?:not|never|avoid|allow|support|ability|option to|how to|guide|prepar\w+|plan|when|should|will|could)|n't)"
    r"\b.{0,30}\b(?:replac|renam|migrat|switch|mov|us(?:e|ing)|convert|chang|swap)"
    r"|\b(?:typos?|spelling|grammar|wording|term|comment|column|label|heading|title|colou?r|font|icon)\b",
    re.IGNORECASE,
)
TOKEN = re.compile(r"`[^`]+`|(?<!\w)'[^']+'(?!\w)|[^\s,;()`]+(?:\([^()]*\))?|[,;()]")
ENDS_A_NAME = re.compile(
    r"[;():–—-]|in|on|at|for|to|from|as|by|with|when|where|which|that|if|so|since|because|due|but|instead|everywhere"
    r"|throughout|across|again|now|during|via|under|inside|within|internally",
    re.IGNORECASE,
)
SEPARATORS = (",", "and", "or", "&", "+")
FILLER = re.compile(
    r"the|an?|our|its|their|own|faster|simpler|safer|newer|modern|native|builtin|built-in|all|some|just|old|new|legacy|deprecated|obsolete|unmaintained|internal|remaining|last|of"
    r"|renaming|using|us(?:es?|ages?)|references?|calls?|types?|files?|helpers?|implementations?|custom",
    re.IGNORECASE,
)
KIND_OF_THING = re.compile(
    r"(?:dependenc|librar|director)(?:y|ies)|class(?:es)?|(?:package|crate|gem|module|plugin|function|func|method|macro"
    r"|struct|trait|enum|option|flag|setting|param|parameter|argument|variable|var|env|folder|dir|command|hook|dep"
    r"|api|constant)s?",
    re.IGNORECASE,
)
VERSION = re.compile(r"[ @v-]*\d[\d.x]*$")
TOO_GENERAL = re.compile(
    r"(?:doc|readme|changelog|ci|api|url|id|html|json|http|nil|null|none|true|false)s?", re.IGNORECASE
)


def replacements_in(message: Message) -> list[tuple[str, str]]:
    """Return the old and new names. The body counts only where it spells out a change that the subject names."""
    subject, is_undone = message.subject, False
    while undone := UNDONE.match(subject):
        subject, is_undone = undone[1], not is_undone
    found = _stated(subject)
    if is_undone or (message.kind == "revert" and subject == message.subject):  # the second is "revert: ..."
        return [(new, old) for old, new in found if naming(new) >= Naming.CODE]
    named = {_bare(token).lower() for token in TOKEN.findall(AREA.sub("", subject))}
    return found or [
        (old, new)
        for sentence in message.body
        for old, new in _stated(sentence)
        if " " not in old and _both_surely(naming(old), naming(new)) and named & {old.lower(), new.lower()}
    ]


def _stated(sentence: str) -> list[tuple[str, str]]:
    text = AREA.sub("", sentence[:MAX_SENTENCE]).rstrip(".")
    if NO_CHANGE.search(text):
        return []
    for pattern, demand in PHRASINGS:
        if (match := pattern.search(text)) and (pairs := list(_pairs(match["old"], match["new"], demand))):
            return pairs
    return []


def _pairs(old_phrase: str, new_phrase: str, demand: Demand) -> Iterator[tuple[str, str]]:
    new, new_naming = next(_names(new_phrase), ("", Naming.PLAIN))
    for position, (old, old_naming) in enumerate(_names(old_phrase)):
        if position and old_naming < Naming.CODE:
            return  # the list has ended, and the sentence goes on
        is_description = old_naming == Naming.PLAIN and (
            " " in old or FILLER.fullmatch(old) or KIND_OF_THING.fullmatch(old)
        )
        if old and new and demand(old_naming, new_naming) and not is_description and not _is_same_thing(old, new):
            yield old, new


def _names(phrase: str) -> Iterator[tuple[str, Naming]]:
    """The things that a phrase lists before it goes on to say where or why."""
    tokens = TOKEN.findall(phrase.replace("calls to ", "").replace("references to ", ""))
    words: list[str] = []
    for token in [*takewhile(lambda token: not ENDS_A_NAME.fullmatch(token), tokens), ","]:
        if token.lower() not in SEPARATORS:
            words.append(token)
        elif words:
            yield _name(words)
            words = []


def _name(tokens: list[str]) -> tuple[str, Naming]:
    words = [token for token in tokens if not FILLER.fullmatch(token)]
    kinds = []
    while words and KIND_OF_THING.fullmatch(words[-1]):
        kinds.append(words.pop())
    name = " ".join(map(_bare, words or tokens[-1:]))
    namings = [naming(word) for word in words]
    if not words or len(words) > MAX_NAME_WORDS or TOO_GENERAL.fullmatch(name):
        return name, Naming.PLAIN
    if kinds and kinds[0].endswith("s") and not kinds[0].endswith("ss"):
        return name, Naming.POSSIBLE  # "the django commands" are not django itself
    if all(namings):  # "webpack", "GitHub Actions"
        return name, max(namings)
    # "the log crate" and "Clearance mailer" name a thing. In "hardcoded github links" the name only describes one.
    is_labelled = bool(kinds) or (len(words) == 2 and words[0].istitle())
    return name, Naming.POSSIBLE if is_labelled else Naming.PLAIN


def _bare(word: str) -> str:
    return word.strip("`'\"").removesuffix("'s").partition("(")[0].partition("=")[0].rstrip(".:")


def _is_same_thing(old: str, new: str) -> bool:
    """Whether the new name is only another version of it, or a word spelled better."""
    if VERSION.sub("", old).lower() == VERSION.sub("", new).lower() or NUMBER.fullmatch(new):
        return True
    is_respelled = old.isalpha() and old.islower() and naming(new) == Naming.PLAIN
    return is_respelled and SequenceMatcher(None, old, new).ratio() > 0.8
