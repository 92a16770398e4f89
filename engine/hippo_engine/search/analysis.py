"""Text in any script as search terms. Stores hold these terms, so a change here needs a migration that re-adds text."""

import sys
import threading
import unicodedata
from functools import lru_cache, partial
from itertools import pairwise

import regex

if sys.version_info < (3, 15):
    from Stemmer import Stemmer

    stemmer = partial(Stemmer, maxCacheSize=0)
else:
    from snowballstemmer import stemmer

MAX_WORD_LENGTH = 64
MODEL_READS_CHARACTERS = 1000

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being between both but by can could d
    did do does doing during each for from had has have having he her here hers him his how i if in into is it its just
    ll m me might more most my no nor not of on once only or other our ours out over own re s same she should so some
    such t than that the their theirs them then there these they this those through to too under until up us ve very
    was we were what when where which while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905
)

# Scripts with no spaces between words, and Korean, which joins particles to them.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{N}\p{M}]"
_SPACED_RUN = rf"[{_LETTER}--{_UNSPACED}]++"
_LANGUAGE_SUFFIX = r"(?:\+\+|(?<=\b[A-Za-z])\#(?!\w))"  # C++ and C#, but not issue#12
_WORD = regex.compile(rf"(?V1)([{_LETTER}&&{_UNSPACED}]++)|({_SPACED_RUN}(?:_++{_SPACED_RUN})*+{_LANGUAGE_SUFFIX}?)")
_IDENTIFIER_JOINT = regex.compile(
    r"""(?x) _+
    | (?<=\p{Ll}) (?=\p{Lu})                # camel|Case
    | (?<=\p{Lu}{2}) (?=\p{Lu}\p{Ll}{2})    # HTTP|Server, but not IPython or URLs
    | (?<=\p{L}{2}) (?=\d+$)                # utf|8
    """
)
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_CHARACTER = regex.compile(r".\p{M}{0,4}")
# Accents and points that writers often leave out, and emoji selectors. Indic vowel signs stay, and so does Russian й.
_OPTIONAL_MARKS = regex.compile(r"(?V1)[[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]&&\p{M}](?<![иИ]\u0306)")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_STEMMERS = {"LATIN": stemmer("english"), "CYRILLIC": stemmer("russian"), "DEVANAGARI": stemmer("hindi")}
_stemming = threading.Lock()


def index_terms(text: str) -> list[str]:
    """Return every term under which a text can be found, in reading order."""
    terms: list[str] = []
    for unspaced, word in _words(text):
        if word:
            terms += [term for term, _ in _forms(word)]
        else:
            characters = _CHARACTER.findall(unspaced)
            terms += _pairs(characters) + characters
    return terms


def query_terms(text: str) -> list[tuple[str, str]]:
    """The terms to look for, in order, each with the word that it stands for. Stop words count only when alone."""
    terms: list[tuple[str, str]] = []
    for unspaced, word in _words(text):
        terms += _forms(word) if word else [(pair, pair) for pair in _unspaced_terms(unspaced)]
    return [(term, word) for term, word in terms if word not in STOP_WORDS] or terms


def name_terms(name: str) -> list[str]:
    """The terms that any text which mentions this name must have."""
    return [term for run, word in _words(name) for term in ([_forms(word)[0][0]] if word else _unspaced_terms(run))]


def mostly_latin(text: str) -> bool:
    """Whether the model can read a text. In other scripts, it finds any two texts alike."""
    if text.isascii():
        return True
    sample = text[:MODEL_READS_CHARACTERS]
    return len(_OTHER_LETTER.findall(sample)) * 3 <= len(_LATIN_LETTER.findall(sample))


def _words(text: str) -> list[tuple[str, str]]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text)))
    return [(unspaced, word[:MAX_WORD_LENGTH]) for unspaced, word in _WORD.findall(text)]


@lru_cache(maxsize=20_000)
def _forms(word: str) -> tuple[tuple[str, str], ...]:
    """The whole word, then its parts if it is an identifier, so that `max_retries` meets `maxRetries` and `retry`."""
    parts = [part for part in _IDENTIFIER_JOINT.split(word) if part]
    forms = [form.casefold() for form in (["".join(parts), *parts] if len(parts) > 1 else parts)]
    return tuple((_stem(form.translate(_PLAIN_LETTERS)), form) for form in forms)


def _stem(word: str) -> str:
    found = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    with _stemming:
        return found.stemWord(word) or word if found else word


def _unspaced_terms(run: str) -> list[str]:
    return _pairs(_CHARACTER.findall(run)) or [run]


def _pairs(characters: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(characters)]
