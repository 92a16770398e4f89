"""The code that a lesson depends on: finding it in the lesson's text, and checking that it is still there.

A citation is `PATH`, `PATH:SYMBOL`, or `MANIFEST:PIN` such as `pyproject.toml:pytest<8.3`. A name in a text becomes one
only if the project has it at the time, so a lesson may speak freely of other people's code.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hippo_engine.words.spelling import key
from hippo_engine.words.vocabulary import is_public, is_tool
from hippo_node.model import union
from hippo_node.project import pins
from hippo_node.project.code import Code
from hippo_node.project.manifests import is_manifest
from hippo_node.project.symbols import defined_in
from hippo_proto.errors import InvalidInputError

MAX_NAMED = 12
READ_CHARACTERS = 4000  # of a lesson
MAX_MANIFESTS = 50

_PATH = re.compile(r"(?<![\w./@:~$*-])[\w./@-]++(?![*{])", re.ASCII)
_FILE_LIKE = re.compile(r"/|\.[A-Za-z]\w*$|^[A-Z][a-z]+file$")
_WORD = re.compile(r"(?<![\w/-])[A-Za-z_]\w{2,}+(?![/-]\w)", re.ASCII)
_COINED = re.compile(r"_[A-Za-z]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_COMMENT = re.compile(r"(?m)(?:^[ \t]*+(?:\*|/\*|--|#(?!\w|\[))|^//|[ \t](?://|# )).*+")
_TEST = re.compile(r"(?i:(?:^|[/_.-])(?:tests?|specs?|examples?|fixtures?|docs?)[/_.-])|Tests?\.")


class Citation(NamedTuple):
    path: str
    name: str = ""  # a symbol or a pin

    def __str__(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path


class Finding(NamedTuple):
    """What became of a citation."""

    now: Citation | None  # where it is, or None if it is gone
    change: str = ""  # in words, if it is gone or has moved


def parse_citation(text: str, folder: str = "") -> Citation:
    """Read a citation that was written in a folder. A line number is left out, since lines move."""
    path, _, name = re.sub(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$", "", text.strip()).partition(":")
    path = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/").lstrip("/")))
    if f"{path}/".startswith(("../", "./")) or "\0" in path:
        raise InvalidInputError(f"The citation {text[:80]!r} names no file in the project. Write PATH or PATH:SYMBOL.")
    return Citation(path, name.strip(": ").removesuffix("()"))


def check(code: Code, cited: Citation) -> Finding:
    """Find the cited code, following a file that was renamed and a definition that went to another file."""
    path = cited.path if code.exists(cited.path) else code.renamed(cited.path)
    found = Finding(None, f"{cited.path} is gone")
    if path:
        found = Finding(cited._replace(path=path), "" if path == cited.path else f"{cited.path} is now {path}")
    if pin := next(pins.pins_in(cited.name), None):
        return Finding(None, why) if path and (why := pins.departure(code, path, pin)) else found
    symbol = re.split(r"\.|::|#", cited.name)[-1]
    if not symbol or (path and _has(code, path, symbol)):
        return found
    if home := _new_home(code, cited.path, symbol):
        return Finding(cited._replace(path=home), f"{symbol} is now in {home}")
    return Finding(None, f"{symbol} is no longer in {path}") if path else found


def named_in(code: Code, texts: Sequence[str], folders: Sequence[str] = ()) -> list[tuple[str, ...]]:
    """Return, for each text, citations of the files, symbols and pinned versions that it names.

    `folders` has the package in which each was written, where its names are looked up first.
    """
    texts = [text[:READ_CHARACTERS] for text in texts]
    code.look_for(word for text in texts for word, is_code in _words(text).items() if is_code)
    return [_named(code, text, folder) for text, folder in zip(texts, folders or [""] * len(texts), strict=True)]


def _named(code: Code, text: str, folder: str) -> tuple[str, ...]:
    paths = union(filter(None, (_path(code, token, folder) for token in _PATH.findall(text))))
    symbols = list(_symbols(code, text, paths, folder))
    alone = [path for path in paths if all(symbol.path != path for symbol in symbols)]
    return union(map(str, (*symbols, *alone, *_pins(code, text, folder))))[:MAX_NAMED]


def _path(code: Code, token: str, folder: str) -> str | None:
    if not _FILE_LIKE.search(token := token.rstrip(".-")) or token.startswith("/"):
        return None
    found = code.ending_with(name := token.removeprefix("./").rstrip("/"))
    exact = [path for path in (posixpath.join(folder, name), name) if path in found]
    return exact[0] if exact else _only(found, folder)


def _words(text: str) -> dict[str, bool]:
    """Return the words outside paths, each with whether it is written as code is."""
    words: dict[str, bool] = {}
    for word in _WORD.finditer(text):
        is_code = bool(_COINED.search(word[0])) or text.startswith("(", word.end())
        is_code |= word[0].istitle() and text[word.start() - 1 : word.end() + 1] == f"`{word[0]}`"
        words[word[0]] = is_code or words.get(word[0], False)
    return words


def _symbols(code: Code, text: str, paths: Sequence[str], folder: str) -> Iterator[Citation]:
    definitions = {path: defined_in(path, code.text(path)) for path in paths}
    for word, is_code in _words(text).items():
        here = [path for path in paths if word in definitions[path]]
        if here and (is_code or _is_meant_as_name(word, text)):
            yield Citation(here[0], word)
        elif is_code and (path := _only(code.definers(word), folder)) and not _is_everyones(word):
            yield Citation(path, word)


def _is_everyones(word: str) -> bool:
    """Whether a text would have the word even if the project did not define it, as with `GitHub` or `get()`."""
    return is_tool(key(word)) or (word.isalpha() and word.islower() and is_public(word))


def _is_meant_as_name(word: str, text: str) -> bool:
    """Whether a plain word is marked as a name: `total`, cart.total, or "total in src/cart.py"."""
    return bool(
        re.search(rf"[`.:]{word}\b|\b{word}(?:`| (?:in|from|of) `?[\w-]*+[./]\w| (?:function|method|class))", text)
    )


def _pins(code: Code, text: str, folder: str) -> Iterator[Citation]:
    for pin in pins.pins_in(text):
        manifests = sorted(filter(is_manifest, code.files), key=lambda path: (not path.startswith(folder), len(path)))
        naming = (path for path in manifests[:MAX_MANIFESTS] if pins.declaration(code, path, pin.package) is not None)
        if path := next((path for path in naming if not pins.departure(code, path, pin)), None):
            yield Citation(path, str(pin))


def _only(paths: Iterable[str], folder: str) -> str | None:
    """Return the one path that is meant: the only one, or the only one in the package, or outside the tests."""
    found = list(paths)
    found = [path for path in found if path.startswith(f"{folder}/")] or found
    found = [path for path in found if not _TEST.search(path)] or found
    return found[0] if len(found) == 1 else None


def _has(code: Code, path: str, symbol: str) -> bool:
    """Whether a file has the symbol outside its comments. It may only import it, or define it in an unusual way."""
    if (code.checkout / path).is_dir():
        return any(found.startswith(f"{path}/") for found in code.definers(symbol))
    text = code.text(path)
    return symbol in text and bool(re.search(rf"(?<!\w){re.escape(symbol)}(?!\w)", _COMMENT.sub("", text)))


def _new_home(code: Code, old: str, symbol: str) -> str | None:
    """Find where a definition went. A plain word such as `run` is defined in many places, and shows nothing."""
    if not (_COINED.search(symbol) or symbol[0].isupper()):
        return None
    found = [path for path in code.definers(symbol) if path != old and (_TEST.search(old) or not _TEST.search(path))]
    return max(found, key=lambda path: len(posixpath.commonprefix([old, path])), default=None)
