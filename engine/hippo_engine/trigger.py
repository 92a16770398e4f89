"""Whether a command is one that a lesson's trigger names. Pure.

A command is matched behind `sudo`, `uv run` or a path, and with options among its words. But a lesson often asks for
such a form, as in "Use uv run pytest, not pytest". So a form that the lesson mentions complies, unless it forbids it.
What follows the trigger's words is more often the mistake itself, so it complies only if the lesson asks for it.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hippo_engine.shell import Command, Reading, commands_in, without_version
from hippo_engine.words.aliases import SCRIPT_RUNNERS, spelled_out

_TELLS_NOTHING = frozenset({"run", "exec", "bin", "usr", "local", "time", "command", "env"})
_ONLY_ASKS = frozenset({"--help", "--version"})
_TAKE_A_NAME = ("-C", "--filter", "--prefix", "--dir", "--cwd")
_CLAUSE = r"(?:(?![.,;:!?)](?:\s|$)|\s(?:before|then|but|because|since)\b).)*"
# A ban ends at the first sign of advice, as in "Instead of pytest use uv run pytest".
_FORBIDS = r"""(?ix) (?: \b(?:never|don['’]?t|do\ not|instead\ of|rather\ than) | ,\ not )
    (?:\ (?:use|run|call))? (?:\ (?!(?:use|run|always|only|forget|skip|omit|needs?|with\w*|unless|outside|except|but)\b)
    [`'"]? -{0,2} \.? [\w/]+ (?:[-./=][\w/]+)* [`'"]?)*"""
_ORDER = r"(?:^|[.,;:] |\b(?:always|must|so) )(?:use|run(?: it as| it with)?|pass|add|set)"
_ASKS = rf"(?i)(?:{_ORDER}|\b(?:needs?|requires?|without)) ({_CLAUSE})"
_SETTING = r"(?:--?[a-zA-Z]|[A-Z_]+=)\S*"


class Trigger(NamedTuple):
    before: Sequence[str]
    unless: Sequence[str]
    after: Sequence[str]
    lesson: str = ""

    def broken_by(self, commands: Sequence[Command]) -> list[Command]:
        """Return the commands of one line that it applies to, and that nothing excuses."""
        found = []
        for command in commands:
            if self.is_prepared_by(command):
                break
            forms = [extra for words in self.before for extra in _matches(command, words)]
            if forms and not self._excuses(command, forms):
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
            or _words(" ".join(command.bare[: 2 if command.bare[0] in stopped else 1])) <= _words(self._allowed)
            for command in commands
            if command.words[0] != "cd" and _words(command.bare[0]) and _ONLY_ASKS.isdisjoint(command.words)
        )

    @property
    def _allowed(self) -> str:
        """The lesson without what it forbids."""
        return re.sub(_FORBIDS, "", self.lesson)

    def _excuses(self, command: Command, forms: list[list[str]]) -> bool:
        """Whether the command has an `unless` text, or is in a form that the lesson asks for."""
        if any(_has_text(command, text) for text in self.unless):
            return True
        advised = _words(self._allowed) - _words(" ".join(self.before))
        if not any(advised.isdisjoint(_words(" ".join(extra))) for extra in forms):
            return True
        return not (self.unless or self.after) and self._asks_for(command)

    def _asks_for(self, command: Command) -> bool:
        """Whether it has all the options and variables that the lesson asks for, or else starts as the lesson says."""
        clauses = re.findall(_ASKS, _loose(self._allowed.lstrip("- ").replace("`", "")))
        start = " ".join(command.bare[:2])
        asked = " ".join(
            each for each in clauses if re.match(_SETTING, each) or any(n in each for n in (start, *self.before))
        )
        wanted = set(re.findall(rf"(?<!\S){_SETTING}", asked)) - set(" ".join(self.before).split())
        if wanted:
            return wanted <= set(_loose(command.text).split())
        is_another = all(f"{start} " not in f"{words} " for words in self.before)  # `vitest run`, or `pnpm run deploy`
        return is_another and len(command.bare) > 1 and f" {start} " in f" {asked} "


def _has_text(command: Command, text: str) -> bool:
    """Whether a command has a text. An option counts in any spelling, and not inside a word such as `non-standard`."""
    if not text.startswith("-"):
        return _loose(text) in _loose(command.text)
    typed, wanted = (" ".join(spelled_out(words)[1:]) for words in (command.bare, (command.bare[0], *text.split())))
    return f" {wanted} " in f" {typed} " or bool(re.search(rf"(?<!\w){re.escape(_loose(text))}", _loose(command.text)))


def _matches(command: Command, trigger: str) -> Iterator[list[str]]:
    """Yield, for each way in which a command has a trigger's words, those that stand before or among them."""
    settings, (program, *wanted) = _read(trigger)
    only_asks = _ONLY_ASKS.intersection(command.words).difference(wanted)
    if only_asks or not all(_loose(setting) in _loose(command.text) for setting in settings):
        return
    for skipped, words in _readings(command):
        if _is_named(words[0], command.folder, program):
            options = _options_among(spelled_out((program, *words[1:]))[1:], wanted)
            if options is not None:
                starters = [word for word in skipped if not re.match(r"\d|\w+=|python", word)]
                yield [*starters, *options, words[0].removesuffix(program)]


def _readings(command: Command) -> Iterator[Reading]:
    for skipped, words in command.readings():
        yield Reading(skipped, words)
        if words[0] in SCRIPT_RUNNERS and words[1:]:
            yield Reading((*skipped, words[0]), words[1:])


def _is_named(typed: str, folder: str, name: str) -> bool:
    """Whether a word is the name, or a path that leads to it."""
    paths = (typed, without_version(typed), posixpath.join(folder, typed))
    return any(f"/{posixpath.normpath(path)}".endswith(f"/{name.lstrip('/')}") for path in paths)


def _options_among(arguments: Sequence[str], wanted: list[str]) -> list[str] | None:
    """Find the wanted words in order, and return the options that stand among them. None if they are not there.

    From its first option on, the rest of a trigger may stand anywhere, as in `git push origin --force`.
    """
    options, at = list[str](), 0
    for count, word in enumerate(wanted):
        if word.startswith("-"):
            rest = {posixpath.normpath(each) for each in wanted[count:]}
            return options if rest <= set(map(posixpath.normpath, arguments[at:])) else None
        while at < len(arguments) and not _is_same(arguments[at], word):
            if arguments[at].startswith(("-", "+")):
                options.append(arguments[at])
                at += arguments[at] in _TAKE_A_NAME
            elif "=" not in arguments[at] and not (at and re.match("-(?!-no-)", arguments[at - 1])):  # not a value
                return None
            at += 1
        if (at := at + 1) > len(arguments):
            return None
    return options


def _is_same(typed: str, word: str) -> bool:
    """Whether an argument is a trigger's word. A file may be named from any folder."""
    is_file = "." in word.strip("./")
    return posixpath.normpath(typed) == posixpath.normpath(word) or (is_file and _is_named(typed, ".", word))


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
