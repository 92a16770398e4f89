"""Checking a lesson's triggers, and reading its paths as `.gitignore` does. Pure."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from hippo_engine.local.text import split_list
from hippo_engine.words.aliases import all_spellings
from hippo_node.model import Memory, union
from hippo_proto.errors import InvalidInputError

MAX_STARS = 3  # in one name, and `**` in one path: each more multiplies the time to match
MAX_ALTERNATIVES = 32
_WILDCARD = re.compile(r"\[[^]]*]|[*?\\]")
# A space parts two paths only after a whole one, since a folder's name may have one.
_GAP = re.compile(r"((?:[/*}]|\.[A-Za-z]\w*+)[\"'`”’]?) ++(?=\S*[/*.])")
_PLACEHOLDERS = re.compile(r"(?: (?:<[\w -]+>|\.\.\.|…)){1,9}$")
_ROUTE = re.compile(r"(?<![^/])\[(?=[.\w]{2,}])")
_WINDOWS_SLASH = re.compile(r"\\(?![][#!?, ])")


def check_triggers(memory: Memory) -> None:
    """Raise InvalidInputError for a trigger that could never work."""
    if (memory.unless or memory.after) and not memory.before:
        raise InvalidInputError("`unless` and `after` narrow a `before`. Give the command that the lesson applies to.")
    for words in (*memory.before, *memory.after):
        if re.search(r"[|;&\n*]", words):
            raise InvalidInputError(f"{words[:80]!r} should be the first words of one command, such as 'npm install'.")
    patterns_of(memory.paths)


def split_commands(typed: Iterable[str]) -> tuple[str, ...]:
    """Return triggers without a prompt's `$`, backticks, or placeholders at their end. A comma and a space part two."""
    parts = (part for each in typed for part in re.split(r",(?:\s+|$)", each))
    bare = (part.strip().strip("`").removeprefix("$ ") for part in parts)
    return union(filter(None, (_PLACEHOLDERS.sub("", part).strip() for part in bare)))


def split_paths(typed: Iterable[str]) -> tuple[str, ...]:
    """Return one glob to an item, without comments, quotes or Windows' backslashes.

    An exclusion narrows what comes before it, so leading ones go last, and those that stand alone narrow all files.
    """
    lines = (_GAP.sub(r"\1,", re.sub(r"(?<!\\)\s#.*", "", line)) for each in typed for line in each.splitlines())
    parts = (part.strip("\"'`“”‘’") for line in lines for part in split_list(line))
    globs = union(_WINDOWS_SLASH.sub("/", part) for part in parts if part)
    leading = tuple(takewhile(is_exclusion, globs))
    return (*(globs[len(leading) :] or ("*",)), *leading) if leading else globs


def is_exclusion(glob: str) -> bool:
    return glob.startswith("!")


def map_path(glob: str, change: Callable[[str], str]) -> str:
    """Change a glob, and keep it an exclusion if it is one."""
    return f"!{change(glob[1:])}" if is_exclusion(glob) else change(glob)


def under(folder: str, glob: str) -> str:
    """Name from the top of the project what a `.gitignore` in a folder would match with this glob."""
    start = f"{folder}/{'' if '/' in glob.rstrip('/') else '**/'}"
    return map_path(glob, lambda path: start + path.removeprefix("./").lstrip("/")) if folder else glob


def command_cues(trigger: str) -> list[str]:
    """Return, for each spelling, the pieces of text that every matching command holds, parted by spaces."""
    words = tuple(word.rstrip("/").rpartition("/")[2] for word in re.sub(r"['\"\\]", " ", trigger).split())
    return [re.sub(r" -\w\b", " -", " ".join(spelling)) for spelling in all_spellings(words or ("",))]


def patterns_of(globs: Sequence[str]) -> list[str]:
    """Return regular expressions, one of which matches each path, from the top of the project, that the globs do."""
    patterns: list[str] = []
    for glob in globs:
        own = _patterns(glob.removeprefix("!"))
        patterns = [f"(?!{'|'.join(own)}){each}" for each in patterns] if is_exclusion(glob) else [*patterns, *own]
    return patterns


@lru_cache(maxsize=4096)
def _patterns(glob: str) -> tuple[str, ...]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # slow to import, and a search does without

    patterns = []
    for each in spellings(glob):
        names = each.split("/")
        if max(names.count("**"), *(name.count("*") for name in names)) > MAX_STARS or ".." in names:
            raise InvalidInputError(f"The path {glob[:80]!r} has too many stars, or a `..`. Write a simpler one.")
        try:
            pattern, includes = GitIgnoreSpecPattern.pattern_to_regex(each)
            re.compile(pattern or "")
        except (ValueError, re.error):
            pattern = None
        if not pattern or not includes:
            raise InvalidInputError(f"The path {glob[:80]!r} matches no file. Write it as src/api/ or *.css.")
        patterns.append(re.sub(r"\(\?P<\w+>", "(?:", pattern))  # a group's name cannot be used twice
    return tuple(patterns)


def spellings(glob: str) -> list[str]:
    """Expand `{a,b}`, which people write though git does not read it, and anchor a leading `./`.

    `[id]` is also taken as it stands, since web frameworks name files so.
    """
    found = [re.sub(r"^\./", "/", glob).replace("[[...", r"\[\[...")]
    while choice := re.search(r"\{([^{}]*,[^{}]*)}", found[0]):
        found = [each.replace(choice[0], word.strip(), 1) for each in found for word in choice[1].split(",")]
        if len(found) > MAX_ALTERNATIVES:
            raise InvalidInputError(f"The path {glob[:80]!r} has too many alternatives. Write a simpler one.")
    return list(union(found, (_ROUTE.sub(r"\\\g<0>", each) for each in found)))


def path_cues(glob: str) -> list[str]:
    """Return, for each spelling, the pieces of text that every matching path holds, parted by spaces."""
    included = [] if is_exclusion(glob) else spellings(glob)
    return [" ".join(_WILDCARD.sub(" ", each).replace("/", " ").split()) for each in included]


def folders_of(globs: Iterable[str]) -> list[str]:
    """Return the folders or files outside which these globs match nothing. "" is the whole project."""
    found = []
    for each in (each for glob in globs if not is_exclusion(glob) for each in spellings(glob)):
        fixed = _WILDCARD.split(each)[0]
        is_anchored = "/" in each.rstrip("/")
        found.append((fixed if fixed == each else fixed.rpartition("/")[0]).strip("/") if is_anchored else "")
    return list(dict.fromkeys(found))
