"""Cards, invites and credentials as text that survives a chat window, and whose damage is noticed."""

import base64
import re
import zlib
from itertools import accumulate
from math import ceil

from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import KIB

MAX_PASTE_BYTES = 1024 * KIB

_NOT_BASE64 = re.compile(r"[^\w-]", re.ASCII)
_MADE_BY = {"card": "hippo peer card", "invite": "hippo peer invite", "credential": "hippo peer credential"}


def to_paste(kind: str, data: bytes) -> str:
    return f"hippo-{kind}-" + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def from_paste(kind: str, text: str) -> bytes:
    """Unpack a paste. It may be wrapped, quoted, and followed by lines of other text."""
    before, prefix, rest = text.partition(f"hippo-{kind}-")
    if not prefix or _NOT_BASE64.sub("", before):
        raise InvalidInputError(f"That is no {kind}. One starts with hippo-{kind}- and comes from `{_MADE_BY[kind]}`.")
    lines = [_NOT_BASE64.sub("", line) for line in rest.splitlines()]
    packed = "".join(lines)
    compressed = base64.urlsafe_b64decode(packed + "A" * (len(packed) % 4 == 1) + "==")
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(compressed, MAX_PASTE_BYTES)
    except zlib.error:
        raise damaged(kind) from None
    characters = ceil((len(compressed) - len(unpacker.unused_data)) * 4 / 3)
    if not unpacker.eof or characters not in accumulate(map(len, lines)):
        raise damaged(kind)
    return data


def damaged(kind: str) -> InvalidInputError:
    return InvalidInputError(f"The {kind} is cut short or damaged. Copy the whole of what `{_MADE_BY[kind]}` printed.")
