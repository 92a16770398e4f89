"""Text as words, numbers, literals and marks."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from hippo_engine.compare import lexicon


class Kind(Enum):
    WORD = auto()
    NAME = auto()  # capitalised where English would not ask for it
    LITERAL = auto()  # a path, flag, identifier or operator
    NUMBER = auto()
    LABEL = auto()  # a number that names a thing, as in "issue 12"
    FOREIGN = auto()  # in a script that neither the lexicon nor the model knows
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
_CONTRACTIONS = {"can't": "can", "won't": "will", "shan't": "shall", "dont": "do", "doesnt": "does"}
_MARKS = SENTENCE_ENDS | frozenset(",:=()-—–，、")
_LONGEST_PHRASE = 3


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    for piece in _TOKEN.findall(unicodedata.normalize("NFKC", text).replace("’", "'")):
        opens_sentence = not tokens or tokens[-1].form in SENTENCE_ENDS or tokens[-1].form in ":-"
        for token in _read(piece, opens_sentence):
            tokens.append(token)
            _join_last(tokens)
    return tokens


def _read(piece: str, opens_sentence: bool) -> list[Token]:
    form = piece.casefold()
    if form in _MARKS:
        return [Token.of(piece, form, Kind.MARK)]
    if form.endswith("n't") or form in _CONTRACTIONS:
        return [Token.of(piece, _CONTRACTIONS.get(form, form[:-3])), Token.of("", "not")]
    if form.endswith(("'s", "'re", "'ve", "'ll", "'m", "'d")):
        return _read(piece.rpartition("'")[0], opens_sentence)
    if form in lexicon.NUMBERS:
        return [Token.of(piece, str(lexicon.NUMBERS[form]), Kind.NUMBER)]
    if number := _NUMBER.fullmatch(form):
        digits, unit = number[1].replace(",", ""), number[2]
        return [Token.of(piece, digits, Kind.NUMBER), *([Token.of("", unit)] if unit else [])]
    if any(letter.isalpha() and letter > "\u024f" for letter in form):  # past the Latin blocks
        return [Token.of(piece, form, Kind.FOREIGN)]
    if form.isalpha():
        named = not piece[1:].islower() if opens_sentence else not piece.islower()
        return [Token.of(piece, form, Kind.NAME if named and len(piece) > 1 else Kind.WORD)]
    if all(part.isalpha() for part in form.split("-")) and form not in lexicon.CHOICES:
        return [token for part in piece.split("-") for token in _read(part, opens_sentence)]
    # Case matters in `-v` and `-V`.
    return [Token.of(piece, piece if piece.startswith("-") else form, Kind.LITERAL)]


def _join_last(tokens: list[Token]) -> None:
    """Make one token of the last few, if they are a known phrase or a number and its unit."""
    for length in range(2, min(_LONGEST_PHRASE, len(tokens)) + 1):
        last = tokens[-length:]
        phrase = "+".join([token.form for token in last])
        for form in (phrase, phrase.removesuffix("s")):
            if form in lexicon.PHRASES:
                tokens[-length:] = [Token.of(" ".join(token.text for token in last), form)]
                return
    if len(tokens) > 1 and tokens[-2].kind is Kind.NUMBER:
        number, unit = tokens[-2:]
        if (known := lexicon.UNITS.get(lexicon.stem(unit.form))) and number.form.replace(".", "", 1).isdecimal():
            dimension, size = known
            amount = f"{float(number.form) * size:.15g} {dimension}"
            tokens[-2:] = [Token.of(f"{number.text} {unit.text}".strip(), amount, Kind.NUMBER)]
