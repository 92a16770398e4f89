"""Whether a commit teaches something, and which of its sentences say it: a logistic model over their wording."""

import math
import re
import textwrap
from pathlib import Path

from hippo_engine.logistic import load_weights, log_odds
from hippo_node.learning.git.commits import Commit
from hippo_node.learning.git.names import Naming, naming
from hippo_node.project.commit_message import AREA, EARLIER_CHANGE, Message, parse_message


def cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


# The signs that a sentence explains something. The subject and the body each have a weight for every sign.
CUES = {
    "reason": cue(r"because|(?<!ever )since|due to|otherwise|as (?:it|this|they|that|the|we)|the (?:reason|problem)"),
    "effect": cue(r"caus\w+|result(?:s|ed|ing) in|lead(?:s|ing)? to|led to|therefore|thus|hence|mean[st]|so(?! that)"),
    "purpose": cue(
        r"to (?:avoid|prevent|stop|ensure|fix(?! (?:the )?(?:build|tests?|ci)\b))|avoids|prevent(?:s|ing)|so that"
        r"|work(?:s|ing)?[ -]?around"
    ),
    "constraint": cue(
        r"requir(?:es|ed|ing)|must|needs?|ha(?:s|ve) to|expects?"
        r"|limit(?:s|ed)|rel(?:y|ies) on|depends on|assum\w+|by default|at (?:most|least)"
    ),
    "denial": cue(r"(?:does|did|is|was|are|were|has|will|would|could|can|may) ?n[o']t|can't|won't|never|has no"),
    "failure": cue(
        r"fail\w*|br(?:eaks?|eaking|oken?)|crash\w*|panic\w*|hangs?|hung|segfault\w*|regress\w+|errors?|exceptions?"
        r"|(?-i:[A-Z]\w+(?:Error|Exception|Warning))|warnings?|bugs?|rais(?:es|ed)|throws?"
    ),
    "hazard": cue(
        r"leak\w*|races?|deadlock\w*|overflow\w*|corrupt\w*|flak\w+|timed? ?out|infinite\w*|forever|stale|truncat\w+"
        r"|overwr\w+|lost|los(?:e|es|ing)|twice|slow\w*|inject\w+|xss|insecure|unsafe|block(?:s|ed)|conflicts?|clash\w*|null|nil"
    ),
    "mistake": cue(r"wrong\w*|incorrect\w*|silently|accidental\w*|unexpected\w*|invalid|ignor(?:es|ed)|instead of"),
    "condition": cue(r"when(?:ever)?|if|unless|until|without|before|after|while"),
    "hypothesis": cue(r"would|could|may|might|previously|used to|sometimes|always|only|but|however"),
    "platform": cue(
        r"windows|macos|os ?x|linux|\w*bsd|solaris|aix|android|ios|safari|firefox|chrome|gcc|clang|msvc|docker|musl"
        r"|platforms?|compilers?|browsers?|versions? of|older|newer|deprecated|[a-z]+ v?\d+\.\d+"
    ),
    "repair": cue(r"fix(?:e[sd]|ing)?|avoid|prevent|ensure|pin|don't|do not"),
    "addition": cue(r"add(?:s|ed)?|implement\w*|introduc(?:es?)|new|allows?|expose\w*|provides?|support for"),
    "upkeep": cue(
        r"typos?|spelling|grammar|readme|change(?:log|set)|lint\w*|format(?:ting)?|whitespace|clean ?up|tidy"
        r"|refactor\w*|renam\w+|simplif\w+|unused|redundant|no longer (?:needed|used)|links?|comments?|docs?|wip"
        r"|review|tweak\w*|attempt|trying|hopefully|maybe|oops|minor|misc"
    ),
}
EXPLAINING = ("reason", "effect", "purpose", "constraint", "denial", "failure", "hazard", "mistake", "hypothesis")

# A sentence that reports what was done, where a lesson would state how things are.
NARRATION = re.compile(
    r"(?:also,? |and |now,? )?(?:(?:this|the) (?:commit|patch|pr|change|branch) |this |i |we (?:now )?)?(?:also |now )?"
    r"(?:add|updat|remov|fix|us|mak|mov|renam|chang|implement|refactor|drop|revert|bump|improv|allow|replac|introduc"
    r"|enabl|test|appl|creat|support|simplif|clean|document|switch|set|run|includ|handl|check)(?:e?[sd]?|y|ies|ied)\b",
    re.IGNORECASE,
)


def explanations(sentence: str) -> int:
    """How many kinds of explanation the sentence shows."""
    return sum(bool(CUES[name].search(sentence)) for name in EXPLAINING)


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
    """Choose the sentences that explain most, and their neighbours, which often hold the setting or the remedy.

    In their own order.
    """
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
    """Whether a sentence is news about tests, tidying or other commits, or the title of a small step that was squashed
    in.
    """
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


WEIGHTS = Path(__file__).with_name("weights.json")
ROUTINE = re.compile(
    r"(?:fixup|squash|amend)!|wip\b|bump \S+ from |update (?:dependency|module) |version packages|.*autoupdate$"
    r"|(?:release |version )?v?\d+\.\d+\S*$",
    re.IGNORECASE,
)
# Reasons of taste use the words of an explanation and teach little.
TASTE = cue(
    r"confus\w+|consisten\w+|readab\w+|clear(?:er)?|cleaner|easier|nicer|better|simpler|useful|helpful|makes? sense"
    r"|no need|unnecessary|any ?more|typos?|for now|later|future"
)


def lesson_of(commit: Commit) -> str | None:
    """The subject and the sentences that explain it, or None for a commit that explains nothing."""
    message = parse_message(commit.message)
    if not is_candidate(message):
        return None
    return as_text(message) if log_odds(load_weights(WEIGHTS), signs(message)) >= 0 else None


def is_about_an_error(commit: Commit) -> bool:
    """Whether it repairs something. A declared kind decides, and else its wording, unless it announces a feature."""
    message = parse_message(commit.message)
    if message.kind:
        return message.kind in ("fix", "revert")
    if CUES["addition"].match(AREA.sub("", message.subject)):
        return False
    return any(CUES[name].search(as_text(message)) for name in ("repair", "failure", "hazard", "mistake"))


def is_candidate(message: Message) -> bool:
    """Whether it is worth scoring: no merge, no routine step, and a body or a subject that explains."""
    if message.kind == "merge" or ROUTINE.match(message.subject) or ROUTINE.match(AREA.sub("", message.subject)):
        return False
    return bool(message.body or explanations(message.subject))


def signs(message: Message) -> dict[str, float]:
    """The model's inputs. They come from the excerpt, so that a long message does not win by its length."""
    sentences = excerpt(message)
    body = " ".join(sentences)
    statements = [sentence for sentence in sentences if not _only_narrates(sentence)]
    return {
        **{f"subject {name}": bool(pattern.search(message.subject)) for name, pattern in CUES.items()},
        **{f"body {name}": math.sqrt(min(len(pattern.findall(body)), 2)) for name, pattern in CUES.items()},
        "fix": message.kind == "fix",
        "explained revert": message.kind == "revert" and bool(body),
        "taste": bool(TASTE.search(f"{message.subject} {body}")),
        "subject length": _length([message.subject]),
        "statement length": _length(statements),
        "squashed": message.squashed,
        "steps listed": math.log1p(sum(map(_only_narrates, message.body))),
    }


def _only_narrates(sentence: str) -> bool:
    return bool(NARRATION.match(sentence)) and explanations(sentence) < 2


def _length(sentences: list[str]) -> float:
    return math.log1p(min(max((len(sentence.split()) for sentence in sentences), default=0), 25))
