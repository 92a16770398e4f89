"""How sure we are that a lesson is about this very error. Pure.

A lesson with a signature is compared by that. One in prose is weighed by how much of the error it quotes or mentions.
Words are weighed by a fixed vocabulary and not by the store, so a store of one lesson has the same bar as a large one.
"""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from hippo_engine.search.analysis import STOP_WORDS, name_terms
from hippo_node.failures.normalising import PLACEHOLDER, normalise
from hippo_node.failures.symptom import MAX_LINES, TELLING_WORDS, Symptom
from hippo_node.profile import lesson_stack
from hippo_node.profile.vocabulary import is_ordinary

BAR = 0.4
SAME_SIGNATURE = 1.0
SAME_BUT_FOR_NAMES = 0.97
MOST_FOR_PROSE = 0.95
PROSE_CHARACTERS = 4000
WINDOW_TERMS = 50
QUOTE_TERMS = 6
LEAST_FIX_TERMS = 3

# Log-odds. `python -m bench.failures TEXTS --fit` prints them.
WEIGHTS = {
    "bias": -11.59,
    "quoted": 0.9,
    "mentioned": 2.58,
    "share": 3.89,
    "meaning": 6.11,
    "same tool": 0.56,
    "same code": 3.61,
    "other code": -1.37,
    "has the name": 1.52,
    "advises": 1.6,
    "narrates": -3.0,
    "other error": -3.0,
    "lacks the name": -2.19,
}

_FILLER = frozenset(
    name_terms("error errors fatal failed failure exception errno code line file stop please use try using found")
)
_TOKEN = re.compile(r"(?<!\w)'[^' ]{1,120}'(?!\w)|<\w+>|\w+(?:[-./]\w+)*")
_ASIDE = re.compile(r" \([^)]* .*|; .*")
_FILLED_IN = re.compile(r"(?<!\w)'[^' ]+'(?!\w)")
_BROAD_CODES = {"ERROR", "ENOENT", *(f"{kind}Error" for kind in ("Type", "Value", "Runtime", "Syntax", "Import"))}
_CODE = re.compile(r"[A-Z]{1,4}\d{3,5}|E[A-Z]{4,}|ERR_\w+|[\w.]*[a-z](?:Error|Exception)")
_QUOTED_ERROR = re.compile(r"(?:(?i:error|fatal)|Exception)(?:\[\w+\])?: ([^\n:;]{1,200})")
# To quote an error is not yet to say what to do about it.
_ADVICE = re.compile(
    r"""(?ix) (?:[.:;,>]|\b(?:so|just|or|and|always|never|to|you))\s+ (?:re-?)?
      (?: use|run|set|add|install|pass|put|call|try|check|create|delete|remove|update|upgrade|downgrade|pin|switch|start
      |stop|build|enable|disable|turn|export|raise|increase|move|convert|make|give|write|open|change|clear|wrap
      |commit|pull|fetch|download|link|import|grant|allow|name|place|point|copy|keep|avoid|prefer|do\ not|don't|edit
      |define|declare|include|specify|configure|compile|generate|look|sudo|git|npm|pip|apt|brew|\w+\ (?:it|them) )\b
    | \s--[a-z] | \b[A-Z_]{4,}=
    | \b(?: means|needs?|wants?|must|should|unless|until|fixed\ by|the\ fix|workaround|solution|caused\ by )\b"""
)
# The account of a change to the tool that prints the error, or a pasted terminal.
_NARRATION = re.compile(
    r"(?i)\A.{,100}\n\n|(?:^|\s)\$ \w|\bthis (?:patch|commit|change|test)\b|\berror message|-by:|#\d+\b"
    r"|\bwould (?:fail|die|error)"
)
_NAME = r"'?(?:<path>/)?(?P<name>[\w@.][\w@./+-]*)"
# Here the missing name is the project's own, and the cause is the same whatever it is.
_OWN_NAME = re.compile(r"partially initialized|(?:vtable|typeinfo) for")
# In these errors the name is the point: another missing module needs another fix.
_SOUGHT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:no module named|cannot import name|has no attribute|undefined reference to|can(?:not|'t) (?:find|locate)"
        r"(?: module| package| crate for)?|no such file or directory(?:, \w+)?:|missing script:|not found:|KeyError:"
        r"|distribution found for|satisfies the requirement|no rule to make target|unresolved import|no such \w+:"
        rf"|unrecognized (?:[\w-]+ )?(?:option|arguments):?|unknown (?:option|command):?) -*{_NAME}",
        rf"(?<![\w@./+-]){_NAME}'?(?:: no such file|:? (?:command )?not found|: cannot open shared| is not defined)",
        rf"(?:function|type|extension) {_NAME}(?:\(.*\))?'? (?:does not exist|is not available)",
    )
]


@dataclass(frozen=True)
class Term:
    stem: str
    weight: float


class Matcher:
    def __init__(self, symptom: Symptom, program: str) -> None:
        self._lines = symptom.lines
        self._terms = [_terms(part) for line in symptom.lines for part in _readings(line)]
        self._stems = {term.stem for line in self._terms for term in line}
        self._codes = _codes(" ".join(symptom.lines))
        self._program = set(name_terms(program))
        self._stack = set(lesson_stack(" ".join((program, *symptom.lines)), (), None))
        self._sought = next(filter(None, map(_sought, symptom.lines)), set())

    def certainty(self, content: str, signature: str, cosine: float | None) -> float:
        """From 0 to 1. A lesson is worth offering from `BAR` on."""
        if signature:
            lines = [normalise(line) for line in signature.splitlines()[:MAX_LINES] if line.strip()]
            if certainty := self._by_signature(lines, content):
                return certainty
            if signature.splitlines()[0] in content:  # its prose would only repeat the near miss
                return 0.0
        if not (signs := self.signs(content, cosine)):
            return 0.0
        return MOST_FOR_PROSE / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in signs.items())))

    def signs(self, content: str, cosine: float | None) -> dict[str, float] | None:
        """What speaks for and against a lesson in prose. None if it is about the same error with another name."""
        content = content[:PROSE_CHARACTERS]
        stems = [term.stem for term in _terms(content)]
        lacks_name = bool(self._sought) and not any(set(name_terms(name)) <= set(stems) for name in self._sought)
        if lacks_name and any(_sought(normalise(line)) for line in content.splitlines()):
            return None
        advises = bool(_ADVICE.search(content))
        if not advises and len(set(stems) - self._stems) < LEAST_FIX_TERMS:  # the error alone, and no fix
            return None
        codes = _codes(content)
        quoted, mentioned, share = max((_overlap(line, stems) for line in self._terms), key=sum)
        stack = set(lesson_stack(content, (), None))
        same_tool = bool(self._program.intersection(stems) or self._stack & stack)
        return {
            "bias": 1.0,
            "quoted": quoted,
            "mentioned": mentioned,
            "share": share,
            "meaning": 0.3 + share / 2 if cosine is None else cosine,
            "same tool": 1 if same_tool else -1 if stack else 0,
            "same code": bool(codes & self._codes),
            "other code": bool(codes) and not codes & self._codes,
            "has the name": bool(self._sought) and not lacks_name,
            "advises": advises,
            "narrates": min(2, len(_NARRATION.findall(content))),
            "other error": self._strangeness(content),
            "lacks the name": lacks_name,
        }

    def _strangeness(self, content: str) -> float:
        """Of the error that a lesson quotes, the share that this failure did not say."""
        quotes = (_terms(normalise(quote))[:QUOTE_TERMS] for quote in _QUOTED_ERROR.findall(content))
        return min(
            (sum(term.stem not in self._stems for term in quote) / len(quote) for quote in quotes if quote), default=0.0
        )

    def _by_signature(self, signature: list[str], content: str) -> float:
        certainty = min((max(_alike(known, line) for line in self._lines) for known in signature), default=0.0)
        words = _TOKEN.findall(" ".join(signature))
        is_vague = len(words) < TELLING_WORDS and not any(map(_CODE.fullmatch, words))
        return 0.0 if is_vague and self._program.isdisjoint(name_terms(content[:PROSE_CHARACTERS])) else certainty


def _alike(known: str, line: str) -> float:
    ours, theirs = _TOKEN.findall(line), _TOKEN.findall(known)
    if theirs and f" {' '.join(theirs)} ".lower() in f" {' '.join(ours)} ".lower():
        return SAME_SIGNATURE if len(theirs) == len(ours) else SAME_BUT_FOR_NAMES
    if _sought(known) != _sought(line):
        return 0.0
    kept = changed = 0
    for verb, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        mine, other = ours[start:end], theirs[their_start:their_end]
        if verb == "equal":
            kept += sum(1 + token.count("-") for token in mine)
        elif any(map(_CODE.fullmatch, mine + other)) or (_are_plain_words(mine) and _are_plain_words(other)):
            return 0.0
        else:
            changed += max(len(mine), len(other))
    return SAME_BUT_FOR_NAMES if kept >= max(TELLING_WORDS, 1.5 * changed) else 0.0


def _are_plain_words(tokens: list[str]) -> bool:
    """Words of the message itself, as opposed to the names that were filled into it."""
    return all(part.isalpha() and is_ordinary(part.lower()) for token in tokens for part in token.split("-"))


def _sought(line: str) -> set[str]:
    if _OWN_NAME.search(line):
        return set()
    found = (match["name"].rstrip(".") for pattern in _SOUGHT for match in pattern.finditer(line))
    return {name for name in found if len(name) > 1 and name.lower() not in STOP_WORDS}


def _readings(line: str) -> set[str]:
    """A lesson seldom repeats the asides of a message, or the names that were filled into it."""
    short = _ASIDE.sub("", line)
    return {line, short, short if _sought(line) else _FILLED_IN.sub(" ", short)}


def _codes(text: str) -> set[str]:
    """Such as E0382, ERESOLVE and UnicodeDecodeError. The broadest exceptions tell no error from another."""
    return {word for word in re.findall(r"\w+", text) if _CODE.fullmatch(word)} - _BROAD_CODES


def _overlap(line: list[Term], stems: list[str]) -> tuple[float, float, float]:
    """The weight of the line's words that a text has in the same order, and at all; and the latter as a share."""
    weights = {term.stem: term.weight for term in line}
    places = [place for place, stem in enumerate(stems) if weights.get(stem)]
    # A long text has many words by chance, so only those that stand together count.
    windows = (
        {stems[p] for p in places[n : n + WINDOW_TERMS] if p < start + WINDOW_TERMS} for n, start in enumerate(places)
    )
    mentioned = max((sum(map(weights.__getitem__, window)) for window in windows), default=0.0)
    pairs = set(pairwise(stems))
    in_order = {term for pair in pairwise(line) if (pair[0].stem, pair[1].stem) in pairs for term in pair}
    quoted = sum(term.weight for term in in_order)
    return math.log1p(quoted), math.log1p(mentioned), mentioned / (sum(weights.values()) + 1)


def _terms(text: str) -> list[Term]:
    return [term for word in re.findall(r"\w+", PLACEHOLDER.sub(" ", text)) for term in _word_terms(word)]


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[Term, ...]:
    return tuple(Term(stem, _weight(word, stem)) for stem in name_terms(word))


def _weight(word: str, stem: str) -> float:
    if word.isdigit() or len(word) == 1:
        return 0.0
    if word.lower() in STOP_WORDS or stem in _FILLER:
        return 0.2
    return 1.0 if is_ordinary(word.lower()) else 1.5
