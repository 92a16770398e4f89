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
        """Ids are printed in brackets and before full stops. An imported id can be any text, and stays as it is."""
        bare = value.strip().strip(_AROUND)
        return bare if _OUR_ID.fullmatch(bare) else value


class _Count(click.types.IntParamType):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = super().convert(value, param, ctx)
        if not 0 <= number <= 2**62:
            self.fail(f"{number} is {'negative' if number < 0 else 'too large'}.", param, ctx)
        return number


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
