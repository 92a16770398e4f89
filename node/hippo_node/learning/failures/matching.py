"""How sure we are that a lesson is the fix for this very error. Pure.

A lesson with a signature is compared by that. One in prose must pass two questions, each a small logistic model: is it
about this error, and does it say what to do? No sign compares a lesson with its rivals, so the best of a poor lot is
not offered for being the best.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path

from hippo_engine.logistic import chance, load_weights
from hippo_engine.search import Match
from hippo_engine.search.analysis import STOP_WORDS, name_terms, query_terms
from hippo_engine.words.vocabulary import is_ordinary, is_public
from hippo_node.learning.failures.shell import CommandLine
from hippo_node.learning.failures.signatures import (
    PLACEHOLDER,
    agreement,
    error_codes,
    is_vague,
    normalise,
    sought_names,
)
from hippo_node.learning.failures.symptom import Symptom
from hippo_node.project.stack import lesson_stack

BAR = 0.81  # at which under 5% of the benchmark's failures with no lesson got one
MOST_FOR_PROSE = 0.95  # so that a signature comes first
PROSE_CHARACTERS = 4000
PASSAGE_WORDS = 40
LEAST_OWN_WORDS = 2
STEM_LETTERS = 6
FILLER_WEIGHT, ORDINARY_WEIGHT, RARE_WEIGHT = 0.2, 1.0, 1.5

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: Mapping[str, Mapping[str, float]] = load_weights(WEIGHTS_FILE)  # written by bench/failures

# The search also credits a memory with what was written beside it, but a neighbour's error is not this one's.
BORROWED_FACTORS = ("words nearby", "meaning nearby", "answer")

_FILLER = frozenset(
    name_terms("error errors fatal failed failure exception errno code line file stop please use try using found")
)
_LABEL = re.compile(r"(?i)\b(?:fatal error|error|fatal): ")
_ASIDE = re.compile(r" \([^)]* .*|; .*")
_FILLED_IN = re.compile(r"(?<!\w)'[^' ]+'(?!\w)")
_CLAUSE_END = re.compile(r'[.:;,] |["\n]| -> ')
_IN_QUOTES = re.compile(r'"([^"]{12,})"')
# An error's label and its first few words, after which the writer may have taken over.
_PASTED = re.compile(r'(?:\b(?i:error|fatal)|\b\w*(?:Error|Exception))(?:\[\w+\])?:(?: [^\s:;."]+){1,5}')

Terms = Mapping[str, float]  # stems, each with how much it tells

MOST_COUNTED = 2

_WORD = re.compile(r"\w+")
# Where an order would stand: "...: delete the folder", "so run it again".
_OPENING_WORD = re.compile(r"(?:[.:;,>—]\s+|\b(?:so|just|or|always|never|you) )(?=(?:re-)?(\w+) \S)")
_REMEDY = re.compile(
    r"""(?x) \s--?[a-zA-Z] | \b[A-Z_]{4,}= | [.:;,>]\ `?(?:sudo|git|npm|pip|apt|brew|chmod)\b
    | (?i: \b(?: means | needs? | wants? | requires? | must | should | ha(?:s|ve)\ to | unless | until | without | only
    | instead | fixed | solved | the\ fix | fix(?=:|\ by) | workaround | solution | caused\ by | because )\b )"""
)
_LOG_FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\A[\w./()-]+: .{,100}\n\n|\Afix\w* (?!it\b|by\b|for\b)",  # a commit's subject
        r"\A.{,100}\n\n.{50,76}\n\w",  # a title over a hard-wrapped body
        r"\bthis (?:patch|commit|change|test)\b",
        r"-by: |\b(?:fixes|closes):? #\d",
        r"(?:^|\s)\$ \S|\w\.\w+:\d+:\d+: ",  # a pasted terminal
    )
]
# Talk about an error's wording or its past.
_REPORTING = re.compile(
    r"""(?ix) \b(?: messages? | printed | emit\w* | report\w* | (?:exit|die)s? | example | following | like\ so
    | currently | previously | used\ to )\b"""
)


class Matcher:
    """One failure, against which lessons are held."""

    def __init__(self, symptom: Symptom, line: CommandLine) -> None:
        self._lines = symptom.lines
        self._error = " ".join(symptom.lines)
        self._programs = line.programs
        stack = lesson_stack(f"{line.programs} {self._error}")
        self._said = _terms(self._error)
        self._seen = _terms(" ".join((self._error, symptom.surroundings, line.commands[-1].core, *stack)))
        self._readings = [_terms(reading) for each in symptom.lines for reading in _readings(each)]
        self._sought = set().union(*map(sought_names, symptom.lines))
        # To mention lxml says much, and to mention a missing `build` says nothing.
        self._seeks_a_rare_name = not all(is_ordinary(name.lower()) for name in self._sought)
        self._codes = error_codes(self._error)

    @property
    def query(self) -> str:
        """What to search for. Where the commands are psql and cargo, a lesson says PostgreSQL and Rust."""
        tools = dict.fromkeys((self._programs, *lesson_stack(self._programs)))
        message = PLACEHOLDER.sub("", _LABEL.sub("", self._error)).replace("''", "")
        return " ".join((*tools, *message.split()))

    def certainty(self, content: str, signature: str, match: Match) -> float:
        """Say how sure it is that a lesson fits, from 0 to 1. A lesson is worth offering from `BAR` on."""
        text = content[:PROSE_CHARACTERS]
        if signature:
            may_fit = not is_vague(signature) or self._names_the_program(text)
            if may_fit and (certainty := agreement(signature, self._lines)):
                return certainty
            if signature.splitlines()[0] in content:  # its prose would only repeat the near miss
                return 0.0
        certainty = MOST_FOR_PROSE * chance(WEIGHTS["likeness"], self.likeness(text, match))
        if certainty < BAR or self.rules_out(text):
            return 0.0
        return certainty * chance(WEIGHTS["advice"], advice_signs(self._error, text))

    def likeness(self, text: str, match: Match) -> dict[str, float]:
        """The signs that a text is about this error. They look both ways, from the error to the text and back."""
        passages, codes = _passages(text), error_codes(text)
        clauses = map(_terms, _CLAUSE_END.split(text))
        quotes = (_terms(normalise(quote)) for quote in _IN_QUOTES.findall(text) + _PASTED.findall(text))
        return {
            "relevance": match.relevance - sum(match.factors.get(name, 0) for name in BORROWED_FACTORS),
            "meaning": match.factors.get("meaning", 0),
            "error mentioned": max(_share(*pair, doubt=1) for pair in product(self._readings, passages)),
            "clause seen": max(_share(clause, self._seen, doubt=3) for clause in clauses),
            "quote unseen": min((1 - _share(quote, self._seen, doubt=0) for quote in quotes if quote), default=0),
            "missing name": -1 if self._lacks_the_name(text) else self._seeks_a_rare_name,
            "error code": 0 if not codes else 1 if codes & self._codes else -1,
        }

    def rules_out(self, text: str) -> bool:
        """Whether a text is about another missing name, or is the error alone."""
        lines = [normalise(line) for line in text.splitlines()]
        if self._lacks_the_name(text) and any(map(sought_names, lines)):
            return True
        terms = _terms(_FILLED_IN.sub(" ", " ".join(lines)))
        own = [stem for stem, weight in terms.items() if weight > FILLER_WEIGHT and stem not in self._said]
        advice = advice_signs(self._error, text)
        return len(own) < LEAST_OWN_WORDS and not (advice["orders"] or advice["remedy"])

    def _lacks_the_name(self, text: str) -> bool:
        mentions = (re.search(rf"(?i)(?:(?<!\w)|-l|lib){re.escape(name)}(?!\w)", text) for name in self._sought)
        return bool(self._sought) and not any(mentions)

    def _names_the_program(self, text: str) -> bool:
        return not set(name_terms(self._programs)).isdisjoint(name_terms(text))


def aboutness(text: str, signature: str, involved: str) -> float:
    """Weigh the words that a text shares with an error, and with the commands and files that were involved.

    It is 0 without a word of the error itself, since a session has many lessons about its commands.
    """
    said, error = _terms(text[:PROSE_CHARACTERS]), _terms(signature)
    shared = {stem: weight for stem, weight in {**_terms(involved), **error}.items() if stem in said}
    telling = {stem: weight for stem, weight in shared.items() if weight > FILLER_WEIGHT}
    return 0.0 if telling.keys().isdisjoint(error) else sum(telling.values())


def _readings(line: str) -> set[str]:
    """A lesson seldom repeats the asides of a message, or the names that were filled into it."""
    short = _ASIDE.sub("", line)
    return {line, short, short if sought_names(line) else _FILLED_IN.sub(" ", short)}


def _passages(text: str) -> list[Terms]:
    """Return the terms of each passage of a text.

    A long text has many words by chance, so only those that stand together count. The passages overlap by half.
    """
    words, step = text.split(), PASSAGE_WORDS // 2
    starts = range(0, max(1, len(words) - step), step)
    return [_terms(" ".join(words[start : start + PASSAGE_WORDS])) for start in starts]


def _share(terms: Terms, among: Terms, *, doubt: float) -> float:
    """How much of the terms is among the others. `doubt` counts as missing, so that a word or two prove little."""
    return sum(weight for stem, weight in terms.items() if stem in among) / (sum(terms.values()) + doubt)


def _terms(text: str) -> Terms:
    return dict(term for word in re.findall(r"\w+", PLACEHOLDER.sub(" ", text)) for term in _word_terms(word))


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> list[tuple[str, float]]:
    """Return a word's stems and their weights.

    An identifier counts by its parts, so that ERR_DIR_IMPORT meets "import".
    """
    whole_then_parts = query_terms(word)
    parts = whole_then_parts[1:] or whole_then_parts
    return [(_loosened(stem), _weight(stem, part)) for stem, part in parts if len(part) > 1 and not part.isdigit()]


def _loosened(stem: str) -> str:
    """Shorten a stem, so that "unsupported" meets "does not support", and "PostgreSQL" meets "Postgres"."""
    return re.sub(r"^un(?=\w{4})", "", stem)[:STEM_LETTERS] if stem.isalpha() else stem


def _weight(stem: str, word: str) -> float:
    if word in STOP_WORDS or stem in _FILLER:
        return FILLER_WEIGHT
    return ORDINARY_WEIGHT if is_ordinary(word) else RARE_WEIGHT


def advice_signs(error: str, text: str) -> dict[str, float]:
    """Return the signs that a text gives advice.

    Four named signs, and then each word in quotes: commit messages say "we", "this" and "would" far more often.
    """
    remarks = _remarks_on(error, text)
    return {
        "orders": any(_is_verb(word.lower()) for word in _OPENING_WORD.findall(remarks)),
        "remedy": bool(_REMEDY.search(remarks)),
        "log form": sum(bool(form.search(text)) for form in _LOG_FORMS),
        "reports": min(MOST_COUNTED, len(_REPORTING.findall(remarks))),
        **{f"'{word}'": 1 for word in re.findall("[a-z]+", remarks.lower())},
    }


def _remarks_on(error: str, text: str) -> str:
    """The text with the error's phrases blanked out, since the tool's "try again" is not the writer's advice."""
    phrases = set(pairwise(_WORD.findall(error.lower())))
    echoes = (pair for pair in pairwise(_WORD.finditer(text)) if (pair[0][0].lower(), pair[1][0].lower()) in phrases)
    starts = {word.start() for pair in echoes for word in pair}
    return _WORD.sub(lambda word: "~" if word.start() in starts else word[0], text)


def _is_verb(word: str) -> bool:
    """Whether a word has an -ing form, as verbs do: load, use, drop."""
    stems = (word, word.removesuffix("e"), word + word[-1])
    return word not in STOP_WORDS and any(is_public(f"{stem}ing") for stem in stems)
