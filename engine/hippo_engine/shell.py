"""Which commands a shell line runs, by tree-sitter's Bash grammar."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_SCRIPT_DEPTH = 3
MAX_STARTERS = 8

_BASH = Language(tree_sitter_bash.language())
_SHELLS = ("sh", "bash", "zsh", "dash")
# Words that only start another program, with those of their options that take a value.
_STARTERS = {
    "sudo": ("-u", "-g", "--user", "--group"),
    "env": ("-u", "-C"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "xargs": ("-n", "-I", "-P"),
    "npx": ("-p", "--package"),
    "uv run": ("--with", "--project", "--directory", "--package", "--python", "--extra", "--group"),
    **dict.fromkeys(_SHELLS, ("-o",)),
    **dict.fromkeys(("time", "nohup", "stdbuf", "exec", "command", "uvx", "bunx", "python -m", "python3 -m"), ()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec"), ()),
}
_RUNS_NO_PROGRAM = re.compile(r"command -[vV]|\w*sh (?:\S+ )*?-[a-z]*[cn]\b")
_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?", re.DOTALL)


class Reading(NamedTuple):
    """A command, less the words that only start it."""

    skipped: tuple[str, ...]
    words: tuple[str, ...]


class Command(NamedTuple):
    words: tuple[str, ...]  # without quotes, and without the variables that are set before them
    text: str  # as typed, after whatever the line has exported
    folder: str  # where the line's `cd`s have led, from where it began

    def readings(self) -> Iterator[Reading]:
        """Yield it as typed, and again each time that `sudo`, `uv run` or the like is taken off."""
        start, words = 0, self.words
        for _ in range(MAX_STARTERS):
            if start >= len(words):
                return
            yield Reading(words[:start], words[start:])
            head = (posixpath.basename(words[start]), *words[start + 1 : start + 4])
            starter = next((name for name in (" ".join(head[:2]), head[0]) if name in _STARTERS), None)
            if not starter or _RUNS_NO_PROGRAM.match(" ".join(head)):
                return
            start += len(starter.split())
            while start < len(words) and _SETTING.fullmatch(words[start]):
                start += 2 if words[start] in _STARTERS[starter] else 1

    @property
    def bare(self) -> tuple[str, ...]:
        """The words of the program that does the work."""
        program, *arguments = list(self.readings())[-1].words
        return posixpath.basename(program), *arguments


def commands_in(line: str, depth: int = 0) -> list[Command]:
    """List what a line runs, in order. Quoted text, comments and here-documents run nothing."""
    found, exported = list[Command](), ""
    folders = ["."]
    pending: list[Node | None] = [Parser(_BASH).parse(line.encode(errors="replace")).root_node]
    late: dict[int, list[Node]] = {}  # by the end of a command, its words that follow a redirection
    while pending:
        if (node := pending.pop()) is None:  # the end of a subshell
            folders.pop()
            continue
        if node.type in ("subshell", "command_substitution"):
            folders.append(folders[-1])
            pending.append(None)
        elif node.type == "declaration_command":
            exported += f"{_text(node)}; "
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            redirects = node.children_by_field_name("redirect")
            late[body.end_byte] = [w for each in redirects for w in each.children_by_field_name("destination")[1:]]
        elif node.type == "command" and (name := node.child_by_field_name("name")):
            after = late.get(node.end_byte, [])
            words = tuple(map(_unquoted, (name, *node.children_by_field_name("argument"), *after)))
            found.append(command := Command(words, exported + " ".join(map(_text, (node, *after))), folders[-1]))
            if words[0] in ("cd", "pushd") and len(words) > 1:
                folders[-1] = posixpath.normpath(posixpath.join(folders[-1], words[-1]))
            elif depth < MAX_SCRIPT_DEPTH:
                found += _script_commands(command, depth + 1)
        if node.type != "function_definition":
            pending += reversed(node.named_children)
    return found


def _script_commands(command: Command, depth: int) -> list[Command]:
    """List what `bash -c SCRIPT` or `eval SCRIPT` runs."""
    program, *arguments = command.bare
    scripts = [" ".join(arguments)] if program == "eval" else []
    if program in _SHELLS:
        scripts = [script for flag, script in pairwise(arguments) if re.fullmatch("-[a-z]*c", flag)]
    settings = command.text.partition(f"{program} ")[0]
    return [
        Command(inner.words, settings + inner.text, posixpath.normpath(posixpath.join(command.folder, inner.folder)))
        for script in scripts[:1]
        for inner in commands_in(script, depth)
    ]


def _unquoted(node: Node) -> str:
    if node.type in ("command_name", "concatenation"):
        return "".join(map(_unquoted, node.children))
    return _text(node)[1:-1] if node.type in ("string", "raw_string") else _text(node).removeprefix("\\")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
