"""The gate's decision. No disk, no network, no model.

Blocked, whoever approves: a secret in any field, a private scope, a lesson over the size limit, and any lesson while
a project's names are not all known.

Held until a person approves: a private name of any of the given projects, a private shape, a word that is not known to
be general, a statement about the author's own affairs, or a redacted secret.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Literal

from hippo_engine.secrets import find_secrets, has_redaction
from hippo_engine.words.spelling import fold
from hippo_node.model import Memory, fields_of, is_private_scope
from hippo_node.project.profile import Profile
from hippo_node.project.stack import lesson_stack
from hippo_node.sharing.gate.clauses import particular_clauses
from hippo_node.sharing.gate.mentions import private_mentions
from hippo_node.sharing.gate.own_affairs import own_affairs
from hippo_node.sharing.gate.shapes import private_shapes
from hippo_node.sharing.gate.unknown_words import unknown_words
from hippo_node.sharing.gate.verdict import Finding, Hit, Verdict, as_it_travels, travelling_texts
from hippo_peer.clearance import ClearedLesson
from hippo_proto.errors import RefusedError
from hippo_proto.limits import KIB, MAX_LESSON_BYTES

LessonKind = Literal["lesson", "error", "decision", "rule"]

MAX_REASONS = 10
QUOTED_CHARACTERS = 120

_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_WORD = re.compile(r"[\w~./\\@$%+-]++(?:[:?=&#]++[\w~./\\@%+-]++)*+")


def examine(memory: Memory, profiles: Sequence[Profile]) -> Verdict:
    """Decide whether a memory may leave. `profiles` are the projects whose names it must not carry."""
    return _examine(memory, tuple(profiles))


@lru_cache(maxsize=256)  # a batch is examined when it is judged, and again when it is cleared
def _examine(memory: Memory, profiles: Sequence[Profile]) -> Verdict:
    if obstacle := next(_obstacles(memory, profiles), None):
        return Verdict("blocked", (obstacle,))
    findings = tuple(found for field, value in travelling_texts(memory) for found in _findings(field, value, profiles))
    reasons = list(dict.fromkeys(map(_reason, findings)))
    if len(reasons) > MAX_REASONS:
        reasons[MAX_REASONS:] = [f"It has {len(reasons) - MAX_REASONS} more such findings, so read all of it."]
    if any(has_redaction(value) for _, value in travelling_texts(memory)):
        reasons.append("A secret was taken out of it, and what stood around the secret may be private too.")
    return Verdict("held", tuple(reasons), findings) if reasons else Verdict("clear")


def clear(
    memory: Memory, profiles: Sequence[Profile], *, kind: LessonKind = "lesson", approved: bool = False
) -> ClearedLesson:
    """The lesson as it will travel. Pass `approved` only when a person has read and approved this very wording."""
    verdict = examine(memory, profiles)
    if verdict.outcome == "blocked":
        raise RefusedError(f"This lesson cannot leave its project. {' '.join(verdict.reasons)}")
    if verdict.outcome == "held" and not approved:
        raise RefusedError(f"This lesson is held. {' '.join(verdict.reasons)} Reword it, or see `hippo review`.")
    # Only what was examined can be named here.
    examined = {each.name: getattr(as_it_travels(memory), each.name) for each in fields_of() if each.spec.travels_as}
    text, tags, signature = examined["content"], examined["tags"], examined["error_signature"]
    return ClearedLesson(memory.lesson_id, text, tags, stack_of(memory, profiles), kind, signature, memory.created)


def stack_of(memory: Memory, profiles: Sequence[Profile]) -> tuple[str, ...]:
    text = f"{memory.content}\n{memory.error_signature}"
    return lesson_stack(text, as_it_travels(memory).tags, profiles[0].ecosystems if profiles else None)


def _obstacles(memory: Memory, profiles: Sequence[Profile]) -> Iterator[str]:
    """Yield the reasons to block it, cheapest first, so that oversized text is never scanned."""
    scopes = [memory.scope or "", *(tag[len("scope:") :] for tag in memory.tags if tag.lower().startswith("scope:"))]
    if any(map(is_private_scope, scopes)):
        yield "Its scope is private."
    labels = "".join(value for field, value in travelling_texts(memory) if field != "text")
    for what, value in (("It is", memory.content), ("Its tags and error signature are", labels)):
        if len(value.encode(errors="replace")) > MAX_LESSON_BYTES:
            yield f"{what} over the limit of {MAX_LESSON_BYTES // KIB} KiB for a shared lesson. Write a shorter one."
        if _SURROGATE.search(value):
            yield "It is not valid Unicode."
    for profile in profiles:
        if not profile.complete:
            yield f"The private names of {profile.name} are not all known. {' '.join(profile.warnings[:1])}".strip()
    for field, value in travelling_texts(memory):
        for reading in dict.fromkeys((value, fold(value).text)):
            yield from (f"Its {field} holds a secret ({secret.kind})." for secret in find_secrets(reading))


def _findings(field: str, value: str, profiles: Sequence[Profile]) -> Iterator[Finding]:
    folded = fold(value)
    text = folded.text
    names = [*private_shapes(text), *private_mentions(text, profiles), *unknown_words(text, profiles)]
    hits = [*own_affairs(text), *names]
    if not hits and field != "error signature":  # a tool wrote that, and it always tells of one certain system
        hits = particular_clauses(text)
    for start, end, sort in _whole_words(text, hits):
        yield Finding(field, value, *folded.span(start, end), sort)


def _whole_words(text: str, hits: list[Hit]) -> Iterator[Hit]:
    """Widen hits to the word, path or URL around them, and join those that then overlap under the first one's sort."""
    if not hits:
        return
    spans = [(word.start(), word.start() + len(word[0].rstrip(".")), None) for word in _WHOLE_WORD.finditer(text)]
    groups: list[tuple[int, int, list[int | None]]] = []
    for start, end, rank in sorted([*spans, *((*hit[:2], rank) for rank, hit in enumerate(hits))], key=itemgetter(0)):
        first, last, ranks = groups.pop() if groups and start < groups[-1][1] else (start, end, [])
        ranks.append(rank)
        groups.append((first, max(last, end), ranks))
    for start, end, ranks in groups:
        if found := [rank for rank in ranks if rank is not None]:
            yield Hit(start, end, hits[min(found)].sort)


def _reason(finding: Finding) -> str:
    quoted = "".join(filter(str.isprintable, finding.text[:QUOTED_CHARACTERS]))
    if len(finding.text) > QUOTED_CHARACTERS:
        quoted = quoted.rsplit(" ", 1)[0]  # a review marks whole words
    return f'"{quoted}" in its {finding.field} is {finding.sort.description}.'
