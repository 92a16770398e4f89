"""Whether the user typed the words that an agent quotes. Pure."""

import re
import unicodedata
from collections.abc import Iterable

from hippo_engine.secrets import redact
from hippo_node.learning.prompts.prose import without_markup
from hippo_node.store.sessions import Session

SHORTEST_QUOTE_BYTES = 10  # "yes" is in many turns, and proves nothing
DENIAL_WORDS = 3  # how far before a quote a "don't" still turns it round
_STOP = "."  # stands among the words for the end of a clause
_DENIALS = frozenset({"t", "dont", "never", "not", "avoid", "nicht", "nunca", "не"})
_DENIALS_IN_LESSONS = frozenset({"no", "without", "instead", "stop"})
# These scripts have no spaces, so each character is a word.
_WORD_OR_STOP = re.compile(r"([\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+)|[.,;:!?。、](?!\w)|\n")


def own_words(prompt: str) -> str:
    """Return a prompt without what a host has added, and without the lines that quote someone."""
    return re.sub(r"(?m)^[ \t]*>.*", "", without_markup(prompt))


def session_that_typed(quote: str, lesson: str, sessions: Iterable[Session]) -> Session | None:
    """Find a session with a turn that has the quote's words together. An ellipsis may leave some out.

    A very short quote must be a whole turn that bears on the lesson. One that drops a denial counts only if the lesson
    has a denial of its own.
    """
    pieces = [words for piece in re.split(r"\.\.\.|…", redact(quote).text) if (words := _words(piece))]
    if not pieces:
        return None
    is_short = max(len(" ".join(piece).encode()) for piece in pieces) < SHORTEST_QUOTE_BYTES
    whole, taught = [word for piece in pieces for word in piece], set(_words(lesson))
    if is_short and not (len(whole) > 1 and whole[-1] in taught):
        return None
    for session in sessions:
        for turn in session.text.turns:
            left_out = _words_before(pieces, turn) if not is_short else [] if _words(turn) == whole else None
            if left_out is not None and (
                _DENIALS.isdisjoint(left_out) or not (_DENIALS | _DENIALS_IN_LESSONS).isdisjoint(taught)
            ):
                return session
    return None


def _words_before(pieces: list[list[str]], turn: str) -> list[str] | None:
    """Return the words just before each piece in its clause, or None unless the pieces are there in order."""
    tokens = _tokens(turn)
    places = [at for at, token in enumerate(tokens) if token != _STOP]
    text, start, before = f" {' '.join(tokens[at] for at in places)} ", 0, []
    for piece in (" ".join(words) for words in pieces):
        if (found := text.find(f" {piece} ", start)) < 0:
            return None
        at, start = places[text.count(" ", 0, found)], found + len(piece) + 1
        before += " ".join(tokens[max(at - DENIAL_WORDS, 0) : at]).rpartition(_STOP)[2].split()
    return before


def _words(text: str) -> list[str]:
    return [token for token in _tokens(text) if token != _STOP]


def _tokens(text: str) -> list[str]:
    return [word or _STOP for word in _WORD_OR_STOP.findall(unicodedata.normalize("NFKC", text).casefold())]
