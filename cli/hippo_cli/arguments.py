"""Values as people type and paste them."""

import re
from collections.abc import Iterable
from typing import Any

import click

from hippo_proto.errors import InvalidInputError

_AROUND = "[]()<>\"'`“”‘’«».,:;"
_OUR_ID = re.compile(r"(mem|sem|g)_[0-9a-f]+")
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
        rest = iter(words)
        for word in rest:
            if word == "--":
                text += rest
            elif takes_value.get(word):
                if (value := next(rest, None)) is None:
                    return [*options, word]  # so that click names the missing value
                options += [word, value]
            elif word.partition("=")[0] in takes_value or (word.startswith("--") and len(word.split()) == 1):
                options.append(word)
            else:
                text.append(word)
        return [*options, "--", *text]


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
