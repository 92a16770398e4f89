"""An error's signature: its text without what changes from run to run, and whether two signatures agree. Pure."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from hippo_engine.local.text import CONTROLS
from hippo_engine.search.analysis import STOP_WORDS
from hippo_engine.secrets import redact
from hippo_engine.words.spelling import key
from hippo_engine.words.vocabulary import is_conventional, is_ordinary

MAX_LINES = 4
TELLING_WORDS = 4  # a line with fewer cannot stand for an error by itself

# A tool says what went wrong at the start or at the end. Only that much is read, and only this much of a line, so no
# input can make the patterns below slow.
HEAD_CHARACTERS = 16_000
TAIL_CHARACTERS = 48_000
LINE_CHARACTERS = 400

PLACEHOLDER = re.compile(r"<(?:path|file|url|address|version|id|time|n)>")
SOURCE_FILE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|vue|svelte|c|cc|cpp|cxx|o|rs|go|java|kt|scala|cs|swift|rb|php|pl|sh|sql|exs?|hs|dart)$"
)

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][0-9A-Z])")
_QUOTES = str.maketrans(dict.fromkeys('‘’“”«»`"', "'"))
_LOCATION = re.compile(r"^\S+?(?:(?::\d+)+:|\.\w+(?::\d+)+|: (?:line )?\d+:|\(\d+,\d+\):)(?: -)? ")
_SECTION = re.compile(r"(?:[^\s:]+:)?\(\.[\w.]+\+0x[0-9a-f]+\): ")  # where in an object file the linker was
_PATH = re.compile(
    r"""(?x) (?<![\w.@<>+-]) (?:
        (?<=') (?: (?:[A-Za-z]:|\.\.?) [/\\] | ~?/ ) [^'\n]++ (?=')            # quoted, so it may hold spaces
      | (?:file://)? (?:[A-Za-z]:|~|\.\.?|(?=/)) (?:[/\\]++[\w.@+~%=-]++)++ /?   # from a root
      | [\w.@+-]++ (?:[/\\][\w.@+-]++)++ (?<!\w\.)                          # relative
      | [\w-]++ (?:\.[\w-]++)++                                            # perhaps a file
    ) (?::\d+)*+"""
)
_ROOTED = re.compile(r"file:|[A-Za-z]:|[~/\\]|\.\.?[/\\]")
_LIBRARY_FILE = re.compile(r"\.(?:h|hpp|pm|so|dylib|dll)(?:\.\d+)*$|\.lock$")
_SOUGHT_AFTER = re.compile(r"'?:? (?:no such file|(?:command )?not found|does not exist|cannot open)", re.IGNORECASE)
_SOUGHT_BEFORE = re.compile(r"(?:no such file or directory(?:, \w+)?:?|find module|open file|not found:) '?$", re.I)
_BEFORE_PATHS = {
    "<url>": r"\b(?!file:)[a-z][a-z0-9+]{1,12}://[^\s'<>)]*[^\s'<>).,:;]|\b[\w.+-]+@[\w-]+\.[a-z][\w.]+(?::[\w./-]+)?",
    "<time>": r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d[:_]\d\d[\d:_.,]*Z?)?|\b\d\d:\d\d:\d\d(?:\.\d+)?",
    "<address>": r"\b0x[0-9a-fA-F]{5,}\b|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|(?:\blocalhost|\[?::1?\]?):\d+",
}
_AFTER_PATHS = {
    "<id>": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b"
    r"|\b[0-9A-F]{12,}\b",
    "<version>": r"(?<![\w.])v?\d+(?:\.(?:\d+|x))+(?:[-+.]?[a-z]+\.?\d+)?\b|(?<=python)\d\.\d+",
    # The number in `Errno 13` or `HTTP 403` says which error it is.
    "<n>": r"(?i)(?<![\w-])(?<!errno )(?<!error )(?<!http )(?<!status )(?<!error: )\d+(?:[kmg]i?b|m?s)?\b",
}
_REFUSED = re.compile(r"(?i)refused|(?:could ?n[o']t|can(?:not|'t)|failed to|unable to) (?:connect|reach)")
# A port from 30000 on was most likely picked for that one run.
_LOCAL_PORT = re.compile(
    r"(?:\blocalhost|\b127\.0\.0\.1|\b0\.0\.0\.0|\[?::1\]?)(?:'?:'?|['),]* port[ =]?)(?P<port>\d{2,4}|[12]\d{4})\b"
)

SAME = 1.0
SAME_BUT_FOR_NAMES = 0.97
KEPT_FOR_EACH_CHANGED = 1.5  # words

_TOKEN = re.compile(r"(?<!\w)'[^' ]{1,120}'(?!\w)|<\w+>|\w+(?:[-./]\w+)*@?")
_CODE = re.compile(r"\b(?:[A-Z]{1,4}\d{3,5}|E(?!RROR|NOENT)[A-Z]{4,}|ERR_\w+)\b")
_CODE_OR_EXCEPTION = re.compile(rf"{_CODE.pattern}|ENOENT|[\w.]*[a-z](?:Error|Exception)")
# What follows one of these is a name, even if it is as plain a word as `orders`.
_BEFORE_A_NAME = re.compile(
    r"class|struct|function|method|variable|field|type|table|view|column|relation|index|role|branch|tag|refspec|target"
    r"|workspace|name"
)

_NAME = r"'?(?:<path>/)?(?P<name>[\w@.][\w@./+-]*)"
# In these errors the name is the point: another missing module needs another fix.
_SOUGHT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:no module named|cannot import name|has no attribute|undefined reference to|can(?:not|'t) (?:find|locate)"
        r"(?: module| package| crate for)?|no such file or directory(?:, \w+)?:|missing script:|not found:|KeyError:"
        r"|distribution found for|satisfies the requirement|no rule to make target|unresolved import|no such \w+:"
        rf"|unrecognized (?:[\w-]+ )?(?:option|arguments):?|unknown (?:option|command):?) (?:-l|-*){_NAME}",
        rf"(?<![\w@./+-])(?:-l)?{_NAME}'?(?:: no such file|:? (?:command )?not found|: cannot open shared)",
        rf"(?<![\w@./+-]){_NAME}'? is not defined(?! by)",
        rf"(?:function|type|extension) {_NAME}(?:\(.*\))?'? (?:does not exist|is not available)",
    )
]
# Here the missing name is the project's own, and the cause is the same whatever it is.
_OWN_NAME = re.compile(r"partially initialized|Named export|(?:vtable|typeinfo) for")


def plain_lines(output: str) -> list[str]:
    """The lines at both ends of a command's output, without colours or secrets."""
    if len(output) > HEAD_CHARACTERS + TAIL_CHARACTERS:
        # Whole lines only, since half of a secret is no longer recognised as one.
        head, tail = output[:HEAD_CHARACTERS].rpartition("\n")[0], output[-TAIL_CHARACTERS:].partition("\n")[2]
        output = f"{head}\n{tail}"
    text = CONTROLS.sub("", _ESCAPE.sub("", output).replace("\r\n", "\n").replace("\r", "\n"))
    return [line[:LINE_CHARACTERS].rstrip() for line in redact(text).text.split("\n") if line.strip()]


def normalise(line: str) -> str:
    """Return one line, with placeholders for its paths, versions, numbers and addresses, and one kind of quote."""
    line = _SECTION.sub("", " ".join(line[:LINE_CHARACTERS].translate(_QUOTES).split()))
    while located := _LOCATION.match(line):
        line = line[located.end() :]
    if _REFUSED.search(line) and (local := _LOCAL_PORT.search(line)):  # the port says which service is down
        before, after = _with_placeholders(line[: local.start()]), _with_placeholders(line[local.end() :])
        return f"{before}localhost:{local['port']}{after}"
    return _with_placeholders(line)


def refused_port(line: str) -> str:
    """The port of this machine on which a line says that nothing listens, if any."""
    return local["port"] if _REFUSED.search(line) and (local := _LOCAL_PORT.search(line)) else ""


def _with_placeholders(line: str) -> str:
    for placeholder, pattern in _BEFORE_PATHS.items():
        line = re.sub(pattern, placeholder, line)
    line = _PATH.sub(_path, line)
    for placeholder, pattern in _AFTER_PATHS.items():
        line = re.sub(pattern, placeholder, line)
    return line


def _path(found: re.Match[str]) -> str:
    """A file keeps its name if it is the same in every project, or if it is the very thing that was not found."""
    path = re.sub(r"(?::\d+)+$", "", found[0])
    stop = path[len(path.rstrip(".")) :]
    *folders, name = re.split(r"[/\\]+", path.rstrip("./\\"))
    is_source = SOURCE_FILE.search(name)
    is_sought = _SOUGHT_AFTER.match(found.string, found.end()) or _SOUGHT_BEFORE.search(found.string, 0, found.start())
    if not folders:
        return "<file>" if is_source and not is_sought and not is_conventional_source(name) else path
    if not _ROOTED.match(path) and len(folders) == 1 and (_LIBRARY_FILE.search(name) or "." not in name):
        return path  # openssl/ssl.h, origin/main, @scope/package
    is_program = folders[-1] == "bin"
    is_well_known = "." in name and not is_source and (is_conventional(key(name)) or _LIBRARY_FILE.search(name))
    return (name if is_program else f"<path>/{name}" if is_sought or is_well_known else "<path>") + stop


def is_conventional_source(name: str) -> bool:
    """Whether a name is the same in every project. Node.js is no file, and setup.py is the same file everywhere."""
    return name.lower() in ("node.js", "next.js", "vue.js", "setup.py") or ".config." in name


def agreement(signature: str, lines: Sequence[str]) -> float:
    """Return `SAME` or `SAME_BUT_FOR_NAMES` if each line of the signature is among the error's lines, or else 0."""
    known = [normalise(line) for line in signature.splitlines()[:MAX_LINES] if line.strip()]
    return min((max(_alike(each, line) for line in lines) for each in known), default=0.0)


def quotes(text: str, signature: str) -> bool:
    """Whether a text has the words of a signature in a row, with anything in the placeholders' places."""
    parts = (" ".join(re.findall(r"\w+", part.lower())) for part in PLACEHOLDER.split(signature))
    words = " ".join(re.findall(r"\w+", text.lower()))
    return all(f" {part} " in f" {words} " for part in parts if part) and not is_vague(signature)


def is_vague(signature: str) -> bool:
    """Whether a signature says too little, as "Permission denied" is, which any tool may say."""
    words = _TOKEN.findall(normalise(signature))
    return len(words) < TELLING_WORDS and not any(map(_CODE_OR_EXCEPTION.fullmatch, words))


def sought_names(line: str) -> set[str]:
    """What a normalised line says is missing."""
    if _OWN_NAME.search(line):
        return set()
    found = (match["name"].rstrip(".") for pattern in _SOUGHT for match in pattern.finditer(line))
    return {name for name in found if len(name) > 1 and name.lower() not in STOP_WORDS}


def error_codes(text: str) -> set[str]:
    """Find error codes, such as E0382 and ERESOLVE.

    ENOENT, like an exception's name, is shared by too many errors to tell one.
    """
    return set(_CODE.findall(text))


def _alike(known: str, line: str) -> float:
    ours, theirs = _TOKEN.findall(line), _TOKEN.findall(known)
    if theirs and f" {' '.join(theirs)} ".lower() in f" {' '.join(ours)} ".lower():
        return SAME if len(theirs) == len(ours) else SAME_BUT_FOR_NAMES
    if sought_names(known) != sought_names(line) or refused_port(known) != refused_port(line):
        return 0.0
    kept = changed = 0
    for verb, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        mine, other = ours[start:end], theirs[their_start:their_end]
        if verb == "equal":
            kept += sum(1 + token.count("-") for token in mine)
        elif _are_names(mine, other, after=ours[start - 1] if start else ""):
            changed += max(len(mine), len(other))
        else:
            return 0.0
    return SAME_BUT_FOR_NAMES if kept >= max(TELLING_WORDS, KEPT_FOR_EACH_CHANGED * changed) else 0.0


def _are_names(mine: list[str], other: list[str], after: str) -> bool:
    """Whether the words in which two messages differ were filled in, as opposed to being of the message itself."""
    if after in ("argument", "flag", "option") or any(map(_CODE_OR_EXCEPTION.fullmatch, mine + other)):
        return False
    if len(mine) == len(other) == 1 and _BEFORE_A_NAME.fullmatch(after):
        return True
    return not all(part.isalpha() and is_ordinary(part.lower()) for word in mine + other for part in word.split("-"))
