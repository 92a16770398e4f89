"""Cards, invites and credentials as text that survives a chat window, and whose damage is noticed."""

import base64
import zlib

from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import KIB

MAX_PASTE_BYTES = 1024 * KIB

_MADE_BY = {"card": "hippo peer card", "invite": "hippo peer invite", "credential": "hippo peer credential"}


def to_paste(kind: str, data: bytes) -> str:
    return f"hippo-{kind}-" + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def from_paste(kind: str, text: str) -> bytes:
    packed = "".join(text.split())
    if not packed.startswith(f"hippo-{kind}-"):
        raise InvalidInputError(f"That is no {kind}. One starts with hippo-{kind}- and comes from `{_MADE_BY[kind]}`.")
    unpacker = zlib.decompressobj()
    try:
        compressed = base64.urlsafe_b64decode(packed.removeprefix(f"hippo-{kind}-") + "==")
        data = unpacker.decompress(compressed, MAX_PASTE_BYTES)
    except (ValueError, zlib.error):
        raise damaged(kind) from None
    if not unpacker.eof or unpacker.unused_data:
        raise damaged(kind)
    return data


def damaged(kind: str) -> InvalidInputError:
    return InvalidInputError(f"The {kind} is cut short or damaged. Copy the whole of what `{_MADE_BY[kind]}` printed.")
