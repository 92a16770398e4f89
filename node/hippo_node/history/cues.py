"""The wording by which a sentence shows that it explains something, or that it does not."""

import re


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
