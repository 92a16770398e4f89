"""The YAML front matter of a Markdown file."""

import json
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

from hippo_proto.errors import InvalidInputError

MAX_CHARACTERS = 32 * 1024

_BLOCK = re.compile(
    r"(\s*+---[ \t]*+\n)"
    r"(?=(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+(?:[\w\"'-]++ ?:|\{|---))"  # not a ruled line above prose
    r"((?s:.*?\n)??)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)"
)
_UNQUOTED = re.compile(r"(?m)^([\w-]++:|[ \t]*+-(?= ))[ \t]*+(?![|>][+-]?[ \t]*+$)(\S.*+)$")


class Document(NamedTuple):
    fields: dict[str, Any]  # keys are in lower case; a value is text, or a list or mapping of values
    body: str  # after one blank line for each line of front matter, so that line numbers hold


def split_front_matter(text: str, known: Collection[str] = ()) -> Document:
    """Split a text into its front matter and its body.

    Every scalar stays text, so `1.10` and `no` are read as they were typed, and a switch is `"true"`.
    Raises InvalidInputError if the front matter cannot be read, or has a key outside `known` when that is given.
    """
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    if not (found := _BLOCK.match(text)):
        return Document({}, text)
    fields = {key.lower(): value for key, value in _mapping("\n" * found[1].count("\n") + found[2]).items()}
    for key in fields:
        if known and key not in known:
            near = get_close_matches(key, known, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(known)}."
            raise InvalidInputError(f"The front matter has an unknown key, {key[:40]!r}. {advice}")
    return Document(fields, "\n" * found[0].count("\n") + text[found.end() :])


def _mapping(source: str) -> dict[str, Any]:
    import yaml  # slow to import

    def load(text: str) -> dict[str, Any]:
        fields = yaml.load(text, yaml.BaseLoader) or {}  # it builds only text, lists and mappings
        if not isinstance(fields, dict):
            raise yaml.YAMLError
        return fields

    def quoted(line: re.Match[str]) -> str:
        try:
            load(f"key: {line[2]}")
        except yaml.YAMLError:
            return f"{line[1]} {json.dumps(line[2].rstrip(), ensure_ascii=False)}"
        return f"{line[1]} {line[2]}"

    if len(source) > MAX_CHARACTERS:
        raise InvalidInputError(f"The front matter is over the limit of {MAX_CHARACTERS // 1024} KiB. Shorten it.")
    try:
        try:
            return load(source)
        except yaml.YAMLError:  # people leave `*.ts` and `Style: strict` unquoted, and so does Cursor's editor
            return load(_UNQUOTED.sub(quoted, source))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InvalidInputError(f"The front matter is not valid YAML{where}. Correct it.") from None
