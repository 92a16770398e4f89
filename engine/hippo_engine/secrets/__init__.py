"""The secret scan that every write passes.

It also runs in the per-prompt hook, so the package imports only the standard library and compiles a pattern when a
text first needs it. Time is linear in the length of the text.
"""

from typing import NamedTuple

from hippo_engine.secrets.assignments import named_secrets
from hippo_engine.secrets.patterns import Secret, compiled
from hippo_engine.secrets.records import recorded_secrets
from hippo_engine.secrets.syntax import placed_secrets
from hippo_engine.secrets.values import REDACTED
from hippo_engine.secrets.vendors import vendor_tokens

__all__ = ["REDACTED", "Redacted", "Secret", "find_secrets", "has_redaction", "redact"]

PRIVATE_TAG = r"(?i)<(?P<closing>/?)private\s*+>"
MAX_PASSES = 12


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


def find_secrets(text: str) -> list[Secret]:
    """The secret values in a text, in order. Findings that overlap become one, of the first and most exact kind."""
    found = [*vendor_tokens(text), *placed_secrets(text), *named_secrets(text), *recorded_secrets(text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def redact(text: str) -> Redacted:
    """The text without its private spans and secret values, and each kind of thing that was taken out."""
    kinds = []
    # Taking something out gives its neighbours a new context, in which they may be a tag or a secret themselves.
    for _ in range(MAX_PASSES):
        if spans := _private_spans(text):
            text = _replace(text, spans, "")
        elif spans := find_secrets(text):
            text = _replace(text, spans, REDACTED)
        else:
            break
        kinds += [span.kind for span in spans]
    else:
        text = REDACTED  # only a text built for the purpose gets here, and following it further would take square time
    return Redacted(text, tuple(dict.fromkeys(kinds)))


def has_redaction(text: str) -> bool:
    return REDACTED in text


def _private_spans(text: str) -> list[Secret]:
    if "<" not in text:
        return []
    spans, depth, start = [], 0, 0
    for tag in compiled(PRIVATE_TAG).finditer(text):
        if not tag["closing"]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append(Secret("private span", start, tag.end()))
    if depth:
        spans.append(Secret("private span", start, len(text)))
    return spans


def _replace(text: str, spans: list[Secret], replacement: str) -> str:
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return replacement.join(text[start:end] for start, end in zip(starts, ends, strict=True))
