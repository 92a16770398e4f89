"""What cured a failure, and whether that is what a lesson said to do. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from hippo_engine.search.analysis import STOP_WORDS
from hippo_engine.words.aliases import spelled_out
from hippo_engine.words.vocabulary import is_ordinary
from hippo_node.learning.failures.shell import Command, CommandLine
from hippo_node.store.sessions import OpenFailure

LAUNCHER_WORDS = 6
NAMED_STEPS = 3
WORKED_AFTER = ", it worked after "
IN_VAIN = " had not been enough."

_OPTION = re.compile(r"--?[A-Za-z][\w-]*")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
_WORD = re.compile(r"[\w.@/+-]+")
_CODE_SPAN = re.compile(r"`([^`]+)`")
# These get past a check or throw work away, which is for a person to decide.
_DRASTIC = re.compile(
    r"""(?x) \ --(?:no-verify|no-gpg-sign|force|admin|insecure|dangerously\S*)(?:\ |$) | \bHUSKY=0 | \bSKIP=
    | \bgit\ (?:.*\ (?:-f\w*|-D|--hard)(?:\ |$) | checkout\ -- | restore\ (?!--staged))"""
)
# Each of these can do another's job, and a project works with only one.
_RIVALS = (
    {"npm", "pnpm", "yarn", "bun"},
    {"uv", "poetry", "pdm", "pipenv"},
    {"docker", "podman"},
    {"mvn", "mvnw"},
    {"gradle", "gradlew"},
)
_NOT_HERE = re.compile(r"(?i)\b(?:missing|no|not (?:found|find|a|exist|match|contain)|cannot find|can't open|ENOENT)\b")
_RUNS_LESS = re.compile(r"-p|--package|--project|--lib|--bin|-run")
_PROGRAM = re.compile(r"(?!(?:exit|break|continue|xargs)$)[\w@][\w@.+-]*")  # not a variable, nor a piece of a script
_CHECK = re.compile(r"(?i)(?:^|[:_-])(?:tests?|checks?|typecheck|validate|verify|vet|clippy|tsc$|noemit|ci)\b|lint\b")
_LOOKS = re.compile(r"(?:status|ls|view|show|diff|(?:ref)?logs?|where|info|help|docs|fsck|rev-parse|(?:\w+-)?list)\b")
_FORMATS = re.compile(r"\b(?:fix|fmt)\b|--write\b|\bformat\b(?!:check)")
_INSTALLS = re.compile(r"\S+ (?:install|add|i) |npm ci\b")
_BOOKKEEPING = re.compile(r"git (?:-C \S+ )?(?:add|commit|stash|push)\b")
# So many different fixes have these words that sharing one proves nothing.
_COMMON = """git npm npx pnpm yarn bun pip uv python node cargo go apt apt-get brew docker make sudo
run exec install add export set config"""


@dataclass(frozen=True)
class Retry:
    """A second try at a command that failed, and the words in which it differs."""

    command: Command
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    is_corrected: bool = False  # it leaves out what the error named, so that surely was the cure
    folder: str = ""  # if running it there was the cure

    @property
    def is_altered(self) -> bool:
        return bool(self.added or self.dropped)


def commands_of(failure: OpenFailure) -> list[Command]:
    return [Command(tuple(words)) for words in failure.words]


def retry_of(failure: OpenFailure, line: CommandLine) -> Retry | None:
    """Find the failed command in a later line: as it was, with more options, or corrected."""
    commands = commands_of(failure)
    for command in reversed(line.commands):
        if command.retries(failed := commands[-1]) or _differs_in_launcher(failed, command):
            added = _only_in(command.words, failed.words)
            if not (checks_code(failed) and any(map(_RUNS_LESS.fullmatch, added))):
                retry = Retry(command, added, _only_in(failed.words, command.words))
                return Retry(command, (line.folder,), folder=line.folder) if _has_moved(failure, line, retry) else retry
    corrections = (_corrected(failed, command, failure.signature) for failed in commands for command in line.commands)
    return next(filter(None, corrections), None) or _with_rival(failure, line)


def _has_moved(failure: OpenFailure, line: CommandLine, retry: Retry) -> bool:
    """Whether something was not found, and all that has changed is the folder. Many agents `cd` by habit."""
    is_same = not (retry.is_altered or failure.ran or failure.edited) and list(line.commands) == commands_of(failure)
    return is_same and line.folder not in ("", failure.folder) and bool(_NOT_HERE.search(failure.signature))


def _with_rival(failure: OpenFailure, line: CommandLine) -> Retry | None:
    """The retry, if the line gives the same job to a rival program. After an edit, that proves nothing."""
    failed = commands_of(failure)[-1]
    for command in line.commands:
        is_rival = command.program != failed.program and any({command.program, failed.program} <= r for r in _RIVALS)
        if is_rival and _job(command) == _job(failed) and not failure.edited:
            return Retry(command, _only_in(command.words, failed.words), _only_in(failed.words, command.words))
    return None


def _job(command: Command) -> list[str]:
    """What the program is asked to do. Some need `run` before a script's name, and some do not."""
    return [word for word in spelled_out(tuple(command.core.split(" ")))[1:] if word != "run"]


def _differs_in_launcher(failed: Command, command: Command) -> bool:
    """Whether one is the other behind a few more words, as `uv run --with lxml python job.py` is."""
    short, long = sorted((failed.words, command.words), key=len)
    is_bare = not Command(long).only_asks and not Command(long).only_views
    return is_bare and 1 < len(short) >= len(long) - LAUNCHER_WORDS and long[-len(short) :] == short


def _corrected(failed: Command, command: Command, signature: str) -> Retry | None:
    """The retry, if the command is the failed one without the option or the program that the error names."""
    named = {word.strip(".") for word in _WORD.findall(signature.lower())}
    program, *arguments = failed.words
    is_subcommand_now = "-" in program and command.text.startswith(f"{program.replace('-', ' ', 1)} ")
    other = command.words[: 2 if is_subcommand_now else 1]
    if arguments and list(command.words[len(other) :]) == arguments and other != (program,):
        is_missing = program.lower() in named and "not found" in signature
        return Retry(command, other, (program,), is_corrected=True) if is_missing else None
    if _subcommands(failed) != _subcommands(command) or failed.only_asks != command.only_asks:
        return None
    before, after = _options(failed), _options(command)
    blamed = tuple(option for option in _only_in(before, after) if named & _spellings(option))
    return Retry(command, _only_in(after, before), blamed, is_corrected=True) if blamed else None


def _spellings(option: str) -> set[str]:
    """An error may name a long option without its dashes."""
    return {option.lower(), option.lower().removeprefix("--")}


def _subcommands(command: Command) -> list[str]:
    program, *arguments = command.core.split(" ")
    return [program, *takewhile(_SUBCOMMAND.fullmatch, arguments[:2])]


def _options(command: Command) -> list[str]:
    return [option[0] for word in command.words if (option := _OPTION.match(word))]


def _only_in(words: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in others)


def checks_code(command: Command) -> bool:
    """Whether it tests, lints or compiles, so that it fails in the ordinary course of writing code."""
    return _is_a_check(command) or "build" in command.core.split(" ")


def _is_a_check(command: Command) -> bool:
    return command.runs_tests or command.lints or any(map(_CHECK.search, command.core.split(" ")[:4]))


def is_well_formed(command: Command) -> bool:
    return bool(_PROGRAM.fullmatch(command.program)) or command.program == "."


def is_drastic(command: str) -> bool:
    return bool(_DRASTIC.search(command))


def could_cure(command: Command, failed: Command) -> bool:
    """Whether a command changes something that the failed one may depend on."""
    if _BOOKKEEPING.match(command.core):  # a stash hides a fault in the code, and cures only git's own complaints
        return failed.program == "git" and failed.name != "git commit" and not failed.only_asks
    if _INSTALLS.match(command.core):
        return True
    words = command.core.split(" ")
    if command.only_asks or any(map(_LOOKS.match, words[1:4])) or command.name == "gh api" or "-e" in words[1:2]:
        return False
    if _FORMATS.search(command.core):
        return not (command.runs_tests or failed.runs_tests)
    return command.may_fix and not _is_a_check(command)


def was_followed(lesson: str, failure: OpenFailure, retry: Retry | None) -> bool:
    """Whether what a lesson names was done since the failure: its command run, its option used or its file edited."""
    remedy = remedy_in(lesson)
    named = _words(remedy)
    if any(PurePosixPath(path).name.lower() in named for path in failure.edited):
        return True
    if retry and retry.is_altered and _follows_by_retry(remedy, retry):
        return True
    old = _words(" ".join(word for words in failure.words for word in words)) | _words(_COMMON)
    done = [_words(command) for command in failure.ran]
    spans = [_words(span) - old for span in _CODE_SPAN.findall(remedy) if span not in failure.signature]
    if any(spans):
        return any(span and span <= words for span in spans for words in done)
    telling = named - old - STOP_WORDS - _words(failure.signature)
    # A fix may be common words alone, as `npm install` is.
    return any(words & telling for words in done) or any(" " in ran and ran in remedy for ran in failure.ran)


def names_of_cure(failure: OpenFailure, retry: Retry) -> list[str]:
    """The phrases by which a lesson would name what was run: how a command starts or ends, or what it installed."""
    names = []
    altered = [f"cd {retry.folder}" if retry.folder else retry.command.text] if retry.is_altered else []
    for text in [*failure.ran[-NAMED_STEPS:], *altered]:
        words = phrase(text).removeprefix("sudo ").split()
        start = [] if set(words[:3]) <= _words(_COMMON) else words[:3]  # as `uv pip install` is
        names += [" ".join(start), " ".join(words[-2:])]
        if _INSTALLS.match(Command(tuple(text.split())).core):
            packages = (word for word in words[2:] if word[0].isalpha() and word not in _words(_COMMON))
            names += [word for word in packages if not is_ordinary(word)]
    names += [word for word in map(phrase, retry.added) if word.startswith("--")]
    failed = phrase(" ".join(word for words in failure.words for word in words))
    return [name for name in dict.fromkeys(names) if name and f" {name} " not in f" {failed} "]


def phrase(text: str) -> str:
    """The words of a command or a lesson in lower case, without folders and short options, which writers leave out."""
    return " ".join(word for word in _words_in_order(text) if word and not re.fullmatch(r"-\w*", word))


def remedy_in(lesson: str) -> str:
    """The part of a lead that says what worked, or all of another lesson."""
    remedy = lesson.rpartition(WORKED_AFTER)[2]
    return remedy.rpartition(" Running ")[0] if remedy.endswith(IN_VAIN) else remedy


def _follows_by_retry(remedy: str, retry: Retry) -> bool:
    if retry.added:
        return _words(" ".join(retry.added)) <= _words(remedy)
    refusal = r"(?i)\b(?:without|drop\w*|omit\w*|remov\w+|no|not|never)(?: \w+){0,2} `?"
    return bool(re.search(refusal + re.escape(retry.dropped[0]) + r"(?![\w-])", remedy))


def _words(text: str) -> set[str]:
    return {word for word in _words_in_order(text) if len(word) > 1}


def _words_in_order(text: str) -> list[str]:
    """The words in lower case. A path counts by its last part, since checkouts differ."""
    return [PurePosixPath(word).name.strip(".") for word in _WORD.findall(text.lower())]
