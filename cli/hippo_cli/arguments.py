"""Values as people type and paste them."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any

import click

from hippo_proto.errors import InvalidInputError

_AROUND = "[]()<>\"'`“”‘’«».,:;"
_OUR_ID = re.compile(r"(mem|sem|g)_[0-9a-f]+")
_TYPESET_DASH = re.compile(r"^-?[‐‑‒–—―−－]{1,2}-?(?=[a-z])")  # what a word processor makes of two hyphens
_FLAG = re.compile(r"(?P<dashes>--?)(?P<name>[a-zA-Z][\w-]*)(?:=\S*)?", re.ASCII)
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
        rest, valued = iter(words), ""
        arguments = [param for param in self.params if isinstance(param, click.Argument)]
        for typed in rest:
            word = _TYPESET_DASH.sub("--", typed)
            if word == "--":
                literal += rest
            elif takes_value.get(word):
                if (value := next(rest, None)) is None:
                    return [*options, word]  # so that click names the missing value
                options += [word, value]
                valued = f"{word} {value}" if len(text) >= len(arguments) and arguments[-1].name == "text" else ""
            elif word.partition("=")[0] in takes_value:
                options.append(word)
            elif valued and not _FLAG.fullmatch(word):
                advice = "Put quotes around a value of several words, or repeat the option for each."
                raise click.UsageError(f"{typed[:80]!r} follows {valued[:80]!r}, apart from the text. {advice}", ctx)
            else:
                text.append(typed)
        is_search = any(param.name == "query" and param.required for param in self.params)
        if not (is_search and len(text) == 1 and not literal):  # a flag's name alone is what to search for
            _refuse_stray_flags(ctx, text, takes_value)
        return [*options, "--", *text, *literal]


def _refuse_stray_flags(ctx: click.Context, text: list[str], known: Collection[str]) -> None:
    """Refuse a word that was meant as an option. The `-rf` in an unquoted `never run rm -rf here` was not."""
    is_quoted = any(len(word.split()) > 1 for word in text)
    for word in text:
        if not (flag := _FLAG.fullmatch(_TYPESET_DASH.sub("--", word))):
            continue
        near = [name for name in known if name.startswith(f"--{flag['name']}")]
        if near or is_quoted or flag["dashes"] == "--":
            name = flag["dashes"] + flag["name"]
            near = near or get_close_matches(name, known, n=1, cutoff=0.75)
            hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
            advice = f"No such option {name!r}.{hint} If it is part of the text, put the whole text in quotes."
            raise click.NoSuchOption(name, advice, ctx=ctx)


ID = _Id()
COUNT = _Count()


def pastes(kind: str, words: Iterable[str]) -> list[str]:
    """The cards or invites among the words. A chat window wraps a long one, and puts quotes around it."""
    found: list[str] = []
    for piece in (piece.strip(_AROUND) for word in words for piece in word.split()):
        for other, advice in _TAKEN_BY.items():
            if other != kind and piece.startswith(f"hippo-{other}-"):
                raise InvalidInputError(f"That is {advice}.")
        if piece.startswith(f"hippo-{kind}-") or not found:
            found.append(piece)
        else:
            found[-1] += piece
    return [paste for paste in found if paste] or [""]
