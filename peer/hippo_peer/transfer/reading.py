"""Reads a text into the features that the weights were fitted on. Changing this file calls for a refit."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from itertools import pairwise

from hippo_peer.transfer.surroundings import Surroundings
from hippo_peer.transfer.tokens import FIGURES, IDENTIFIERS, PROSE, TOKEN, parts, shape_of, squashed
from hippo_proto.limits import MAX_LESSON_BYTES

USUAL_TOKENS = 60  # few fitted texts are longer, so counts in a longer one are scaled down to this length
FEW_FILES = 20  # in a smaller project, it means nothing that a name is missing from the paths
FEWEST_WORDS_TO_TELL_LANGUAGE = 4

_, _TOOL_NAMES = resources.files(__package__).joinpath("tools.txt").read_text("utf-8").split("\n", 1)
TOOLS = frozenset(_TOOL_NAMES.split())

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
    """Each token, or its shape if it is rare, and the known words inside identifiers and paths."""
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
    """Whose name the token is: this project's, or the public's."""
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
