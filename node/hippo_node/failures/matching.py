"""How sure we are that a lesson is about this very error. Pure.

A lesson with a signature is compared by that. One in prose is weighed by how much of the error it quotes or mentions.
No sign compares it with the other candidates' scores, so the best of a poor lot is not offered for being the best.
"""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from hippo_engine.search import Match
from hippo_engine.search.analysis import STOP_WORDS, name_terms
from hippo_node.failures.normalising import PLACEHOLDER, normalise
from hippo_node.failures.symptom import MAX_LINES, TELLING_WORDS, Symptom
from hippo_node.profile import lesson_stack
from hippo_node.profile.vocabulary import is_ordinary

BAR = 0.5
SAME_SIGNATURE = 1.0
SAME_BUT_FOR_NAMES = 0.97
MOST_FOR_PROSE = 0.95
PROSE_CHARACTERS = 4000
WINDOW_TERMS = 50
QUOTE_TERMS = 6
LEAST_FIX_TERMS = 2
SHARED_START = 5

# Log-odds. `python -m bench.failures TEXTS --fit` prints them.
WEIGHTS = {
    "bias": -10.33,
    "quoted": 0.52,
    "mentioned": 1.59,
    "share": 3.23,
    "meaning": 3.7,
    "relevance": 8.33,
    "same tool": 0.45,
    "same code": 3.98,
    "other code": -2.96,
    "has the name": 1.83,
    "advises": 0.42,
    "only pastes": -3.0,
    "narrates": -3.0,
    "reports": -2.46,
    "other subject": -0.8,
    "other error": -3.0,
    "lacks the name": -3.0,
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
# What a tool printed, to the end of its sentence.
_PASTED = re.compile(
    r"(?P<label>(?:(?i:error|fatal)|Exception)(?:\[\w+\])?: )(?:(?<!\w)'[^'\n]{0,200}'|(?![.:;] | ->)[^\n\"])*+"
)
_CLAUSE_END = re.compile(r"[.:;] | -> ")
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
# Talk about an error's wording or its past, which says nothing of what to do.
_REPORTING = re.compile(
    r"""(?ix) \b(?: print\w* | emit\w* | output | report\w* | (?<!error\ )messages? | (?:exit|die)s?\ with | show\w*
    | complain\w* | e\.g | example | following | like\ this | currently | previously | used\ to | instead\ it )\b"""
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
        self._pairs = set(pairwise(re.findall(r"\w+", " ".join(symptom.lines).lower())))
        self._starts = {stem[:SHARED_START] for stem in (*self._stems, *self._program, *self._stack)}
        self._sought = next(filter(None, map(_sought, symptom.lines)), set())

    def certainty(self, content: str, signature: str, match: Match) -> float:
        """From 0 to 1. A lesson is worth offering from `BAR` on."""
        if signature:
            lines = [normalise(line) for line in signature.splitlines()[:MAX_LINES] if line.strip()]
            if certainty := self._by_signature(lines, content):
                return certainty
            if signature.splitlines()[0] in content:  # its prose would only repeat the near miss
                return 0.0
        content = content[:PROSE_CHARACTERS]
        likeness = self._likeness(content, match)
        # Reading the wording is slow, and advice is all that it can find in a lesson's favour.
        if not likeness or _chance(likeness | {"advises": 1}) < BAR or not (wording := self._wording(content)):
            return 0.0
        return _chance(likeness | wording)

    def signs(self, content: str, match: Match) -> dict[str, float] | None:
        """What speaks for and against a lesson in prose. None if it cannot be the fix."""
        content = content[:PROSE_CHARACTERS]
        likeness, wording = self._likeness(content, match), self._wording(content)
        return likeness | wording if likeness and wording else None

    def _likeness(self, content: str, match: Match) -> dict[str, float] | None:
        """None if the text is about the same error with another name."""
        stems = [term.stem for term in _terms(content)]
        lacks_name = bool(self._sought) and not any(set(name_terms(name)) <= set(stems) for name in self._sought)
        if lacks_name and any(_sought(normalise(line)) for line in content.splitlines()):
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
            "meaning": 0.3 + share / 2 if match.cosine is None else match.cosine,
            "relevance": match.relevance,
            "same tool": 1 if same_tool else -1 if stack else 0,
            "same code": bool(codes & self._codes),
            "other code": bool(codes) and not codes & self._codes,
            "has the name": bool(self._sought) and not lacks_name,
            "lacks the name": lacks_name,
        }

    def _wording(self, content: str) -> dict[str, float] | None:
        """None if the text is the error alone, with no fix."""
        remarks = self._remarks(content)
        advises = bool(_ADVICE.search(remarks))
        added = {term.stem for term in _terms(normalise(remarks)) if term.weight >= 1} - self._stems
        if not advises and len(added) < LEAST_FIX_TERMS:
            return None
        return {
            "advises": advises,
            "only pastes": not advises and bool(_PASTED.search(content)),
            "narrates": min(2, len(_NARRATION.findall(content))),
            "reports": min(2, len(_REPORTING.findall(remarks))),
            "other subject": min(2, self._other_names(content)),
            "other error": self._strangeness(content),
        }

    def _remarks(self, content: str) -> str:
        """The text with the error blanked out, since "unable to create" and "try again" are not its writer's advice."""
        pairs = pairwise(re.finditer(r"\w+", content))
        echoes = (pair for pair in pairs if tuple(word[0].lower() for word in pair) in self._pairs)
        blank = {place for pair in echoes for word in pair for place in range(*word.span())}
        for pasted in _PASTED.finditer(content):
            # The writer may go on in the same sentence, so the paste ends with the last of this error's words.
            end = max(blank.intersection(range(pasted.end("label"), pasted.end())), default=pasted.end() - 1)
            blank.update(range(pasted.start(), end + 1))
        return "".join("~" if place in blank else character for place, character in enumerate(content))

    def _other_names(self, content: str) -> int:
        """How many unusual words that the failure lacks stand in the clause that is most like it."""
        clauses = [_terms(normalise(clause)) for clause in _CLAUSE_END.split(content)]
        closest = max(clauses, key=lambda clause: sum(term.weight for term in clause if self._has(term)))
        return len({term.stem for term in closest if term.weight > 1 and not self._has(term)})

    def _has(self, term: Term) -> bool:
        return term.stem[:SHARED_START] in self._starts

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


def _chance(signs: dict[str, float]) -> float:
    return MOST_FOR_PROSE / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in signs.items())))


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
