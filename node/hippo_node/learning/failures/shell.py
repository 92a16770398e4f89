"""Reading a command line: what it runs, whether that changes anything, and whether it is a second try. Pure."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from hippo_engine import shell
from hippo_node.learning.failures.signatures import plain_lines

MAX_CHARACTERS = 2000
MAX_COMMANDS = 12

_HERE_DOCUMENT = re.compile(r"(<<-? ?['\"]?\w+['\"]?[^\n]*)\n.*", re.DOTALL)
_PIECE = re.compile(r"""(?x) (&&|\|\||[;|\n]) | (?: '[^']*+' | "(?:[^"\\]|\\.)*+" | \\. | [^\s;|&] | &(?!&) )++""")
_REDIRECTION = re.compile(r"\d?>&\d|[\d&]?>/dev/null")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"^(?:.*/)?(python|pip)[\d.]+$")
_VIEWS = re.compile(
    r"""(?x) (?: cd|pushd|popd|pwd|ls|ll|tree|cat|bat|head|tail|less|more|wc|sort|uniq|cut|tr|nl|[ef]?grep|rg|ag|fd
    |which|type|whereis|whoami|id|file|stat|du|df|ps|lsof|echo|printf|printenv|date|sleep|true|false|test|\[|diff|man
    |uname|command|clear|hippo|awk|tee|sed(?!.*\ -i)|find(?!.*\ -(?:delete|exec)) ) (?:\ |$)"""
)
_ASKS = re.compile(
    r"""(?x) git\ (?:(?:status|diff|log|show|blame|grep|ls-files|rev-parse|remote\ -v|config\ --(?:get|list))\b|branch$)
    | (?:pip|npm|pnpm|yarn|cargo|docker|kubectl|brew|apt)\ (?:list|ls|show|view|info|freeze|tree|ps|logs|get|search)\b
    | .*\ (?:--help|--version|--dry-run|--collect-only)\b"""
)
_PROBES = re.compile(r"(?:python|node|ruby|perl) (?:-[ce]? |<<)|curl (?!.*-[a-zA-Z]*[oOX]\b)")
_WRITES = re.compile(r"cat (?:<<\S+ )?>>? ?(?P<target>[^\s<]+)|sed .*-i.* (?P<edited>\S+)$")
_LINTERS = ("ruff", "flake8", "pylint", "mypy", "pyright", "eslint", "prettier", "black")
_TESTS = re.compile(r"(?:pytest|unittest|jest|vitest|mocha|rspec|tox|ctest|\w+ (?:run )?test)\b")
# Options that run less, or only say more, so that a success with them proves nothing.
_EVASIVE = re.compile(r"-[kxqstv]+|--(?:verbose|quiet|silent|tb|lf|deselect|ignore|filter|grep|testNamePattern)(?:=|$)")


@dataclass(frozen=True)
class Command:
    """One program with its arguments, as typed."""

    words: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def core(self) -> str:
        """The command without what only starts it: `sudo /usr/bin/pip3 x` and `python -m pip x` are both `pip x`."""
        words = [_VERSIONED.sub(r"\1", word) for word in dropwhile(_ASSIGNMENT.match, self.words)]
        return " ".join(shell.Command(tuple(words or self.words), self.text, ".").bare)

    @property
    def program(self) -> str:
        return self.core.partition(" ")[0]

    @property
    def name(self) -> str:
        """The program and its subcommand: enough to recognise it by, with none of the project's arguments."""
        program, *arguments = self.core.split(" ")
        count = 2 if arguments[:1] == ["run"] else 1
        return " ".join([program, *(word for word in arguments[:count] if re.fullmatch("[a-z][a-z:-]+", word))])

    @property
    def only_views(self) -> bool:
        """Whether its output is a file's or the system's, where the word "error" means nothing."""
        return bool(_VIEWS.match(self.core)) and not any(word.startswith(">") for word in self.words)

    @property
    def only_asks(self) -> bool:
        return bool(_ASKS.match(self.core))

    @property
    def runs_tests(self) -> bool:
        return bool(_TESTS.match(self.core))

    @property
    def lints(self) -> bool:
        return self.program in _LINTERS

    @property
    def may_fix(self) -> bool:
        return not (self.only_asks or self.runs_tests or self.lints or _PROBES.match(self.core))

    @property
    def edited_file(self) -> str | None:
        """The file that it writes, if any. Agents often edit with the shell."""
        found = _WRITES.match(self.core)
        return (found["target"] or found["edited"]).strip("'\"") if found else None

    def retries(self, failed: "Command") -> bool:
        """Whether it is the failed command again, perhaps started another way or with more options."""
        mine, theirs = self.core.split(" "), failed.core.split(" ")
        added = [word for word in mine if word not in theirs]
        keeps_all = self.program == failed.program and set(theirs) <= set(mine) and self.only_asks == failed.only_asks
        return keeps_all and (not added or (added[0].startswith("-") and not any(map(_EVASIVE.match, added))))


@dataclass(frozen=True)
class CommandLine:
    commands: tuple[Command, ...]  # those that do something, in order
    hides_status: bool  # as `make | tail` and `make || true` do
    folder: str = ""  # as typed after the last `cd` before the last of them

    @property
    def programs(self) -> str:
        return " ".join(dict.fromkeys(command.program for command in self.commands))


def read_command_line(line: str) -> CommandLine:
    """Read a command line. Secrets are redacted, and the text of a here-document is left out."""
    lines = plain_lines(line.replace("\\\n", " "))
    text = _HERE_DOCUMENT.sub(r"\1", "\n".join(lines)[:MAX_CHARACTERS])
    parts: list[tuple[str, list[str]]] = [("", [])]
    for piece in _PIECE.finditer(text):
        if piece[1]:
            parts.append((piece[1], []))
        elif not _REDIRECTION.fullmatch(piece[0]):
            parts[-1][1].append(piece[0])
    joined = [(joint, Command(tuple(words))) for joint, words in parts if words and not words[0].startswith("#")]
    if len(joined) == 1 and (script := _script_of(joined[0][1])):
        return read_command_line(script)
    tools = [n for n, (_, command) in enumerate(joined) if not command.only_views]
    acting = [n for n in tools if not joined[n][1].only_asks] or tools
    hides_status = bool(acting) and any(joint != "&&" for joint, _ in joined[acting[-1] + 1 :])
    moves = [command.words[-1] for _, command in joined[: max(acting, default=0)] if command.program == "cd"]
    return CommandLine(tuple(joined[n][1] for n in acting[-MAX_COMMANDS:]), hides_status, "".join(moves[-1:]))


def _script_of(command: Command) -> str | None:
    """What `bash -c '...'` runs."""
    if len(command.words) != 3 or command.program not in ("sh", "bash", "zsh") or command.words[1] not in ("-c", "-lc"):
        return None
    try:
        return shlex.split(command.words[2])[0]
    except ValueError:  # cut short by a limit
        return None
