"""Whether a command is one that a lesson's trigger names. Pure.

A command is matched behind `sudo`, `uv run` or a path, and with options among its words. But a lesson often asks for
such a form, as in "Use uv run pytest, not pytest". So a form that the lesson mentions complies, and is never stopped.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hippo_engine.shell import Command, commands_in
from hippo_engine.words.aliases import spelled_out

_TELLS_NOTHING = frozenset({"run", "exec", "bin", "usr", "local"})


class Trigger(NamedTuple):
    before: Sequence[str]
    unless: Sequence[str]
    after: Sequence[str]
    lesson: str = ""

    def broken_by(self, commands: Sequence[Command]) -> list[Command]:
        """Return the commands of one line that it applies to, and that neither `unless` nor `after` excuses."""
        found, advised = [], _words(self.lesson) - _words(" ".join(self.before))
        for command in commands:
            if self.is_prepared_by(command):
                break
            forms = [extra for words in self.before for extra in _matches(command, words)]
            is_excused = any(_loose(text) in _loose(command.text) for text in self.unless)
            if not is_excused and any(advised.isdisjoint(_words(" ".join(extra))) for extra in forms):
                found.append(command)
        return found

    def is_prepared_by(self, command: Command) -> bool:
        return any(True for words in self.after for _ in _matches(command, words))

    def is_followed_by(self, commands: Sequence[Command]) -> bool:
        """Whether a line does what the lesson asks: its command in an excused form, or another that it names."""
        if self.broken_by(commands):
            return False
        stopped = {_read(words)[1][0] for words in self.before}
        return any(
            self.is_prepared_by(command)
            or any(True for words in self.before for _ in _matches(command, words))
            or _words(" ".join(command.bare[: 2 if command.bare[0] in stopped else 1])) <= _words(self.lesson)
            for command in commands
            if command.words[0] != "cd" and _words(command.bare[0])
        )


def _matches(command: Command, trigger: str) -> Iterator[list[str]]:
    """Yield, for each way in which a command has a trigger's words, those that stand before or among them."""
    settings, (program, *wanted) = _read(trigger)
    if all(_loose(setting) in _loose(command.text) for setting in settings):
        for skipped, words in command.readings():
            typed, *arguments = spelled_out((_as_named(words[0], command.folder, program), *words[1:]))
            if typed == program and (options := _options_among(arguments, wanted)) is not None:
                starters = [word for word in skipped if "=" not in word and not word[:1].isdigit()]
                yield [*starters, *options, words[0].removesuffix(program)]


def _as_named(typed: str, folder: str, program: str) -> str:
    """Return the trigger's name for a program if the typed path leads to it, and else the path."""
    paths = (typed, posixpath.join(folder, typed))
    return program if any(f"/{posixpath.normpath(path)}".endswith(f"/{program}") for path in paths) else typed


def _options_among(arguments: list[str], wanted: list[str]) -> list[str] | None:
    """Find the wanted words in order, and return the options that stand among them. None if they are not there.

    From its first option on, the rest of a trigger may stand anywhere, as in `git push origin --force`.
    """
    options, at = list[str](), 0
    for count, word in enumerate(wanted):
        if word.startswith("-"):
            rest = wanted[count:]
            return options if any(arguments[i : i + len(rest)] == rest for i in range(at, len(arguments))) else None
        while at < len(arguments) and arguments[at] != word:
            if arguments[at].startswith(("-", "+")):
                options.append(arguments[at].partition("=")[0])
            elif not (at and arguments[at - 1].startswith("-") and "=" not in arguments[at - 1]):  # an option's value
                return None
            at += 1
        if (at := at + 1) > len(arguments):
            return None
    return options


@lru_cache(maxsize=1024)
def _read(trigger: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the variables that a trigger sets first, and its words as a shell would read them."""
    read = commands_in(trigger)
    program, *words = read[0].words if read else trigger.split()
    return re.findall(r"\w+=\S*", trigger.partition(program)[0]), spelled_out((posixpath.normpath(program), *words))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text.lower())) - _TELLS_NOTHING


def _loose(text: str) -> str:
    """Return a text without its quotes and doubled spaces, which change nothing."""
    return re.sub(" +", " ", re.sub("['\"]", "", text))
