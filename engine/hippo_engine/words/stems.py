"""The forms of a word. Search cuts deeper than these, with Snowball, whose terms are stored in every index."""

from functools import lru_cache

_SHORTEST_STEM = 3
# An ending, and what the word may have had in its place.
_ENDINGS = (
    *((end, instead) for end in ("s", "es", "ed", "ing", "ly", "er", "able", "ness") for instead in ("", "e")),
    *(("ies", "y"), ("ied", "y"), ("d", "")),
)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Return one form for a lower-case word and its regular inflections.

    A search stemmer cuts too deep for this job: it makes "optional" and "option" one word.
    """
    if not (word.isascii() and word.isalpha()) or word == "https":
        return word
    word = _without(word, "ies", "y")
    if not word.endswith(("ss", "us")):
        word = _without(word, "s")
    if word in ("used", "using"):
        return "use"
    if not word.endswith("eed"):
        word = _without(_without(_without(word, "ied", "y"), "ed"), "ing")
    word = _without(word, "e")
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word


def _without(word: str, suffix: str, replacement: str = "") -> str:
    shorter = word.removesuffix(suffix) + replacement
    return shorter if word.endswith(suffix) and len(shorter) >= _SHORTEST_STEM else word


@lru_cache(maxsize=4096)
def base_forms(word: str) -> frozenset[str]:
    """The word, and the words that it may be a regular form of: "parses" gives "parse", and also "pars"."""
    forms = {word.removesuffix(end) + instead for end, instead in _ENDINGS if word.endswith(end)}
    return frozenset({word, *(form for form in forms if len(form) >= _SHORTEST_STEM)})
