"""What the commands of a line mean for a failure: whether they change anything, and are a second try. Pure."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from hippo_engine import shell
from hippo_engine.local.text import CONTROLS
from hippo_engine.secrets import redact

MAX_WORDS = 60
WORD_CHARACTERS = 400
MAX_COMMANDS = 12

_HERE_DOCUMENT = re.compile(r"(<<-? ?['\"]?\w+['\"]?[^\n]*)\n.*", re.DOTALL)
_REDIRECTION = re.compile(r"\d?>&\d|[\d&]?> ?/dev/null")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VIEWS = re.compile(
    r"""(?x) (?: cd|pushd|popd|pwd|ls|ll|tree|cat|bat|head|tail|less|more|wc|sort|uniq|cut|tr|nl|[ef]?grep|rg|ag|fd
    |which|type|whereis|whoami|id|file|stat|du|df|ps|lsof|echo|printf|printenv|date|sleep|true|false|test|\[|diff|man
    |md5|md5sum|sha\d*sum|xxd|pgrep|set|read|wait|uname|command|clear|hippo|awk|tee
    |sed(?!.*\ -i)|find(?!.*\ -(?:delete|exec)) ) (?:\ |$)"""
)
_ASKS = re.compile(
    r"""(?x) git\ (?:(?:status|diff|log|show|blame|grep|ls-files|cat-file|rev-parse|remote\ -v|config\ --(?:get|list))\b
    |branch$)
    | (?:pip|npm|pnpm|yarn|cargo|docker|kubectl|brew|apt)\ (?:list|ls|show|view|info|freeze|tree|ps|logs|get|search)\b
    | .*\ (?:--help|--version|--dry-run|--collect-only)\b"""
)
_PROBES = re.compile(r"(?:python|node|ruby|perl) (?:-[ce]? |<<)|curl (?!.*-[a-zA-Z]*[oOX]\b)")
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
        program, *arguments = shell.Command(tuple(dropwhile(_ASSIGNMENT.match, self.words)) or self.words).bare
        return " ".join((shell.without_version(program), *arguments))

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
        """The file that it writes, if any. An `echo` into a file can be quoted, and so counts as a command."""
        edited = shell.Command(self.words, self.words).edited if self.program not in ("echo", "printf") else []
        return edited[-1].strip("'\"") if edited else None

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
    folder: str = ""  # where the line's `cd`s have led by the last of them

    @property
    def programs(self) -> str:
        return " ".join(dict.fromkeys(command.program for command in self.commands))


def read_command_line(line: str) -> CommandLine:
    """Read a command line. Secrets are redacted, and the text of a here-document is left out."""
    steps = [step for step in shell.commands_in(redact(line).text) if step.is_step]
    commands = [_as_typed(step) for step in steps]
    tools = [n for n, command in enumerate(commands) if not command.only_views]
    if not (acting := [n for n in tools if not commands[n].only_asks] or tools):
        return CommandLine((), hides_status=False)
    hides_status = any(step.joint != "&&" for step in steps[acting[-1] + 1 :])
    folder = steps[acting[-1]].folder
    return CommandLine(
        tuple(commands[n] for n in acting[-MAX_COMMANDS:]), hides_status, folder if folder != "." else ""
    )


def _as_typed(step: shell.Command) -> Command:
    words = (_HERE_DOCUMENT.sub(r"\1", word) for word in step.typed[:MAX_WORDS] if not _REDIRECTION.fullmatch(word))
    return Command(tuple(CONTROLS.sub("", word[:WORD_CHARACTERS].replace("\n", " ")) for word in words))
