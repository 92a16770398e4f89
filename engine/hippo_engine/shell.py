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
MAX_EXPORTED = 100
MAX_VALUE_CHARACTERS = 1024

_BASH = Language(tree_sitter_bash.language())
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that only start another: the words of which one must come first, and the options that take a value.
_STARTERS = {
    "sudo": ("", "-u -g --user --group"),
    "env": ("", "-u -C"),
    "xargs": ("", "-n -I -P"),
    "npx": ("", "-p --package"),
    "uvx": ("", "--from --with"),
    "dotenv": ("", "-e"),
    "uv": ("run", "--with --project --directory --package --python --extra --group"),
    "conda": ("run", "-n -p"),
    "python": ("-m", "-W -X"),
    "bun": ("x", ""),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("exec dlx", "--filter -F -C --dir --prefix --cwd --workspace")),
    **dict.fromkeys(("timeout", "gtimeout"), ("", "-s -k --signal")),
    **dict.fromkeys(_SHELLS, ("", "-o")),
    **dict.fromkeys(("time", "nohup", "stdbuf", "exec", "command", "nice", "watch", "setsid"), ("", "")),
    **dict.fromkeys(("bunx", "caffeinate", "xvfb-run", "cross-env", "rtk"), ("", "")),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "doppler", "dotenvx"), ("run", "")),
    **dict.fromkeys(("bundle", "mise", "direnv"), ("exec", "")),
}
_RUNS_NO_PROGRAM = re.compile(r"command -[vV]|\w*sh (?:\S+ )*?-[a-z]*[cn]\b")
_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{", re.DOTALL)
_JOINTS = ("&&", "||", "|", "|&", ";", "&")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


class Reading(NamedTuple):
    """A command, less the words that only start it."""

    skipped: tuple[str, ...]
    words: tuple[str, ...]


class Command(NamedTuple):
    words: tuple[str, ...]  # as the program gets them, as far as the line itself tells
    typed: tuple[str, ...] = ()  # with quotes, redirections, and the variables that are set before them
    exported: tuple[str, ...] = ()  # NAME=VALUE, from earlier in the line
    folder: str = "."  # where the line's `cd`s have led. It may start with `~` or a `$` that the line does not set
    joint: str = ""  # the operator before it, such as `&&`
    is_step: bool = True  # not so inside `$(...)`, nor for a shell whose script is listed after it

    @property
    def text(self) -> str:
        return " ".join((*self.exported, *self.typed))

    def readings(self) -> Iterator[Reading]:
        """Yield it whole, and again each time that `sudo`, `uv run` or the like is taken off."""
        start = 0
        for _ in range(MAX_STARTERS):
            yield Reading(self.words[:start], self.words[start:])
            if not (count := _starter_length(self.words[start:])):
                return
            start += count

    @property
    def bare(self) -> tuple[str, ...]:
        """The words of the program that does the work."""
        program, *arguments = list(self.readings())[-1].words
        return posixpath.basename(program), *arguments

    @property
    def edited(self) -> list[str]:
        """The files that it writes as an editor would."""
        program, *arguments = self.bare
        if program in ("cat", "echo", "printf"):
            targets = (re.fullmatch(r">>?\s*([^&].*)", word) for word in self.typed)
            return [target[1].strip("'\"") for target in targets if target and target[1] != "/dev/null"]
        if program in ("sed", "perl") and any(re.match(r"-[a-zA-Z0]{0,3}i\b|--in-place", word) for word in arguments):
            operands = [word for flag, word in pairwise(["", *arguments]) if word[:1] not in "-" and flag != "-e"]
            return operands if "-e" in arguments else operands[1:]
        return []


class _Scope(NamedTuple):
    """What a line has set so far. A subshell has its own."""

    variables: dict[str, str]
    exported: frozenset[str] = frozenset()
    folder: str = "."
    last_folder: str = "."
    is_substituted: bool = False

    def after(self, words: tuple[str, ...]) -> "_Scope":
        """Return the scope after a command has run."""
        program, *arguments = words
        if program in ("export", "unset"):
            names = {word.partition("=")[0] for word in arguments}
            exported = self.exported | names if program == "export" else self.exported - names
            return self._replace(exported=frozenset(sorted(exported)[:MAX_EXPORTED]))
        if program not in ("cd", "pushd", "popd"):
            return self
        target = arguments[-1] if arguments else "~" if program == "cd" else "-"
        folder = self.last_folder if target == "-" else _joined(self.folder, target)
        return self._replace(folder=folder, last_folder=self.folder)


def commands_in(line: str) -> list[Command]:
    """List what a line runs, in order. Quoted text, comments and here-documents run nothing, unless by a shell."""
    return _commands(line, _Scope({}), 0)


def _joined(folder: str, path: str) -> str:
    """Return where a path leads from a command's folder."""
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


def without_version(program: str) -> str:
    """Return `python` for `python3.12`, and `prisma` for `prisma@5`."""
    return re.sub(r"(?:(?<=python)|(?<=pip))[\d.]+$|(?<=\w)@[\w.^~-]+$", "", program)


def _commands(line: str, scope: _Scope, depth: int) -> list[Command]:
    found, joint = list[Command](), ""
    pending: list[Node | _Scope] = [Parser(_BASH).parse(line.encode(errors="replace")).root_node]
    redirects: dict[int, list[Node]] = {}  # by the end of their command
    functions: dict[str, str] = {}  # each is read at its first call
    while pending:
        if isinstance(node := pending.pop(), _Scope):  # the end of a subshell
            scope = node
            continue
        if node.type in _JOINTS:
            joint = node.type
            if joint == "&" and found:  # which says that the command has only started
                found[-1] = found[-1]._replace(typed=(*found[-1].typed, "&"))
        elif node.type == "subshell" or node.type in _SUBSTITUTIONS:
            pending.append(scope)
            scope = scope._replace(is_substituted=scope.is_substituted or node.type != "subshell")
        elif node.type == "function_definition":
            functions[_text(node.child_by_field_name("name"))] = _text(node.child_by_field_name("body"))
            continue
        elif node.type == "variable_assignment" and not (node.parent and node.parent.type == "command"):
            scope = scope._replace(variables=scope.variables | _assigned([node], scope))
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            redirects[body.end_byte] = [child for child in node.named_children if child.type.endswith("_redirect")]
        elif node.type in ("command", "declaration_command", "unset_command"):
            parts = [part for child in (*node.children, *redirects.get(node.end_byte, ())) for part in _parts(child)]
            if (command := _command(parts, scope, joint)).words:
                script = functions.pop(command.words[0], "") or _script_of(command, parts, scope)
                inner = _script_commands(script, parts, command, scope, depth) if depth < MAX_SCRIPT_DEPTH else []
                found += [command._replace(is_step=False), *inner] if inner else [command]
                scope, joint = scope.after(command.words), ""
        pending += reversed(node.children)
    return found


def _parts(node: Node) -> list[Node]:
    """Flatten a redirection, inside which the grammar puts whatever follows it in the command."""
    if node.type == "file_redirect":
        return [node, *node.children_by_field_name("destination")[1:]]
    if node.type == "heredoc_redirect":
        return [node, *node.children_by_field_name("redirect"), *node.children_by_field_name("argument")]
    return [node] if node.end_byte > node.start_byte and node.type != "subshell" else []


def _command(parts: list[Node], scope: _Scope, joint: str) -> Command:
    own = _settings(parts, scope)
    arguments = [part for part in parts if not part.type.endswith("_redirect")]
    start = next((at for at, part in enumerate(arguments) if part.type != "variable_assignment"), len(arguments))
    names = sorted(scope.exported.difference(own).intersection(scope.variables))
    exported = (f"{name}={scope.variables[name]}" for name in names)
    words = tuple(_value(part, scope) for part in arguments[start:])
    return Command(words, tuple(map(_as_typed, parts)), tuple(exported), scope.folder, joint, not scope.is_substituted)


def _script_of(command: Command, parts: list[Node], scope: _Scope) -> str:
    """Return what `eval` or a shell is given to run, by `-c` or on its standard input."""
    program, *arguments = command.bare
    if program not in _SHELLS:
        return " ".join(arguments) if program == "eval" else ""
    given = (script for flag, script in pairwise(arguments) if re.fullmatch("-[a-z]*c", flag))
    inputs = (part.named_children for part in parts if part.type in ("heredoc_redirect", "herestring_redirect"))
    fed = (each for children in inputs for each in children if each.type in ("heredoc_body", "string", "raw_string"))
    return next(given, "") or ("" if "-n" in arguments else "".join(_value(each, scope) for each in fed))


def _script_commands(script: str, parts: list[Node], command: Command, scope: _Scope, depth: int) -> list[Command]:
    if not script:
        return []
    by_env = dict(word.split("=", 1) for word in list(command.readings())[-1].skipped if re.match(r"\w+=", word))
    own = _settings(parts, scope) | by_env
    inner = _commands(
        script, scope._replace(variables=scope.variables | own, exported=scope.exported | set(own)), depth + 1
    )
    return [each if at else each._replace(joint=command.joint) for at, each in enumerate(inner)]


def _starter_length(words: tuple[str, ...]) -> int:
    """Count the first words if they only start another program."""
    program = without_version(posixpath.basename(words[0]))
    if program not in _STARTERS or _RUNS_NO_PROGRAM.match(" ".join((program, *words[1:4]))):
        return 0
    needed, valued = map(str.split, _STARTERS[program])
    at = 1
    while at < len(words) and (words[at] in needed or _SETTING.fullmatch(words[at])):
        needed = [] if words[at] in needed else needed
        at += 2 if words[at] in valued else 1
    return 0 if needed or at >= len(words) else at


def _settings(parts: list[Node], scope: _Scope) -> dict[str, str]:
    return _assigned([part for part in parts if part.type == "variable_assignment"], scope)


def _assigned(assignments: list[Node], scope: _Scope) -> dict[str, str]:
    pairs = (_value(each, scope).partition("=") for each in assignments)
    return {name: value[:MAX_VALUE_CHARACTERS] for name, _, value in pairs}


def _value(node: Node, scope: _Scope) -> str:
    """Return a word without its quotes, and with the variables that the line has set."""
    text = _text(node)
    if node.type in ("command_name", "concatenation", "variable_assignment"):
        return "".join(_value(child, scope) for child in node.children)
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    text = text[1:-1] if node.type == "string" else text.removeprefix("\\")
    if "$" not in text and "\\" not in text:
        return text
    escaped = r'\\(["$`\\])' if node.type == "string" else r"\\(\W)"
    return re.sub(rf"{escaped}|\$(\w+)|\$\{{(\w+)\}}", lambda m: m[1] or scope.variables.get(m[2] or m[3], m[0]), text)


def _as_typed(node: Node) -> str:
    """Return a part of a command, and of a redirection only its operator and its target."""
    ends = node.children_by_field_name("destination") or [c for c in node.children if c.type == "heredoc_start"]
    return (node.text or b"")[: (ends[0] if ends else node).end_byte - node.start_byte].decode(errors="replace")


def _text(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")
