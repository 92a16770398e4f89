"""The symbols that a file defines, and the hosts and people that it names.

Patterns, not parsers: a file that is half edited, or written for a newer language version, must still give up its
names, and a parser costs several times as much. Each pattern starts at a line's beginning.
"""

import re
from collections.abc import Iterator

from hippo_node.project import names
from hippo_node.project.names import Name

MAX_SOURCE_BYTES = 2 * 1024**2

_NAME = r"([^\W\d]\w*+)"
_DASHED_NAME = r"([^\W\d][\w-]*+)"
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]++\))?|public|private|protected|internal|static|final|abstract|open"
    r"|sealed|data|inline|async|suspend|unsafe|extern|partial|readonly|typedef|case|annotation|value|local"
    r"|get|set) ){0,5}"
)
_DEFINERS = (
    "class|interface|enum class|enum|struct|union|trait|type|typealias|record|object|protocol|namespace|module|mod"
    "|def|defp|defmodule|fn|fun|func|function|macro_rules!|#define|message|service|rpc|model|input"
)
_RECEIVER = r"(?:\([^()\n]{1,80}\) |<[^<>\n]{1,80}> |self\.)?"
_DEFINITION = rf"[ \t]*+{_MODIFIERS}(?:const )?(?:{_DEFINERS})\*? {_RECEIVER}(?:\w++(?:\.|::)){{0,5}}{_NAME}"
_TOP_VARIABLE = rf"{_MODIFIERS}(?:const|let|var|val|static) {_NAME}"
_ARROW_FUNCTION = rf"[ \t]++const {_NAME} = (?:async |useCallback\()?\([^()\n]{{0,200}}+\)(?::[^=\n]{{1,80}}+| )=>"
_ASSIGNED_FUNCTION = rf"[ \t]*+(?:module\.exports = function |(?:\w++\.){{1,3}}(?=\w++ = (?:async )?function\b)){_NAME}"
_TOP_ASSIGNMENT = rf"(?:export )?{_NAME} ?(?::[^=\n]{{1,80}})?=(?!=)"
_CONSTANT = r"[ \t]*+(?=[^=\n]*+=)(?:[\w<>\[\]]++ ){0,5}([A-Z][A-Z0-9]*+_[A-Z0-9_]++)(?::[^=\n]{1,40})? *+=(?!=)"
_METHOD = rf"[ \t]++{_MODIFIERS}{_NAME}\([^()\n]{{0,200}}+\)(?::[^{{\n]{{1,80}}+| )\{{"
_TYPED_METHOD = rf"[ \t]*+(?!return|new|throw|else|await|override)(?:[\w<>\[\],.?:*&]++ ){{1,6}}[*&]?{_NAME}\("
_GO_TYPE_IN_BLOCK = rf"\t{_NAME} ++(?:struct|interface) ?\{{"
_OVERRIDE = r"[ \t]*+@Override\s{1,40}+.*+"  # captures nothing: the name belongs to whoever declared it
_SQL_OBJECT = (
    r"(?i:[ \t]*+create (?:or replace |unique |materialized )?(?:table|view|index|function|procedure|trigger|type"
    rf'|schema) (?:if not exists )?(?:["`]?\w++["`]?\.)?["`]?){_NAME}'
)
_TERRAFORM_BLOCK = rf'(?:(?:resource|data) "\w++"|module|variable|output) "{_DASHED_NAME}'
_RESOURCE_NAME = rf"(?:metadata:\r?\n ++name|[ ]*+(?:namespace|container_name|hostname)): [\"']?{_DASHED_NAME}"
_SECOND_LEVEL_KEY = r"  ([a-z]\w*+-[\w-]++):\r?$"  # a Compose service or a CI job
_SHELL_FUNCTION = rf"{_DASHED_NAME} ?\(\)"
_TARGET = rf"{_DASHED_NAME}:(?!=)"

_PATTERNS_BY_SUFFIX = {
    "py pyi": (_DEFINITION, _TOP_ASSIGNMENT, _CONSTANT, _SQL_OBJECT),
    "js jsx mjs cjs ts tsx mts cts vue svelte astro": (
        _DEFINITION,
        _TOP_VARIABLE,
        _ARROW_FUNCTION,
        _ASSIGNED_FUNCTION,
        _CONSTANT,
        _METHOD,
    ),
    "go": (_DEFINITION, _TOP_VARIABLE, _GO_TYPE_IN_BLOCK),
    "rs kt kts scala swift rb rake php ex exs lua zig": (_DEFINITION, _TOP_VARIABLE, _CONSTANT),
    "java groovy cs dart c h cc cpp hpp m": (_OVERRIDE, _DEFINITION, _CONSTANT, _TYPED_METHOD),
    "proto graphql gql prisma thrift": (_DEFINITION,),
    "sql": (_SQL_OBJECT,),
    "tf hcl": (_TERRAFORM_BLOCK,),
    "yaml yml": (_RESOURCE_NAME, _SECOND_LEVEL_KEY),
    "sh bash zsh": (_DEFINITION, _SHELL_FUNCTION, _CONSTANT),
    "env example sample": (_CONSTANT,),
    "makefile mk justfile": (_TARGET,),
}
_SYMBOLS = {
    suffix: re.compile("\n(?:" + "|".join(patterns) + ")", re.MULTILINE)
    for suffixes, patterns in _PATTERNS_BY_SUFFIX.items()
    for suffix in suffixes.split()
}

# Members that a line alone may not show. A lesson can cite them, but they say too little to be private names.
_MEMBER_START = rf"[ \t]*+{_MODIFIERS}(?:override )?[*#]?{_NAME}"
_TYPE_PARAMETERS = r"(?:<[^()\n]{1,200}>)?"
_PARAMETERS = r"\((?:[^()]{1,1000}+|\([^()]{0,200}+\)){0,20}+\)"
_LONG_METHOD = rf"{_MEMBER_START}{_TYPE_PARAMETERS}{_PARAMETERS}(?::[^;\n]{{1,200}}| )\{{"
_ARROW_FIELD = (
    rf"{_MEMBER_START}(?::[^=\n]{{1,80}}+| )= (?:async )?{_TYPE_PARAMETERS}(?:{_PARAMETERS}|\w++)"
    r"(?::[^=\n]{1,200}+| )=>"
)
_BELOW_ITS_TYPE = rf"\w[\w *]{{0,80}}+\r?\n{_NAME} ?\("
_ENUM = rf"[ \t]*+{_MODIFIERS}(?:const )?enum [^{{;]{{1,100}}+\{{((?:[^{{}}]++|\{{[^{{}}]*+\}}){{0,2000}}+)"
_GO_BLOCK = r"(?:const|var) \(((?:.*+\n(?!\))){0,2000}+.*+)"
_ENTRY = re.compile(r"(?m)^[ \t]++(\w++)(?= *+(?:[,;=({]|//|\r?$)| ++[\w.*\[\]]++ *+(?:=|\r?$))")
_MEMBERS = {
    suffix: [re.compile(f"\n{pattern}") for pattern in patterns]
    for suffixes, patterns in {
        "js jsx mjs cjs ts tsx mts cts vue svelte astro": (_LONG_METHOD, _ARROW_FIELD, _ENUM),
        "go": (_GO_BLOCK,),
        "rs java kt cs dart": (_ENUM,),
        "c h cc cpp hpp m": (_BELOW_ITS_TYPE, _ENUM),
    }.items()
    for suffix in suffixes.split()
}
_STARTS_LINE = re.compile(rf"{_MEMBER_START}(?![.\w])")

_PROSE_AND_SETTINGS = re.compile("md|mdx|rst|txt|toml|json|ini|cfg|conf|properties|xml|gradle|tfvars|dockerfile")
_GENERATED = (".min.js", "-lock.json", "-lock.yaml")

_HOST = r"([A-Za-z0-9][A-Za-z0-9.-]{2,200}+)"
_URL_HOST = re.compile(rf"://(?:[^\s/@]{{1,200}}+@)?{_HOST}")
_HOST_SETTINGS = [  # one for each word, since a pattern that begins with fixed letters is found many times faster
    re.compile(rf"{word}s?[\"']? ?[:=][ \[]*+[\"']?{_HOST}(?![\w(])")
    for word in ("host(?:name)?", "domain", "server", "endpoint")
]
_HOST_ENDING = re.compile(r"\.(?:com|net|org|io|dev|app|cloud|ai|co|[a-z]{2}|\d+)$")
_HANDLE = re.compile(r"@([\w-]+)")


def defined_in(path: str, text: str) -> set[str]:
    pattern = _SYMBOLS.get(_suffix(path), _SYMBOLS["sh"] if text.startswith("#!") else None)
    return {found[found.lastindex] for found in pattern.finditer(f"\n{text}") if found.lastindex} if pattern else set()


def declared_in(path: str, text: str) -> set[str]:
    """Return all that a lesson may cite in a file: its definitions and members."""
    found = defined_in(path, text)
    for pattern in _MEMBERS.get(_suffix(path), ()):
        for name_or_block in pattern.findall(f"\n{text}"):
            found.update([name_or_block] if name_or_block.isidentifier() else _ENTRY.findall(name_or_block))
    return found


def member_at_start(path: str, line: str) -> str:
    """Return the name that a line may declare, though only the whole file can tell. "" if there is none."""
    found = _STARTS_LINE.match(line) if _suffix(path) in _MEMBERS else None
    return found[1] if found else ""


def is_program(path: str) -> bool:
    return _suffix(path) in _SYMBOLS.keys() - {"env", "yaml", "yml", "sql"}


def names_in(path: str, text: str) -> Iterator[Name]:
    for symbol in defined_in(path, text):
        yield from names.of_identifier(symbol)
    lowered = text.lower()
    settings = (host for setting in _HOST_SETTINGS for host in setting.findall(lowered) if _HOST_ENDING.search(host))
    for host in {*_URL_HOST.findall(text), *settings}:
        yield from names.of_host(host)
    if _suffix(path) == "codeowners":
        for handle in _HANDLE.findall(text):
            yield from names.of_person(handle)


def is_source(path: str) -> bool:
    suffix = _suffix(path)
    may_be_script = "." not in path.rpartition("/")[2]
    is_known = suffix in _SYMBOLS or may_be_script or _PROSE_AND_SETTINGS.fullmatch(suffix)
    return bool(is_known) and not path.endswith(_GENERATED)


def _suffix(path: str) -> str:
    """The extension, or the name of a file that has none."""
    name = path.rpartition("/")[2].lower()
    return "env" if name.startswith(".env") else name.rpartition(".")[2]
