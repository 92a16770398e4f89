"""Splits technical prose into tokens that keep paths and identifiers whole, and tells their shapes apart."""

import re

# A word with whatever joins it to the next (`app/main.py`, `don't`), or a mark that says something about style.
TOKEN = re.compile(r"[\w@$]\w*(?:[./'-]+\w+)*|\(\)|[`:;→—#=<*?\"(]")
PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# The first that matches from the token's start names its shape.
SHAPES = {
    "version": r"v?\d+(?:\.[\dx]+)+$",
    "number": r"\d",
    "ticket": r"[A-Z]+-\d+$",
    "annotation": r"@",
    "alternatives": r"[^/.]+/[^/.]+$",
    "path": r".*/",
    "document": r".*\.md$",
    "source": r".*\.(?:py|[jt]sx?|rs|go|java|kt|swift|sh|rb|cs|cpp|[ch]|tf)$",
    "config": r".*\.(?:json|ya?ml|toml|xml|lock|txt)$",
    "dotted": r".*\.",
    "constant": r"(?=.*_)[^a-z]+$",
    "snake": r".*_",
    "hyphenated": r".*-",
    "capitals": r"[A-Z][^a-z]*$",
    "pascal": r"[A-Z].*[a-z][A-Z]",
    "camel": r".*[a-z][A-Z]",
    "capitalised": r"[A-Z]",
    "word": r"\w",
}
SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in SHAPES.items()))
FIGURES = frozenset({"version", "number"})
PROSE = frozenset({"word", "capitalised", "capitals", "hyphenated", "alternatives"})
IDENTIFIERS = frozenset({"constant", "snake", "pascal", "camel"})


def shape_of(token: str) -> str:
    match = SHAPE.match(token)
    return str(match.lastgroup) if match else "mark"


def parts(name: str) -> list[str]:
    """`HTTPClient_pool` gives http, client and pool."""
    return [part.lower() for part in PART.findall(name)]


def squashed(name: str) -> str:
    """One spelling for `order_book`, `order-book` and `OrderBook`."""
    return "".join(filter(str.isalnum, name)).lower()
