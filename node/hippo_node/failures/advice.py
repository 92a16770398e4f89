"""Whether a text says what to do about an error, or only tells of it, as a log or a commit message may. Pure."""

import re
from itertools import pairwise

from hippo_engine.search.analysis import STOP_WORDS
from hippo_node.profile.vocabulary import is_public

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


def advice_signs(error: str, text: str) -> dict[str, float]:
    """Four named signs, and then each word in quotes: commit messages say "we", "this" and "would" far more often."""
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
    """A verb is a word that has an -ing form: load, use, drop."""
    stems = (word, word.removesuffix("e"), word + word[-1])
    return word not in STOP_WORDS and any(is_public(f"{stem}ing") for stem in stems)
