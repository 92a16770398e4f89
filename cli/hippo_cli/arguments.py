"""Values as people type and paste them."""

import re
import sys
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any

import click

from hippo_cli.output import warn
from hippo_engine.local.text import decode
from hippo_proto.errors import InvalidInputError

MAX_PASTED_BYTES = 2 * 1024**2

_AROUND = "[]()<>\"'`“”‘’«».,:;"
_OUR_ID = re.compile(r"(mem|sem|g)_[0-9a-f]+")
_SPACED_OPTION = re.compile(r"[-‐-―−－]{1,3}\s*([a-zA-Z][\w-]*)")
_FLAG = re.compile(r"(?P<dashes>--?)(?P<name>[a-zA-Z][\w-]*)(?:=\S*)?", re.ASCII)
_ANSWERS = ("true", "false", "yes", "no")
_TAKEN_BY = {
    "card": "a card. A machine in the circle admits it with `hippo peer invite CARD`",
    "invite": "an invite. The invited machine takes it with `hippo peer join INVITE`",
}


class _Id(click.types.StringParamType):
    name = "id"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        """Strip what was pasted around an id.

        Ids are printed in brackets and before full stops. An imported id can be any text, and stays as it is.
        """
        bare = value.strip().strip(_AROUND)
        return bare if _OUR_ID.fullmatch(bare) else value


class _Count(click.types.IntParamType):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = super().convert(value, param, ctx)
        if not 0 <= number <= 2**62:
            self.fail(f"{number} is {'negative' if number < 0 else 'too large'}.", param, ctx)
        return number


class TextCommand(click.Command):
    """A command whose text may start with a dash.

    Plugins pass an agent's text as it is, and "-Werror breaks the build" or "--no-verify skips it" is no option.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self._text_last(ctx, args))

    def _text_last(self, ctx: click.Context, words: list[str]) -> list[str]:
        known = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        takes_value = {name: not option.is_flag for option in known for name in option.opts}
        options: list[str] = []
        text: list[str] = []
        literal: list[str] = []
        rest, valued, switch = iter(words), "", ""
        arguments = [param for param in self.params if isinstance(param, click.Argument)]
        for word in rest:
            name, equals, attached = word.partition("=")
            if word == "--":
                literal += rest
            elif takes_value.get(name):
                if (value := attached if equals else next(rest, None)) is None:
                    return [*options, word]  # so that click names the missing value
                if value in takes_value and not equals and name != "--unless":  # whose value is often a flag
                    raise click.BadOptionUsage(name, f"Option {name!r} needs a value before {value!r}.", ctx)
                options += [name, value]
                valued = f"{name} {value}" if len(text) >= len(arguments) and arguments[-1].name == "text" else ""
            elif name in takes_value:
                options.append(word)
                switch = word
                continue
            elif switch and _is_quoted(text) and word.lower() in _ANSWERS:
                raise click.BadOptionUsage(switch, f"Option {switch!r} takes no value. Give it alone, or leave it out.")
            elif valued and options[-2] == "--tag" and (options[-1].endswith(",") or word.startswith(",")):
                options[-1] += word  # the shell parted the list at the space by its comma
            else:
                if valued and not _FLAG.fullmatch(word):
                    _check_late_word(ctx, text, word, valued)
                text.append(word)
                valued = ""
            switch = ""
        is_search = any(param.name == "query" and param.required for param in self.params)
        if not (is_search and len(text) == 1 and not literal):  # a flag's name alone is what to search for
            _refuse_stray_flags(ctx, text, takes_value, is_search=is_search)
        _refuse_spaced_options(ctx, [*text, "--", *literal] if text and literal else text, takes_value, len(arguments))
        return [*options, "--", *text, *literal]


def _check_late_word(ctx: click.Context, text: list[str], word: str, option: str) -> None:
    """Refuse a word that follows an option's value, and so was probably meant as part of it.

    hippo-memory lets unquoted text go on after its options, so that gives only a warning.
    """
    advice = "Put quotes around a value of several words, or repeat the option for each."
    if _is_quoted(text) or option.startswith(("--before", "--unless", "--after")):
        raise click.UsageError(f"{word[:80]!r} follows {option[:80]!r}, apart from the text. {advice}", ctx)
    warn(f"{word[:80]!r} follows {option[:80]!r}, and was read as part of the text. {advice}")


def _refuse_stray_flags(ctx: click.Context, text: list[str], known: Collection[str], *, is_search: bool) -> None:
    """Refuse a word that was meant as an option. The `-rf` in an unquoted `never run rm -rf here` was not.

    In a search for `git commit --no-verify`, the flag belongs to the tool that is named. In one for
    `--no-verify hook`, it is the subject.
    """
    for word in text:
        if not (flag := _FLAG.fullmatch(word)):
            continue
        name = flag["dashes"] + flag["name"]
        near = [each for each in known if each.startswith(f"--{flag['name'].lower()}")]
        if not (near or _is_quoted(text) or flag["dashes"] == "--"):
            continue
        near = near or get_close_matches(name, known, n=1, cutoff=0.75)
        if near or _is_quoted(text) or not (is_search and (_FLAG.fullmatch(text[0]) or _names_a_tool(text))):
            raise _no_such_option(ctx, name, near)
        warn(f"{name} is no option of this command, so it is searched for.")


def _refuse_spaced_options(ctx: click.Context, text: list[str], known: Collection[str], start: int) -> None:
    """Refuse an option behind the text that a space has spoilt, as in `– pin`, or "--tag ci" in quotes."""
    for at in range(start, len(text)):
        found = _SPACED_OPTION.match(typed := " ".join(text[at : at + 2]))
        name = f"--{found[1].lower()}" if found else ""
        if name in known and (at + 2 >= len(text) or _is_quoted(text)):  # or it is a dash within unquoted prose
            raise _no_such_option(ctx, typed[:80], [name])


def _names_a_tool(text: list[str]) -> bool:
    from hippo_engine.words.technologies import TOOLS, WORDLIKE_TOOLS  # slow to import

    return any(word.lower() in TOOLS or word in WORDLIKE_TOOLS for word in text)


def _is_quoted(text: list[str]) -> bool:
    return any(len(word.split()) > 1 for word in text)


def _no_such_option(ctx: click.Context, typed: str, near: list[str]) -> click.NoSuchOption:
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    advice = f"No such option {typed!r}.{hint} If it is part of the text, put the whole text in quotes."
    return click.NoSuchOption(typed, advice, ctx=ctx)


ID = _Id()
COUNT = _Count()


def pastes(kind: str, words: Sequence[str]) -> list[str]:
    """The cards or invites in the words, each with what follows it. `-` reads standard input.

    A message around them is passed over. A word of its own is not, as it may be a circle's name without its option.
    """
    if list(words) == ["-"]:
        words = [decode(sys.stdin.buffer.read(MAX_PASTED_BYTES)).text]
    before, *found = re.split(rf"(?i)hippo-{kind}-", " ".join(words))
    for other, advice in _TAKEN_BY.items():
        if not found and f"hippo-{other}-" in before:
            raise InvalidInputError(f"That is {advice}.")
    if not found or (len(words) > 1 and re.search(r"\w", before)):
        return [before]
    return [f"hippo-{kind}-{rest}" for rest in found]
