"""The word lists of `lexicon.toml`, as look-up tables."""

import tomllib
from collections import defaultdict
from importlib.resources import files

from hippo_engine.words.stems import stem
from hippo_engine.words.technologies import SURE_TOOLS

_DATA = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))


def _meanings() -> dict[str, tuple[str, bool]]:
    table: dict[str, tuple[str, bool]] = {}
    for line in _DATA["meanings"]:
        affirming, _, denying = (side.split() for side in line.partition("|"))
        table |= {stem(word): (stem(affirming[0]), word in denying) for word in affirming + denying}
    return table


MEANINGS = _meanings()


def meaning(word: str) -> tuple[str, bool]:
    """The key that a word shares with its synonyms and opposites, and whether it is one of the opposites."""
    if word.startswith("un") and word.endswith(("ed", "able")) and not word.startswith(("under", "uni")):
        key, denies = _listed_meaning(word[2:])
        return key, not denies
    return _listed_meaning(word)


def _listed_meaning(word: str) -> tuple[str, bool]:
    root = stem(word)
    return MEANINGS.get(root, (root, False))


def is_past(word: str) -> bool:
    regular = word.partition("+")[0].endswith("ed") and not word.endswith("eed")
    return word in IRREGULAR_PAST or (regular and word not in FILLER)  # a decision still stands


def _families(lines: list[str]) -> dict[str, frozenset[int]]:
    table = defaultdict(set)
    for number, line in enumerate(lines):
        for word in line.split():
            table[meaning(word)[0]].add(number)
    return {key: frozenset(numbers) for key, numbers in table.items()}


def _words(name: str) -> frozenset[str]:
    return frozenset(_DATA[name].split())


FILLER = _words("filler")
LIGHT = frozenset(meaning(word)[0] for word in _words("light"))
CONTRASTS = [tuple(frozenset(side.split()) for side in line.split("|")) for line in _DATA["contrasts"]]
DEPARTURES = _words("departures")
NEGATORS = _words("negators") | DEPARTURES
NEGATIVE_PREFIXES = tuple(_DATA["negative_prefixes"].split())
ADDITIVE = frozenset(map(stem, _words("additive")))
CONNECTIVES = _words("connectives")
CONDITIONS = _words("conditions")
AUXILIARIES = _words("auxiliaries")
LABELS = _words("labels")
OTHER_LANGUAGES = _words("other_languages")
PRONOUNS = _words("pronouns")
DETERMINERS = _words("determiners")
IRREGULAR_PAST = _words("irregular_past")
CHANGES = frozenset(map(stem, _words("changes")))
MOMENTS = _words("moments")
MILESTONES = _words("milestones")
VERBS = frozenset(map(stem, _words("verbs")))
TROUBLES = frozenset(map(stem, _words("troubles")))
SCOPES = _families(_DATA["scopes"])
CHOICES = _families(_DATA["choices"])
FACTS = frozenset({*SCOPES, *CHOICES, *(meaning(tool)[0] for tool in SURE_TOOLS)})
NUMBERS: dict[str, int] = _DATA["numbers"]
UNITS: dict[str, tuple[str, float]] = {
    stem(name): (dimension, size)
    for dimension, units in _DATA["units"].items()
    for names, size in units.items()
    for name in names.split()
}
PHRASES = frozenset(word for word in (*FILLER, *NEGATORS, *MOMENTS, *MEANINGS) if "+" in word)
PHRASE_STARTS = frozenset(phrase.partition("+")[0] for phrase in PHRASES)
