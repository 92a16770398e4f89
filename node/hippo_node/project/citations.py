"""The code that a lesson depends on: finding it in the lesson's text, and checking that it is still there.

A citation is `PATH`, `PATH:SYMBOL`, or `MANIFEST:PIN` such as `pyproject.toml:pytest<8.3`. A name in a text becomes one
only if the project has it at the time, so a lesson may speak freely of other people's code, and only if the
lesson does not want it gone.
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
from hippo_node.project.manifests import is_manifest, scripts_in
from hippo_node.project.symbols import is_program
from hippo_node.project.unwanted import unwanted_in
from hippo_proto.errors import InvalidInputError

MAX_NAMED = 12
READ_CHARACTERS = 4000  # of a lesson
MAX_MANIFESTS = 50
MAX_LINE = 300
MAX_HOMES = 3  # of a coined name; any one will do, since the check follows it to the others
NO_HISTORY = "this clone lacks the history to tell whether it was renamed"

_ROUTE = r"(?<=/)\[\[?[\w.-]++\]\]?|(?<=/)\([\w.-]++\)(?=/)"  # as in app/(shop)/[id]/page.tsx
_PATH = re.compile(rf"(?<![\w./@:~$*-])(?:[\w./@$+-]++|{_ROUTE})++(?![*{{]|(?<=/)<)")
_FILE_LIKE = re.compile(r"/|\.[A-Za-z]\w*$|^[A-Z][a-z]+file$")
_START = re.compile(r"^(?:@/?|/|(?:\.\.?/)++)")  # of a mention, an import or a link
_WORD = re.compile(r"(?<![\w/-])[A-Za-z_]\w{2,}+(?![/-]\w)", re.ASCII)
_MEMBER = re.compile(r"(?<![\w/-])([A-Z]\w++)(?:\.|::|#)([A-Za-z_]\w++)(?![/-]\w)", re.ASCII)
_TASK = re.compile(r"(?<![\w-])(?:(make|just)|(?:npm|pnpm|yarn|bun)(?: run)?) (\w++(?:[:-]\w++)*+)")
_TASK_FILES = {"make": ("Makefile", "GNUmakefile", "makefile"), "just": ("justfile", "Justfile"), "": ("package.json",)}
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
    """Find the cited code, following a file that was renamed and a definition that went to another file.

    What is not checked out is taken to be there. Without the history, only a file's name shows where it went.
    """
    if code.is_left_out(cited.path):
        return Finding(cited)
    if path := cited.path if code.exists(cited.path) else code.renamed(cited.path):
        found = Finding(cited._replace(path=path), "" if path == cited.path else f"{cited.path} is now {path}")
    elif code.renames.can_follow(cited.path):
        found = Finding(None, f"{cited.path} is gone")
    elif len(namesakes := code.ending_with(posixpath.basename(cited.path))) == 1:
        found = Finding(cited._replace(path=(path := namesakes[0])), f"{cited.path} is now {path}")
    else:
        found = Finding(None, f"{cited.path} is gone, and {NO_HISTORY}")
    if not cited.name or (path and code.is_left_out(path)):
        return found
    if pin := pins.parse_pin(cited.name):
        has_left = not path or pins.declaration(code, path, pin.package) is None
        if has_left and (home := _pinned_in(code, pin, "")) and pins.declaration(code, home, pin.package):
            return Finding(cited._replace(path=home), f"{pin.package} is now in {home}")
        return Finding(None, why) if path and (why := pins.departure(code, path, pin)) else found
    return _check_symbol(code, cited, path, found)


def _check_symbol(code: Code, cited: Citation, path: str | None, found: Finding) -> Finding:
    """Find a symbol, given where its file is now and what was found of that."""
    *owners, symbol = re.split(r"\.|::|#", cited.name)
    owner = owners[-1] if owners and owners[-1][:1].isupper() and is_program(cited.path) else ""
    if not symbol or (path and owners and cited.name in _COMMENT.sub("", code.text(path))):  # such as `requests.get`
        return found
    has_owner = not owner or bool(path and _has(code, path, owner))
    if path and has_owner and _has(code, path, symbol):
        has_left = bool(owner) and _lacks_member(code.text(path), owner, symbol)
        return Finding(None, f"{symbol} is no longer in {owner}, in {path}") if has_left else found
    lost = symbol if has_owner else owner
    if (home := _new_home(code, cited.path, lost)) and (has_owner or _has(code, home, symbol)):
        return Finding(cited._replace(path=home), f"{lost} is now in {home}")
    return Finding(None, f"{lost} is no longer in {path}") if path else found


def is_dependency(code: Code, path: str, text: str) -> bool:
    """Whether a lesson could depend on a file or folder: other clones will have it, and it is not to be avoided."""
    name = posixpath.basename(path)
    is_output = name in pins.LOCK_FILES or name.endswith((".lock", ".lockb", ".log"))
    return not is_output and not _is_unwanted(name, text[:READ_CHARACTERS]) and code.will_be_in_clones(path)


def named_in(code: Code, texts: Sequence[str], folders: Sequence[str] = ()) -> list[tuple[str, ...]]:
    """Return, for each text, citations of the files, symbols and pinned versions that it names.

    `folders` has the package in which each was written, where its names are looked up first.
    """
    texts = [text[:READ_CHARACTERS] for text in texts]
    marked = (word for text in texts for word, is_code in _words(text).items() if is_code)
    code.look_for([*marked, *(owner for text in texts for owner, _ in _MEMBER.findall(text))])
    return [_named(code, text, folder) for text, folder in zip(texts, folders or [""] * len(texts), strict=True)]


def _named(code: Code, text: str, folder: str) -> tuple[str, ...]:
    named = {token.rstrip(".-"): path for token in _path_tokens(text) if (path := _path(code, token, folder))}
    paths = union(named.values())
    symbols = [*_tasks(code, text, folder), *_symbols(code, text, paths, folder)]
    # A warning against a symbol ends with the symbol, unless it also says what to use.
    wanted = [each for each in symbols if not _is_unwanted(each.name, text)] or symbols
    alone = [path for token, path in named.items() if not _is_unwanted(token, text)]
    alone = [path for path in alone if all(symbol.path != path for symbol in symbols)]
    needed = [each for each in (*wanted, *map(Citation, alone)) if is_dependency(code, each.path, text)]
    return union(map(str, (*needed, *_pins(code, text, folder))))[:MAX_NAMED]


def _is_unwanted(name: str, text: str) -> bool:
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|[./]\w)", words) for words in unwanted_in(text))


def _path_tokens(text: str) -> Iterator[str]:
    for token in _PATH.findall(text):
        yield token
        if not token.isascii():  # some scripts put no space before or after a path
            yield from re.findall(r"(?<![!-~])[!-~]++(?<=\w)", token)


def _path(code: Code, token: str, folder: str) -> str | None:
    """Find what a word names: a file, a folder, or a module as it is imported."""
    if not _FILE_LIKE.search(token := token.rstrip(".-")):
        return None
    name = _START.sub("", token).rstrip("/")
    if token.startswith(("/", "../")):  # a link to a file, and not a route or a place on the disk
        return name if "." in posixpath.basename(name) and name in code.ending_with(name) else None
    modules = (f"{name}.{ending}" for ending in ("ts", "tsx", "js", "jsx"))
    for each in (token.rstrip("/"), name, *(modules if "/" in name else [f"{name.replace('.', '/')}.py"])):
        if found := code.ending_with(each):
            exact = [path for path in (posixpath.join(folder, each), each) if path in found]
            return exact[0] if exact else _only(found, folder)
    return None


def _words(text: str) -> dict[str, bool]:
    """Return the words outside paths, each with whether it may be a symbol even if the text names no file for it."""
    words: dict[str, bool] = {}
    for found in _WORD.finditer(text):
        word, before, after = found[0], text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        is_called = after == "(" and before != "."  # in `requests.get()`, it is someone else's
        is_marked = _COINED.search(word) or (before == "`" and text.startswith(("`", "?`", "!`"), found.end()))
        words[word] = words.get(word) or is_called or bool(is_marked and not is_tool(key(word)))
    return words


def _symbols(code: Code, text: str, paths: Sequence[str], folder: str) -> Iterator[Citation]:
    words = _words(text)
    for owner, member in _MEMBER.findall(text):
        homes = [path for path in (*paths, *code.definers(owner)) if {owner, member} <= code.defined(path)]
        homes = [path for path in homes if not _lacks_member(code.text(path), owner, member)]
        if path := _only(union(homes), folder):
            yield Citation(path, f"{owner}.{member}")
            words = {word: is_code for word, is_code in words.items() if word not in (owner, member)}
    for word, is_code in words.items():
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


def _tasks(code: Code, text: str, folder: str) -> Iterator[Citation]:
    """Cite the targets and scripts that the text runs, as in `make seed-db` and `npm run build`."""
    for runner, task in _TASK.findall(text):
        files = [path for name in _TASK_FILES[runner] for path in code.ending_with(name)][:MAX_MANIFESTS]
        having = [path for path in files if task in (code.defined(path) if runner else scripts_in(code.text(path)))]
        nearest = [path for place in (folder, "") for path in having if posixpath.dirname(path) == place]
        if path := nearest[0] if nearest else _only(having, folder):
            yield Citation(path, task)


def _pins(code: Code, text: str, folder: str) -> Iterator[Citation]:
    for pin in pins.pins_asked_for(text):
        if path := _pinned_in(code, pin, folder):
            yield Citation(path, str(pin))


def _pinned_in(code: Code, pin: pins.Pin, folder: str) -> str | None:
    """Find a manifest that has the package, and agrees with the pin."""
    manifests = sorted(filter(is_manifest, code.files), key=lambda path: (not path.startswith(folder), len(path)))
    declared = {path: pins.declaration(code, path, pin.package) for path in manifests[:MAX_MANIFESTS]}
    naming = [path for path in declared if declared[path] is not None]
    naming.sort(key=lambda path: (not path.startswith(folder), not declared[path]))  # a parent may set the version
    return next((path for path in naming if not pins.departure(code, path, pin)), None)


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
    if posixpath.basename(path) == "package.json":  # a script's name lingers in the commands of others
        return f'"{symbol}"' in text
    if symbol not in text or symbol in code.defined(path):
        return symbol in text
    if posixpath.basename(path) in _TASK_FILES["make"] and not symbol.isupper():  # it lingers in .PHONY and recipes
        return bool(re.search(rf"(?m)^[^\t#:=\n]*?(?<![\w-]){re.escape(symbol)}(?![\w-])[^#:=\n]*+(?:[:=]|$)", text))
    if not path.endswith(_CODE_ENDINGS) or symbol.isupper():  # a setting or a variable is often only a quoted name
        return bool(re.search(rf"{name}(?!-\w)", _COMMENT.sub("", text)))
    lines = (line[:MAX_LINE] for line in _COMMENT.sub("", _STRING.sub("", text)).splitlines() if symbol in line)
    declared = re.compile(rf"{_NO_EXPRESSION}{name}|{name}[?!]? *+(?:=(?!=)|:)|{_IMPORT}.*{name}")
    return any(map(declared.search, lines))


def _lacks_member(text: str, owner: str, member: str) -> bool:
    """Whether a class that inherits nothing has no word of a member, which may then be another class's."""
    start = r"^([ \t]*+)(?:(?:export|default|public|final|abstract) )*+class "
    found = re.search(rf"(?ms){start}{re.escape(owner)} ?[:{{]\r?$(.*?)(?=^\1(?:\w++ )*?class |\Z)", text)
    return bool(found and not re.search(rf"\b{re.escape(member)}\b", found[2]))


def _new_home(code: Code, old: str, symbol: str) -> str | None:
    """Find where a definition went. A plain word such as `run` is defined in many places, so its lines must match."""
    found = [path for path in code.definers(symbol) if path != old and (_TEST.search(old) or not _TEST.search(path))]
    nearest = sorted(found, key=lambda path: -len(posixpath.commonprefix([old, path])))[:MAX_HOMES]
    before = code.when_it_had(old, symbol) if nearest else None  # a namesake that was there already is another thing
    if not (_COINED.search(symbol) or symbol[0].isupper() or "-" in symbol):
        opening = before and before.opening(old, symbol)
        nearest = [path for path in nearest if opening and code.opening(path, symbol) == opening]
    return next((path for path in nearest if not before or symbol not in before.defined(path)), None)
