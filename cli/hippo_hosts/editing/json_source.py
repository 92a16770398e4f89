"""Changing a JSON, JSONC or JSON5 text in place: its layout, comments and spelling stay wherever its value does.

No library does this. json-five and json5kit only parse and print, which leaves commas and spacing to their caller, and
jsonc-edit runs Node.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_COMMENT = r"//[^\r\n]*|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(rf"(?P<comment>{_COMMENT})|{_STRING}|[][{{}}:,]|[^][{{}}:,\s/]+", re.DOTALL)


def loads_with_comments(text: str) -> Any:
    """Parse JSON with comments. Comments become spaces, so that an error keeps its line and column."""
    return json.loads(_TOKEN.sub(lambda token: re.sub(r"\S", " ", token[0]) if token["comment"] else token[0], text))


def patched(text: str, old: dict[str, Any], new: dict[str, Any], loads: Callable[[str], Any]) -> str:
    """Change a text to spell another value.

    `text` spells `old` in the dialect that `loads` reads. The result spells `new`.
    """
    tokens = (token for token in _TOKEN.finditer(text) if not token["comment"])
    start = next(tokens).start()
    end = max(token.end() for token in tokens)
    indented = re.search(r"^[ \t]+(?=[\w\"'])", text[start:end], re.MULTILINE)
    editor = _Editor(loads, step=indented[0] if indented else "  ", margin="")
    return text[:start] + editor.value(text[start:end], old, new) + text[end:]


class _Member(NamedTuple):
    """Where one entry of an object or array lies."""

    key: str  # as spelled; empty in an array
    start: int
    value: int
    end: int
    comma: int | None


@dataclass(frozen=True)
class _Editor:
    loads: Callable[[str], Any]
    step: str  # one level of indentation
    margin: str | None  # that of the line on which the value starts, or None if it shares the line with its parent

    def value(self, text: str, old: Any, new: Any) -> str:
        if isinstance(old, dict) and isinstance(new, dict):
            return self._object(text, old, new)
        if isinstance(old, list) and isinstance(new, list):
            return self._array(text, old, new)
        return self._spelled(new, self.margin)

    def _object(self, text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
        keys = [next(iter(self.loads(f"{{{member.key}:0}}"))) for member in _members(text)]
        for key, value in new.items():
            if key not in old:
                text = self._append(text, f"{json.dumps(key)}: ", value)
        for index, key in reversed(list(enumerate(keys))):
            if key not in new:
                text = _remove(text, index)
            elif [old[key]] != [new[key]] and key not in keys[index + 1 :]:  # in a list, a NaN equals itself
                text = self._change(text, index, old[key], new[key])
        return text

    def _array(self, text: str, old: list[Any], new: list[Any]) -> str:
        done = 0  # entries of `new` that the text has
        for index, item in enumerate(old):
            later = old[index + 1 :]
            if new[done : done + 1] == [item]:
                done += 1
            elif done == len(new) or (new[done] in later and new[done + 1 :] != later):  # the next that stays is later
                text = _remove(text, done)
            else:
                text = self._change(text, done, item, new[done])
                done += 1
        for item in new[done:]:
            text = self._append(text, "", item)
        return text

    def _change(self, text: str, index: int, old: Any, new: Any) -> str:
        member = _members(text)[index]
        inner = replace(self, margin=_margin(text, member))
        return text[: member.value] + inner.value(text[member.value : member.end], old, new) + text[member.end :]

    def _append(self, text: str, key: str, value: Any) -> str:
        members = _members(text)
        body = text[:-1].rstrip()  # it ends after the last comment, which so stays with the entry that it is about
        closing = text[len(body) :]
        if members:
            margin = _margin(text, members[-1])
        else:
            margin = None if self.margin is None else self.margin + self.step
            closing = closing if margin is None or "\n" in closing else f"\n{self.margin}{text[-1]}"
        if margin is None and "\n" in closing:
            margin = (self.margin or "") + self.step
        lead = f"\n{margin}" if margin is not None else " " if members else ""
        entry = lead + key + self._spelled(value, margin)
        if not members:
            return body + entry + closing
        if members[-1].comma is not None:
            return f"{body}{entry},{closing}"
        return f"{body[: members[-1].end]},{body[members[-1].end :]}{entry}{closing}"

    def _spelled(self, value: Any, margin: str | None) -> str:
        return json.dumps(value) if margin is None else json.dumps(value, indent=self.step).replace("\n", f"\n{margin}")


def _remove(text: str, index: int) -> str:
    members = _members(text)
    member = members[index]
    before, after = text[: member.start], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif index and (comma := members[index - 1].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    # Without its line break, a `//` comment would swallow what follows.
    is_after_comment = "//" in before.rstrip().rpartition("\n")[2] and "\n" in before[len(before.rstrip()) :]
    if not is_after_comment or after.startswith("\n"):
        before = before.rstrip()
    return before + (after.lstrip() if len(before) == 1 and after.lstrip() == text[-1] else after)


def _margin(text: str, member: _Member) -> str | None:
    _, newline, line = text[: member.start].rpartition("\n")
    return line[: len(line) - len(line.lstrip())] if newline else None


def _members(text: str) -> list[_Member]:
    """The entries of the object or array that `text` spells."""
    members = []
    depth = 0
    entry: list[re.Match[str]] = []  # its tokens at the top level
    for token in _TOKEN.finditer(text, 1):
        depth -= token[0] in "]}"
        if depth < 0 or (depth == 0 and token[0] == ","):
            if entry:
                key, value = (entry[0][0], entry[2]) if text[0] == "{" else ("", entry[0])
                comma = token.start() if depth == 0 else None
                members.append(_Member(key, entry[0].start(), value.start(), entry[-1].end(), comma))
            entry = []
        elif depth == 0 and not token["comment"]:
            entry.append(token)
        depth += token[0] in "[{"
    return members
