"""Taking out of an error message whatever differs between two machines or two runs. Pure."""

import re

from hippo_engine.secrets import redact
from hippo_node.profile.spelling import key
from hippo_node.profile.vocabulary import is_conventional
from hippo_proto.text import CONTROLS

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


def plain_lines(output: str) -> list[str]:
    """The lines at both ends of a command's output, without colours or secrets."""
    if len(output) > HEAD_CHARACTERS + TAIL_CHARACTERS:
        # Whole lines only, since half of a secret is no longer recognised as one.
        head, tail = output[:HEAD_CHARACTERS].rpartition("\n")[0], output[-TAIL_CHARACTERS:].partition("\n")[2]
        output = f"{head}\n{tail}"
    text = CONTROLS.sub("", _ESCAPE.sub("", output).replace("\r\n", "\n").replace("\r", "\n"))
    return [line[:LINE_CHARACTERS].rstrip() for line in redact(text).text.split("\n") if line.strip()]


def normalise(line: str) -> str:
    """One line, with placeholders for its paths, versions, numbers and addresses, and one kind of quote."""
    line = _SECTION.sub("", " ".join(line[:LINE_CHARACTERS].translate(_QUOTES).split()))
    while located := _LOCATION.match(line):
        line = line[located.end() :]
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
    """Node.js is no file, and setup.py is the same file everywhere."""
    return name.lower() in ("node.js", "next.js", "vue.js", "setup.py") or ".config." in name
