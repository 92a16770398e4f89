"""Which commands a shell line runs, by tree-sitter's Bash grammar, and whether one breaks a lesson's trigger."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from hippo_engine.words.aliases import spelled_out

MAX_SCRIPT_DEPTH = 3

_BASH = Language(tree_sitter_bash.language())
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that only start another, with those of their options that take a value.
_STARTERS = {
    "sudo": ("-u", "-g"),
    "env": ("-u", "-C"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "xargs": ("-n", "-I", "-P"),
    **dict.fromkeys(("time", "nohup", "exec", "command"), ()),
}
# Programs whose own options may stand before the subcommand, with those that take a value.
_LEADING_OPTIONS = {
    "git": ("-C", "-c", "--git-dir", "--work-tree"),
    "make": ("-C", "-f", "--directory", "--file"),
    "npm": ("--prefix", "-w", "--workspace"),
    "pnpm": ("-C", "--dir", "-F", "--filter"),
    "yarn": ("--cwd",),
    "bun": ("--cwd", "--filter"),
    "uv": ("--directory", "--project"),
    "cargo": ("-Z", "--config"),
    "docker": ("-H", "--context"),
    "kubectl": ("-n", "--namespace", "--context"),
    "terraform": (),
}
_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?", re.DOTALL)
_SYSTEM_FOLDER = re.compile(r"^(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/")


class Command(NamedTuple):
    words: tuple[str, ...]  # without quotes, and without the variables that are set before them
    text: str  # as typed, after whatever the line has exported
    folder: str  # where the line's `cd`s have led, from where it began

    def starts_with(self, trigger: str) -> bool:
        """Whether it starts with these words, as typed or behind `sudo`, `timeout` and the like."""
        settings, wanted = _read_trigger(trigger)
        return all(setting in self.text for setting in settings) and any(
            posixpath.normpath(words[0]) == posixpath.normpath(wanted[0]) and words[1 : len(wanted)] == wanted[1:]
            for words in map(spelled_out, _readings(self.words))
        )

    @property
    def bare(self) -> tuple[str, ...]:
        """The words of the program that does the work."""
        return list(_readings(self.words))[-1]


class Trigger(NamedTuple):
    before: Sequence[str]
    unless: Sequence[str]
    after: Sequence[str]

    def broken_by(self, commands: Sequence[Command]) -> list[Command]:
        """Return the commands of one line that it applies to, and that neither `unless` nor `after` excuses."""
        found = []
        for command in commands:
            if any(map(command.starts_with, self.after)):
                break
            if any(map(command.starts_with, self.before)) and not any(text in command.text for text in self.unless):
                found.append(command)
        return found


def commands_in(line: str, depth: int = 0) -> list[Command]:
    """List what a line runs, in order. Quoted text, comments and here-documents run nothing."""
    found, exported = list[Command](), ""
    folders = ["."]
    pending: list[Node | None] = [Parser(_BASH).parse(line.encode(errors="replace")).root_node]
    while pending:
        if (node := pending.pop()) is None:  # the end of a subshell
            folders.pop()
            continue
        if node.type in ("subshell", "command_substitution"):
            folders.append(folders[-1])
            pending.append(None)
        elif node.type == "declaration_command":
            exported += f"{_text(node)}; "
        elif node.type == "command" and (name := node.child_by_field_name("name")):
            words = tuple(map(_unquoted, (name, *node.children_by_field_name("argument"))))
            found.append(command := Command(words, exported + _text(node), folders[-1]))
            if words[0] in ("cd", "pushd") and len(words) > 1:
                folders[-1] = posixpath.normpath(posixpath.join(folders[-1], words[-1]))
            elif depth < MAX_SCRIPT_DEPTH:
                found += _script_commands(command, depth + 1)
        if node.type != "function_definition":
            pending += reversed(node.named_children)
    return found


@lru_cache(maxsize=1024)
def _read_trigger(trigger: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the variables that a trigger sets first, and its words as a shell would read them."""
    read = commands_in(trigger)
    words = read[0].words if read else tuple(trigger.split())
    return re.findall(r"\w+=\S*", trigger.partition(words[0])[0]), spelled_out(words)


def _script_commands(command: Command, depth: int) -> list[Command]:
    """List what `bash -c SCRIPT` runs."""
    program, *arguments = command.bare
    if program not in _SHELLS or len(arguments) < 2 or not re.fullmatch("-[a-z]*c", arguments[0]):
        return []
    settings = command.text.partition(f"{program} {arguments[0]}")[0]
    return [
        Command(inner.words, settings + inner.text, posixpath.normpath(posixpath.join(command.folder, inner.folder)))
        for inner in commands_in(arguments[1], depth)
    ]


def _readings(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the words as typed, and again each time that something which only starts the program is taken off."""
    yield words
    for _ in _STARTERS:
        program, at = _SYSTEM_FOLDER.sub("", words[0]), 1
        while program in _LEADING_OPTIONS and at < len(words) and words[at].startswith(("-", "+")):
            at += 2 if words[at] in _LEADING_OPTIONS[program] else 1
        if program not in _STARTERS or words[:2] in (("command", "-v"), ("command", "-V")):
            yield (program, *words[at:])
            return
        while at < len(words) and _SETTING.fullmatch(words[at]):
            at += 2 if words[at] in _STARTERS[program] else 1
        if not (words := words[at:]):
            return
        yield words


def _unquoted(node: Node) -> str:
    if node.type in ("command_name", "concatenation"):
        return "".join(map(_unquoted, node.children))
    return _text(node)[1:-1] if node.type in ("string", "raw_string") else _text(node).removeprefix("\\")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
