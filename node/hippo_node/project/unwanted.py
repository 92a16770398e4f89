"""What a lesson wants gone. A lesson does not depend on that: it would go stale by being obeyed. Pure."""

import re
from functools import lru_cache

NEGATION = r"(?:\b(?:never|not|no|avoid|stop|nor|without)|n['’]t)\b"

_ARTICLE = r"(?:(?:an?|the|any|our|its|new|old|stray|stale|empty|local|second|file|folder|behind|up) ){0,3}"
_ONE = r"(?:`[^`\n]{1,200}+`|[^\s,;`]{1,200}+)"
_THINGS = rf"{_ARTICLE}({_ONE}(?:(?:,? (?:and|or|nor)|,) {_ARTICLE}{_ONE}){{0,5}})"
_MAKES_OR_REMOVES = (
    r"\b(?:(?:re-?)?creat(?:e|es|ed|ing)|(?:delet|remov|ignor)(?:e|es|ing)|generates|produces|leaves?|writes|dumps|rm)"
)
_BRINGS_IN = r"(?:commit(?:ting)?|(?:git |re-?)?add(?:ing)?|check in|generate|push|stage|us(?:e|ing)|bring back)"
_REJECTS = r"(?:\b(?:instead of|rather than|in place of|replaces?|avoid|no)|(?:[,;(]| and| but) ?(?:not|never))"
_AS_OBJECT = [
    re.compile(rf"(?i){verb} {_THINGS}")
    for verb in (_MAKES_OR_REMOVES, rf"{NEGATION} (?:ever )?{_BRINGS_IN}", rf"{_REJECTS}(?: in| to| from| with)?")
]
_AS_OBJECT += [
    re.compile(
        rf"(?i){NEGATION} (?:ever )?(?:call|import) {_THINGS}(?<=\S)(?:(?<=\.)|(?= directly| any ?more|[,;]|$))"
    ),
    re.compile(
        rf"(?i)\b(?:prefer {_ONE} (?:over|to)|(?:migrat|mov|switch)(?:e|ed|ing)? (?:away )?(?:from|off)) {_THINGS}"
    ),
]
_LINKING = r"(?:file|folder|is|are|gets?|must|should|shall|may|will|never|not|be|\w+n['’]t)"
_AS_SUBJECT = re.compile(
    rf"(?i)(?<![^\s(])({_ONE}) (?:{_LINKING} ){{1,4}}"
    r"(?:committed|checked in|created|deleted|removed|left|ignored|deprecated|obsolete|unused|exist|(?:a )?leftover)\b"
)
_KEPT_OUT = re.compile(
    rf"(?i){NEGATION} (?:commit|add|push|stage|check) (?:it|them|that|this|those|these)(?: files?)?\b"
)


@lru_cache(maxsize=1)  # a text is asked about once for each name in it
def unwanted_in(text: str) -> tuple[str, ...]:
    """Return the words for what is to be avoided, replaced or removed, or is only some command's output."""
    if _KEPT_OUT.search(text):  # "it" may be anything that was named
        return (text,)
    return tuple(words for pattern in (*_AS_OBJECT, _AS_SUBJECT) for words in pattern.findall(text))
