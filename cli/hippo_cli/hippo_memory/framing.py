"""MCP messages framed by Content-Length headers, which hippo-memory accepts beside one message a line."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from hippo_proto.limits import MAX_MESSAGE_BYTES

_LENGTH = re.compile(rb"content-length:\s*(\d{1,12})\s*", re.IGNORECASE)


def unframe_stdin() -> None:
    """Accept framed messages. From now on, standard input holds one message a line, which is all that the SDK reads."""
    source, (reading, writing) = os.dup(0), os.pipe()
    os.dup2(reading, 0)
    os.close(reading)

    def relay() -> None:
        with suppress(BrokenPipeError), os.fdopen(source, "rb") as framed, os.fdopen(writing, "wb") as lines:
            for message in messages(framed):
                lines.write(message)
                lines.flush()

    threading.Thread(target=relay, name="stdin", daemon=True).start()


def messages(stream: BinaryIO) -> Iterator[bytes]:
    for line in stream:
        if header := _LENGTH.fullmatch(line):
            while stream.readline().strip():  # any other headers
                pass
            # In JSON, a raw line break can only be spacing.
            yield b" ".join(stream.read(min(int(header[1]), MAX_MESSAGE_BYTES)).splitlines()) + b"\n"
        elif line.strip() and not line.lower().startswith(b"content-type:"):
            yield line
