"""Reads a text into the features that the weights were fitted on. Changing this file calls for a refit."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from hippo_engine.words.technologies import TOOLS
from hippo_proto.limits import MAX_LESSON_BYTES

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


USUAL_TOKENS = 60  # few fitted texts are longer, so counts in a longer one are scaled down to this length
FEW_FILES = 20  # in a smaller project, it means nothing that a name is missing from the paths
FEWEST_WORDS_TO_TELL_LANGUAGE = 4


# A token plays the first role that one of its signs calls for. In a pair of words the role stands in for the token,
# so what is learned from "pytest ignores" holds for "Gradle ignores" and not for "OrderBook ignores".
ROLES = {
    "own name": {"project", "file", "module"},
    "tool name": {"dependency", "tool", "tool:capitalised"},
    "unknown name": {"unknown identifier"},
    "public name": {"public identifier"},
    "figure": FIGURES,
    "rare word": {"rare"},
}


def shape_of(token: str) -> str:
    match = SHAPE.match(token)
    return str(match.lastgroup) if match else "mark"


def parts(name: str) -> list[str]:
    """Split a name: `HTTPClient_pool` gives http, client and pool."""
    return [part.lower() for part in PART.findall(name)]


def squashed(name: str) -> str:
    """Return one spelling for `order_book`, `order-book` and `OrderBook`."""
    return "".join(filter(str.isalnum, name)).lower()


@dataclass(frozen=True)
class Surroundings:
    """Build it once with `of` and keep it. The empty value suits notes that belong to no project."""

    name: str = ""
    name_words: frozenset[str] = frozenset()
    files: frozenset[str] = field(default=frozenset(), repr=False)  # folders too
    stems: frozenset[str] = field(default=frozenset(), repr=False)
    path_words: frozenset[str] = field(default=frozenset(), repr=False)
    dependencies: frozenset[str] = field(default=frozenset(), repr=False)
    dependency_words: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(cls, name: str, paths: Iterable[str], dependencies: Iterable[str]) -> Self:
        """Describe a project. Paths are relative to the project, with forward slashes."""
        files = {segment for path in paths for segment in path.split("/")}
        packages = {spelling for package in dependencies for spelling in (package, package.rpartition("/")[2])}
        return cls(
            name=squashed(name),
            name_words=frozenset(parts(name)),
            files=frozenset(map(str.lower, files)),
            stems=frozenset(squashed(file.partition(".")[0]) for file in files) - {""},
            path_words=frozenset(parts(" ".join(files))),
            dependencies=frozenset(map(squashed, packages)) - {""},
            dependency_words=frozenset(parts(" ".join(packages))),
        )


@dataclass(frozen=True)
class Vocabulary:
    """What many unrelated projects write, and so belongs to none of them."""

    words: frozenset[str]  # from prose, in lower case
    identifiers: frozenset[str]  # from source code, as spelt


@dataclass(frozen=True)
class Reading:
    terms: frozenset[str]  # words and pairs of words, in which nothing rare is spelt out
    signs: dict[str, float]  # how much of each kind of token there is
    witnesses: dict[str, str]  # the first token that showed each sign
    english: bool


def read(text: str, project: Surroundings, vocabulary: Vocabulary) -> Reading:
    opening = text[:MAX_LESSON_BYTES].replace("’", "'")  # nothing longer can be shared
    tokens = TOKEN.findall(opening)
    shapes = {token: shape_of(token) for token in tokens}  # distinct, as saying a thing twice is no more evidence
    found, roles = defaultdict(list), {}
    for token, shape in shapes.items():
        if shape == "mark":
            continue
        familiarity = "common" if token.lower() in vocabulary.words else "rare"
        kinds, names = list(_kinds(token, shape, project)), list(_names(token, shape, project, vocabulary))
        for sign in (*(f"{kind}:{familiarity}" for kind in kinds), *names):
            found[sign].append(token)
        if role := next((role for role, marks in ROLES.items() if marks & {familiarity, *kinds, *names}), None):
            roles[token] = role

    scale = USUAL_TOKENS / max(len(shapes), USUAL_TOKENS)
    signs = {sign: math.log1p(len(shown) * scale) for sign, shown in found.items()}
    signs["length"] = math.log1p(len(shapes) * scale)
    signs["few files"] = float(len(project.files) < FEW_FILES)
    witnesses = {sign: shown[0] for sign, shown in found.items()}
    sequence = [token for token in tokens if token != "`"]
    for sign, value, token in _prominence(sequence, roles):
        signs[sign], witnesses[sign] = value, token
    pairs = pairwise(["<start>", *(f"<{roles[token]}>" if token in roles else token.lower() for token in sequence)])
    terms = frozenset({*_words(shapes, vocabulary.words), *map(" ".join, pairs)})
    return Reading(terms, signs, witnesses, _is_english(shapes, vocabulary))


def _words(shapes: dict[str, str], known: frozenset[str]) -> Iterator[str]:
    """Yield each token, or its shape if it is rare, and the known words inside identifiers and paths."""
    for token, shape in shapes.items():
        is_known = shape == "mark" or (token.lower() in known and shape not in FIGURES)
        yield token.lower() if is_known else f"<{shape}>"
        if shape not in PROSE:
            yield from (f"~{part}" for part in parts(token) if part in known)


def _prominence(tokens: list[str], roles: dict[str, str]) -> Iterator[tuple[str, float, str]]:
    """How much of the text each role takes, and how soon: what comes first is usually the subject."""
    for role in ROLES:
        if places := [place for place, token in enumerate(tokens) if roles.get(token) == role]:
            first = tokens[places[0]]
            yield f"{role}:present", 1.0, first
            yield f"{role}:share", 2 * math.sqrt(len(places) / len(tokens)), first
            yield f"{role}:early", 1 / math.sqrt(1 + places[0]), first


def _kinds(token: str, shape: str, project: Surroundings) -> Iterator[str]:
    """The token's shape and its tie to the project. Both mean more when the token is rare."""
    yield shape
    if shape in FIGURES:
        return
    if shape in PROSE:
        if token.lower() in project.dependency_words:
            yield "dependency word"
        elif token.lower() in project.path_words:
            yield "path word"
        return
    in_paths = [part in project.path_words for part in parts(token)]
    if token.rpartition("/")[2].lower() in project.files:
        yield "file"
    elif squashed(token.partition(".")[0]) in project.stems:
        yield "module"
    elif in_paths and all(in_paths):
        yield "made of path words"
    elif not any(in_paths) and len(project.files) >= FEW_FILES:
        yield "foreign"


def _names(token: str, shape: str, project: Surroundings, vocabulary: Vocabulary) -> Iterator[str]:
    """Say whose name the token is: this project's, or the public's."""
    name, pieces = squashed(token.removesuffix("'s")), parts(token)
    distinctive = project.name_words.intersection(pieces) - vocabulary.words
    if distinctive or (name and name == project.name):
        yield "project"
    if name in project.dependencies:
        yield "dependency"
    if name in TOOLS or (len(pieces) > 1 and pieces[0] in TOOLS):
        yield "tool:capitalised" if token[0].isupper() else "tool"
    if shape not in PROSE:
        for word in re.findall(r"\w+", token):
            if shape_of(word) in IDENTIFIERS:
                yield "public identifier" if word in vocabulary.identifiers else "unknown identifier"


def _is_english(shapes: dict[str, str], vocabulary: Vocabulary) -> bool:
    """Whether known words make up most of the letters. Capitalised words are left out, as they may be names."""
    words = [token for token, shape in shapes.items() if shape == "word" and token.isalpha()]
    if len(words) < FEWEST_WORDS_TO_TELL_LANGUAGE and all(map(str.isascii, words)):
        return True
    known = sum(len(word) for word in words if word in vocabulary.words or word in TOOLS)
    return known >= 0.4 * sum(map(len, words))
