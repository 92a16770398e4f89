"""A wording of a held lesson that has nothing private left in it."""

import re
from dataclasses import replace

from hippo_engine.secrets import has_redaction
from hippo_engine.words.spelling import fold
from hippo_node.model import Memory
from hippo_node.project.names import Kind
from hippo_node.sharing.gate.clauses import particular_clauses
from hippo_node.sharing.gate.mentions import SORTS
from hippo_node.sharing.gate.verdict import Finding, Verdict, as_it_travels, travelling_texts
from hippo_proto.limits import MAX_LESSON_BYTES

FEWEST_WORDS = 5
WORDS_PER_STAND_IN = 3

_WORD = re.compile(r"[A-Za-z]{2,}|[^\W\d_A-Za-z]{2}")  # two characters are about a word where there are no spaces
_TYPE_NAME = re.compile(r"(?:[A-Z][a-z]++){3,}")  # ZorbApiError is a class, though Zorb is what holds it back
_TELLS_OF_PARTY = re.compile(r"\b(?:because|since|as) `?<(?:someone|project|account|(?:internal )?host|IP address)>")
_FILE = re.compile(r".*\.[a-z]{1,4}(?::\d+)*")


def generalise(memory: Memory, verdict: Verdict) -> Memory | None:
    """Stand-ins in place of private names, and no private tag or signature.

    None if little would be left, or if the text tells of its author's affairs, which no stand-in hides.
    It is an offer: `clear` examines it again like any other draft.
    """
    if verdict.outcome != "held" or has_redaction(memory.content):
        return None
    findings = [finding for finding in verdict.findings if finding.field == "text"]
    if any(finding.sort.stand_in is None for finding in findings):
        return None
    private = {finding.value for finding in verdict.findings if finding.field != "text"}
    private.update(value for _, value in travelling_texts(memory) if has_redaction(value))
    starts, ends = [0, *(found.end for found in findings)], [*(found.start for found in findings), None]
    kept = [memory.content[start:end] for start, end in zip(starts, ends, strict=True)]
    text = "".join(part + stand_in for part, stand_in in zip(kept, [*map(_stand_in, findings), ""], strict=True))
    words = len(_WORD.findall(" ".join(kept)))
    says_little = findings and words < max(FEWEST_WORDS, WORDS_PER_STAND_IN * len(findings))
    if says_little or len(text.encode()) > MAX_LESSON_BYTES:
        return None
    if _TELLS_OF_PARTY.search(text) or particular_clauses(fold(text).text):
        return None
    tags = tuple(tag for tag in as_it_travels(memory).tags if tag not in private)
    signature = "" if memory.error_signature in private else memory.error_signature
    return replace(memory, content=text, tags=tags, error_signature=signature)


def _stand_in(finding: Finding) -> str:
    """What the word looks like says more to a reader than why it is private."""
    written, stand_in = finding.text, finding.sort.stand_in or ""
    if "://" in written:
        return "<URL>"
    if finding.sort not in SORTS.values() or finding.sort in (SORTS[Kind.HOST], SORTS[Kind.PERSON]):
        return stand_in
    if finding.value.startswith("(", finding.end):
        return "<function>"
    if _FILE.fullmatch(written):
        return "<file>"
    if "/" in written:
        return "<path>"
    is_type = (
        finding.sort == SORTS[Kind.SYMBOL] and written.isalnum() and written[0].isupper() and not written.isupper()
    )
    return "<class>" if is_type or _TYPE_NAME.fullmatch(written) else stand_in
