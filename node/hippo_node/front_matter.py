"""The YAML front matter of a Markdown file."""

import json
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from hippo_engine.local.text import split_list
from hippo_proto.errors import InvalidInputError

MAX_CHARACTERS = 32 * 1024

_BLOCK = re.compile(
    r"((?:\s*+<!--(?>(?s:.*?)-->))*+\s*+---[ \t]*+\n)"  # a licence may stand above it
    r"(?=(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+(?:[\w\"'-]++ ?:|\{|---))"  # not a ruled line above prose
    r"((?s:.*?\n)??)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)"
)
_UNQUOTED = re.compile(r"(?m)^([\w-]++:|[ \t]*+-(?= ))[ \t]*+(?![|>][+-]?[ \t]*+$)(\S.*+)$")


class Document(NamedTuple):
    fields: dict[str, Any]  # keys are in lower case; a value is text, or a list or mapping of values
    body: str  # after one blank line for each line of front matter, so that line numbers hold


def split_front_matter(text: str, known: Collection[str] = ()) -> Document:
    """Split a text into its front matter and its body.

    Every scalar stays text, so `1.10` and `no` are read as they were typed, and a switch is `"true"`. A key that is
    repeated has the list of its values.
    Raises InvalidInputError if the front matter cannot be read, or has a key outside `known` when that is given.
    """
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    if not (found := _BLOCK.match(text)):
        return Document({}, text)
    fields: dict[str, Any] = {}
    for key, value in _pairs("\n" * found[1].count("\n") + found[2]):
        fields[key] = [*_listed(fields[key]), *_listed(value)] if fields.get(key, value) != value else value
    for key in fields:
        if known and key not in known:
            near = get_close_matches(key, known, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(known)}."
            raise InvalidInputError(f"The front matter has an unknown key, {key[:40]!r}. {advice}")
    return Document(fields, "\n" * found[0].count("\n") + text[found.end() :])


def with_entries(text: str, entries: Mapping[str, str]) -> str:
    """Put these lines of YAML, by key, in place of what the front matter has for each. The rest stays as typed."""
    if not (found := _BLOCK.match(text)):
        return f"---\n{''.join(entries.values())}---\n\n{text}"
    block = found[2]
    for key, lines in entries.items():
        before, *after = re.split(rf"(?im)^{key} *:.*\n(?:(?:[ \t]*(?:#.*)?\n)*+[ \t-].*\n)*+", block)
        block = "".join([before, lines, *after])
    if not (block or found.start(2) > len("---\n")):
        return text[found.end() :].lstrip("\n")
    return text[: found.start(2)] + block + text[found.end(2) :]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _pairs(source: str) -> list[tuple[str, Any]]:
    import yaml  # slow to import

    def load(text: str) -> list[tuple[str, Any]]:
        if "!" in text and any(isinstance(token, yaml.TagToken) for token in yaml.scan(text, yaml.BaseLoader)):
            raise yaml.YAMLError  # YAML would drop `!src/gen/` as a tag
        loader: Any = yaml.BaseLoader(text)  # it builds only text, lists and mappings
        pairs = loader.construct_pairs(top, deep=True) if (top := loader.get_single_node()) else []
        if not all(isinstance(key, str) for key, _ in pairs):
            raise yaml.YAMLError
        return [(key.lower(), value) for key, value in pairs]

    def quoted(line: re.Match[str]) -> str:
        try:
            load(f"key: {line[2]}")
        except yaml.YAMLError:
            value = re.sub(r"[ \t]#.*", "", line[2]).rstrip()
            is_list = value.startswith("[") and value.endswith("]")
            read = [item.strip("\"'") for item in split_list(value[1:-1])] if is_list else value
            return f"{line[1]} {json.dumps(read, ensure_ascii=False)}"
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
