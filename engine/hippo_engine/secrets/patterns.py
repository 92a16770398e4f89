"""What the parts of the scan share: a finding, lazy compilation, and reading one value out of a text.

To stay linear, every repeat in a pattern is bounded, or is possessive and cannot be entered again from within what
it has read.
"""

import re
from functools import cache
from typing import NamedTuple

# The quotes may be escaped, as in JSON inside a string. YAML and SQL double a quote to keep it.
OPENING = r"""(?:[bru@$]|\[\]byte\(|SecretStr\()?(?P<quote>"{3}|'{3}|\\?["'`])"""
QUOTED = OPENING + r"(?P<quoted>(?:\b''\b|(?!(?P=quote))(?:\\.|[^\n\\]))*+)(?P=quote)"
CURLY_QUOTED = r"[“‘«「](?P<curly>[^\n“”‘’«»「」]*+)[”’»」]"
BARE_LETTER = r"""[^\s"'`&;,<\\\u3000-\u9fff，：）]"""  # Chinese and Japanese put no space after a value
# `&`, `;` and `,` belong to a value unless a space or the next `name=` follows them.
INNER_SEPARATOR = r"""[&;,](?![\w .-]{1,40}[=:]|[\s&"']|$)"""
BARE = rf"""["'`]?(?P<bare>(?:{BARE_LETTER}|{INNER_SEPARATOR}|\\(?![nrt"'\s])|<(?![/<]|br\b))++)"""
BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class Value(NamedTuple):
    text: str
    start: int
    end: int
    quoted: bool


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern, once.

    `\\b` and `\\w` are ASCII, so that a token is found in Chinese text with no spaces around it.
    """
    return re.compile(pattern, re.ASCII)


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def read_value(text: str, position: int) -> Value | None:
    """The string in quotes, or else the word, that starts here, without the punctuation of the sentence around it."""
    match = compiled(f"{QUOTED}|{CURLY_QUOTED}|{BARE}").match(text, position)
    if not match:
        return None
    if match["bare"] is None:
        group = "quoted" if match["quote"] else "curly"
        return Value(match[group], *match.span(group), quoted=True)
    word, start = match["bare"], match.start("bare")
    strays = "".join(closing for closing, opening in BRACKETS.items() if opening not in word)
    word = word if word.endswith("...") else word.rstrip(".:" + strays)
    return Value(word, start, start + len(word), quoted=False)
