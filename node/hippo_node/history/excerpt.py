"""The few sentences of a commit message that give the cause and the remedy."""

import re
import textwrap

from hippo_node.history.cues import CUES, NARRATION, cue, explanations
from hippo_node.history.message import EARLIER_CHANGE, Message
from hippo_node.history.names import Naming, naming

MAX_TITLE_CHARACTERS = 200
MAX_BODY_CHARACTERS = 440
MAX_SENTENCES = 4

CHATTER = cue(
    r"(?:add\w*|updat\w+|adjust\w*|new|regression|unit|failing) (?:\w+ ){0,2}tests?|tested|sorry|thanks|add\w* myself"
)
MUSING = re.compile(r"\b(?:not sure|I (?:guess|hope|wonder|don't know))\b|\?$", re.IGNORECASE)
# A sentence that led into a listing, a link or pasted output, which is gone, is cut short or left out.
LEADS_ON = re.compile(
    r"(?:,? (?:for example|like this|like so|such as|as follows|e\.g\.|(?:with |in )?the following \w+)){0,2}:{1,2}$"
)
UNFINISHED = re.compile(
    r"\b(?:like|of|that|where|were|is|are|was|as|to|in|at|with|by|and|the|here|below|following|do|use)$"
)


def excerpt(message: Message) -> list[str]:
    """Those that explain most, and their neighbours, which often hold the setting or the remedy. In their own order."""
    sentences = [sentence for sentence in message.body if not _is_chatter(sentence)]
    counts = [explanations(sentence) for sentence in sentences]
    eligible = [at for at in range(len(sentences)) if at < 2 or any(counts[at - 1 : at + 2])]
    room = MAX_BODY_CHARACTERS
    chosen: list[int] = []
    # Later sentences lean on earlier ones, so each step down the body costs a little.
    for at in sorted(eligible, key=lambda at: at / 3 - counts[at]):
        if len(sentences[at]) <= room and len(chosen) < MAX_SENTENCES:
            chosen.append(at)
            room -= len(sentences[at])
    return [sentences[at] for at in sorted(chosen)]


def as_text(message: Message) -> str:
    # Without its kind, "revert: cache the pages" would read as advice to cache them.
    kind = message.kind if message.kind in ("fix", "revert") and message.kind not in message.subject.lower() else ""
    heading = " in ".join(filter(None, (kind.title(), message.scope)))
    title = ": ".join(filter(None, (heading, message.subject)))
    title = textwrap.shorten(title, MAX_TITLE_CHARACTERS, placeholder="…")
    return " ".join(_finished(sentence) for sentence in (title, *excerpt(message)) if sentence)


def _is_chatter(sentence: str) -> bool:
    """News about tests, tidying or other commits, or the title of a small step that was squashed in."""
    count = explanations(sentence)
    if (
        UNFINISHED.search(LEADS_ON.sub("", sentence))
        or MUSING.search(sentence)
        or (sentence.endswith(":") and not count)
    ):
        return True
    if EARLIER_CHANGE in sentence and len(sentence.split()) < 8:
        return True  # "Regression since an earlier change"
    if CHATTER.search(sentence) or CUES["upkeep"].search(sentence) or EARLIER_CHANGE in sentence:
        return count < (2 if NARRATION.match(sentence) else 1)
    return not count and not sentence.endswith(".") and len(sentence.split()) < 6


def _finished(sentence: str) -> str:
    sentence = LEADS_ON.sub("", sentence).removeprefix("...").strip(" ;,")
    first_word = sentence.partition(" ")[0]
    if first_word.isalpha() and naming(first_word) == Naming.PLAIN:
        sentence = sentence[0].upper() + sentence[1:]
    return sentence if sentence.rstrip(')"').endswith((".", "!", "?", "…")) else f"{sentence}."
