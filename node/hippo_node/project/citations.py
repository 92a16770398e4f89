"""The code that a lesson depends on: finding it in the lesson's text, and checking that it is still there.

A citation is `PATH`, `PATH:SYMBOL`, or `MANIFEST:PIN` such as `pyproject.toml:pytest<8.3`. A name in a text becomes one
only if the project has it at the time, so a lesson may speak freely of other people's code.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hippo_engine.words.spelling import key
from hippo_engine.words.vocabulary import is_tool
from hippo_node.model import union
from hippo_node.project import pins
from hippo_node.project.code import Code
from hippo_node.project.manifests import is_manifest
from hippo_proto.errors import InvalidInputError

MAX_NAMED = 12
READ_CHARACTERS = 4000  # of a lesson
MAX_MANIFESTS = 50
MAX_LINE = 300
MAX_HOMES = 3  # of a coined name; any one will do, since the check follows it to the others

_PATH = re.compile(r"(?<![\w./@:~$*-])[\w./@$+-]++(?![*{])", re.ASCII)
_FILE_LIKE = re.compile(r"/|\.[A-Za-z]\w*$|^[A-Z][a-z]+file$")
_WORD = re.compile(r"(?<![\w/-])[A-Za-z_]\w{2,}+(?![/-]\w)", re.ASCII)
_COINED = re.compile(r"_[A-Za-z]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_COMMENT = re.compile(r"(?m)(?:^[ \t]*+(?:\*|/\*|--|#(?!\w|\[))|^//|[ \t](?://|# )).*+")
_STRING = re.compile(r'(?s:""".*?(?:"""|\Z))|"(?:[^"\\\n]|\\.){0,500}+"' r"|(?<![\w&<])'[^'\n]{0,500}+'")
# The start of a line that declares or lists names, with only modifiers and types so far.
_NO_EXPRESSION = r"^(?!\s*+(?:return|await|throw|raise|yield|if|else|new)\b)[\w\s<>\[\],*&@$?]*?"
_IMPORT = r"^\s*+(?:import|from|export|use|pub use|attr_\w++|alias\w*+|func(?= \())\W"
_CODE_ENDINGS = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".rb", ".php", ".cs", ".c", ".cpp")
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
    is_quoted_whole = path and symbol != cited.name and cited.name in code.text(path)  # such as `requests.get`
    if not symbol or is_quoted_whole or (path and _has(code, path, symbol)):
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
    """Return the words outside paths, each with whether it may be a symbol even if the text names no file for it."""
    words: dict[str, bool] = {}
    for found in _WORD.finditer(text):
        word, before, after = found[0], text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        is_called = after == "(" and before != "."  # in `requests.get()`, it is someone else's
        is_marked = _COINED.search(word) or before == after == "`"
        words[word] = words.get(word) or is_called or bool(is_marked and not is_tool(key(word)))
    return words


def _symbols(code: Code, text: str, paths: Sequence[str], folder: str) -> Iterator[Citation]:
    for word, is_code in _words(text).items():
        here = [path for path in paths if word in code.defined(path)]
        here = here or [path for path in paths if is_code and code.text(path) and _has(code, path, word)]
        if here and (is_code or _is_meant_as_name(word, text)):
            yield Citation(here[0], word)
        elif is_code and (path := _only(code.definers(word), folder, MAX_HOMES if _COINED.search(word) else 1)):
            yield Citation(path, word)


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


def _only(paths: Iterable[str], folder: str, at_most: int = 1) -> str | None:
    """Choose a path, from the package and outside the tests if possible. None if too many could be meant."""
    found = list(paths)
    found = [path for path in found if path.startswith(f"{folder}/")] or found
    found = [path for path in found if not _TEST.search(path)] or found
    return found[0] if 0 < len(found) <= at_most else None


def _has(code: Code, path: str, symbol: str) -> bool:
    """Whether a file still has a symbol. An old name lingers in comments, messages and calls, so those do not count."""
    if (code.checkout / path).is_dir():
        return any(found.startswith(f"{path}/") for found in code.definers(symbol))
    text, name = code.text(path), rf"(?<!\w){re.escape(symbol)}(?!\w)"
    if symbol not in text or symbol in code.defined(path):
        return symbol in text
    if not path.endswith(_CODE_ENDINGS) or symbol.isupper():  # a setting or a variable is often only a quoted name
        return bool(re.search(name, _COMMENT.sub("", text)))
    lines = (line[:MAX_LINE] for line in _COMMENT.sub("", _STRING.sub("", text)).splitlines() if symbol in line)
    declared = re.compile(rf"{_NO_EXPRESSION}{name}|{name}[?!]? *+(?:=(?!=)|:)|{_IMPORT}.*{name}")
    return any(map(declared.search, lines))


def _new_home(code: Code, old: str, symbol: str) -> str | None:
    """Find where a definition went. A plain word such as `run` is defined in many places, and shows nothing."""
    if not (_COINED.search(symbol) or symbol[0].isupper()):
        return None
    found = [path for path in code.definers(symbol) if path != old and (_TEST.search(old) or not _TEST.search(path))]
    nearest = sorted(found, key=lambda path: -len(posixpath.commonprefix([old, path])))[:MAX_HOMES]
    before = code.when_it_had(old, symbol) if nearest else None  # a namesake that was there already is another thing
    return next((path for path in nearest if not before or symbol not in before.defined(path)), None)
