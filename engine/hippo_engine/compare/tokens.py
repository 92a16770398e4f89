"""Text as words, numbers, literals and marks."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from hippo_engine.compare import lexicon
from hippo_engine.words.stems import stem


class Kind(Enum):
    WORD = auto()
    NAME = auto()  # set as code, or capitalised where English would not ask for it
    LITERAL = auto()  # a path, flag, identifier or operator
    NUMBER = auto()
    LABEL = auto()  # a number that names a thing, as in "ticket 12"
    FOREIGN = auto()  # in a language that neither the lexicon nor the model knows
    MARK = auto()


class Token(NamedTuple):
    text: str
    form: str  # spelled one way
    kind: Kind
    key: str  # shared with its inflections, synonyms and opposites; empty if it carries no fact
    opposite: bool  # it means "not `key`", as "disabled" does

    @classmethod
    def of(cls, text: str, form: str, kind: Kind = Kind.WORD) -> "Token":
        if kind is Kind.MARK or form in lexicon.FILLER or form in lexicon.NEGATORS:
            return cls(text, form, kind, "", False)
        return cls(text, form, kind, *lexicon.meaning(form))


SENTENCE_ENDS = frozenset(".;!?\n。")
_TOKEN = re.compile(
    r"""
      [\u3040-\u30ff\u3400-\u9fff]                              # these scripts have no spaces
    | `[A-Za-z]+` | [A-Za-z]+\(\)                               # one word of code
    | (?:--?|[~.]{0,2}/|[.$@#+])?                               # how a flag, path or variable starts
      [^\W\u3040-\u30ff\u3400-\u9fff]+
      (?:(?:[-./:@']|://|::|,(?=\d{3}\b))[^\W\u3040-\u30ff\u3400-\u9fff]+)*
      (?:\+\+|\#)?
    | [<>!=~]=+ | && | \|\| | \n
    | [^\s`"'*\[\]{}“”‘]                                        # any other symbol, except quotes and emphasis
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"v?(-?\d[\d.,:]*)-?([a-z]*)")
_CLITIC = re.compile(r"'(?:s|re|ve|ll|m|d)$")
_CONTRACTIONS = {"can't": "can", "won't": "will", "shan't": "shall", "dont": "do", "doesnt": "does"}
_MARKS = SENTENCE_ENDS | frozenset(",:=()-—–，、")
_LONGEST_PHRASE = 3
_LONGEST_CACHED = 40
_LAST_LATIN = "\u024f"


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    for piece in _TOKEN.findall(unicodedata.normalize("NFC", text).replace("’", "'")):
        opens_sentence = not tokens or tokens[-1].form in SENTENCE_ENDS or tokens[-1].form in (":", "-")
        for token in (_read_cached if len(piece) <= _LONGEST_CACHED else _read)(piece, opens_sentence):
            tokens.append(token)
            _join_last(tokens)
    return tokens


def _read(piece: str, opens_sentence: bool) -> list[Token]:
    piece = _CLITIC.sub("", piece)
    form = piece.casefold()
    if form in _MARKS:
        return [Token.of(piece, form, Kind.MARK)]
    if (code := form.strip("`()")) != form:
        # Even a word that is filler in English, as in `any` and all().
        return [Token(piece, code, Kind.NAME, *lexicon.meaning(code))]
    if form.endswith("n't") or form in _CONTRACTIONS:
        return [Token.of(piece, _CONTRACTIONS.get(form, form[:-3])), Token.of("", "not")]
    if form in lexicon.NUMBERS:
        return [Token.of(piece, str(lexicon.NUMBERS[form]), Kind.NUMBER)]
    if number := _NUMBER.fullmatch(form):
        digits, unit = number[1].replace(",", ""), number[2]
        return [Token.of(piece, digits, Kind.NUMBER), *([Token.of("", unit)] if unit else [])]
    if _is_foreign(piece):
        return [Token.of(piece, form, Kind.FOREIGN)]
    if form.isalpha():
        named = not piece[1:].islower() if opens_sentence else not piece.islower()
        return [Token.of(piece, form, Kind.NAME if named and len(piece) > 1 else Kind.WORD)]
    if all(part.isalpha() for part in form.split("-")) and form not in lexicon.CHOICES:
        return [token for part in piece.split("-") for token in _read(part, opens_sentence)]
    # Case matters in `-V` and `src/Utils.ts`, but not in "Node.js".
    return [Token.of(piece, piece if piece.startswith("-") or "/" in piece else form, Kind.LITERAL)]


_read_cached = lru_cache(maxsize=8192)(_read)


def _is_foreign(piece: str) -> bool:
    if piece.isascii():
        return piece in lexicon.OTHER_LANGUAGES
    # An accent in a capitalised word may just be a name: Zoë, München.
    last_english = _LAST_LATIN if piece.istitle() else "z"
    return any(letter.isalpha() and letter > last_english for letter in piece)


def _join_last(tokens: list[Token]) -> None:
    """Make one token of the last few, if they are a known phrase or a number and its unit."""
    for length in range(min(_LONGEST_PHRASE, len(tokens)), 1, -1):
        if tokens[-length].form in lexicon.PHRASE_STARTS:
            last = tokens[-length:]
            phrase = "+".join(token.form for token in last)
            for form in {phrase, phrase.removesuffix("s")} & lexicon.PHRASES:
                tokens[-length:] = [Token.of(" ".join(token.text for token in last), form)]
                return
    if len(tokens) > 1 and tokens[-2].kind is Kind.NUMBER:
        number, unit = tokens[-2:]
        if (known := lexicon.UNITS.get(stem(unit.form))) and number.form.replace(".", "", 1).isdecimal():
            dimension, size = known
            amount = f"{float(number.form) * size:.15g} {dimension}"
            tokens[-2:] = [Token.of(f"{number.text} {unit.text}".strip(), amount, Kind.NUMBER)]
