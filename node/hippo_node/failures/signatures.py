"""Whether two error messages are the same but for the names that were filled into them. Pure."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from hippo_engine.search.analysis import STOP_WORDS
from hippo_node.failures.normalising import normalise
from hippo_node.failures.symptom import MAX_LINES, TELLING_WORDS
from hippo_node.profile.vocabulary import is_ordinary

SAME = 1.0
SAME_BUT_FOR_NAMES = 0.97
KEPT_FOR_EACH_CHANGED = 1.5  # words

_TOKEN = re.compile(r"(?<!\w)'[^' ]{1,120}'(?!\w)|<\w+>|\w+(?:[-./]\w+)*@?")
_CODE = re.compile(r"\b(?:[A-Z]{1,4}\d{3,5}|E(?!RROR|NOENT)[A-Z]{4,}|ERR_\w+)\b")
_CODE_OR_EXCEPTION = re.compile(rf"{_CODE.pattern}|ENOENT|[\w.]*[a-z](?:Error|Exception)")
# What follows one of these is a name, even if it is as plain a word as `orders`.
_BEFORE_A_NAME = re.compile(
    r"class|struct|function|method|variable|field|type|table|view|column|relation|index|role|branch|tag|refspec|target"
    r"|workspace|name"
)

_NAME = r"'?(?:<path>/)?(?P<name>[\w@.][\w@./+-]*)"
# In these errors the name is the point: another missing module needs another fix.
_SOUGHT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:no module named|cannot import name|has no attribute|undefined reference to|can(?:not|'t) (?:find|locate)"
        r"(?: module| package| crate for)?|no such file or directory(?:, \w+)?:|missing script:|not found:|KeyError:"
        r"|distribution found for|satisfies the requirement|no rule to make target|unresolved import|no such \w+:"
        rf"|unrecognized (?:[\w-]+ )?(?:option|arguments):?|unknown (?:option|command):?) (?:-l|-*){_NAME}",
        rf"(?<![\w@./+-])(?:-l)?{_NAME}'?(?:: no such file|:? (?:command )?not found|: cannot open shared)",
        rf"(?<![\w@./+-]){_NAME}'? is not defined(?! by)",
        rf"(?:function|type|extension) {_NAME}(?:\(.*\))?'? (?:does not exist|is not available)",
    )
]
# Here the missing name is the project's own, and the cause is the same whatever it is.
_OWN_NAME = re.compile(r"partially initialized|Named export|(?:vtable|typeinfo) for")


def agreement(signature: str, lines: Sequence[str]) -> float:
    """`SAME` or `SAME_BUT_FOR_NAMES` if each line of the signature is among the error's lines, or else 0."""
    known = [normalise(line) for line in signature.splitlines()[:MAX_LINES] if line.strip()]
    return min((max(_alike(each, line) for line in lines) for each in known), default=0.0)


def is_vague(signature: str) -> bool:
    """As "Permission denied" is, which any tool may say."""
    words = _TOKEN.findall(normalise(signature))
    return len(words) < TELLING_WORDS and not any(map(_CODE_OR_EXCEPTION.fullmatch, words))


def sought_names(line: str) -> set[str]:
    """What a normalised line says is missing."""
    if _OWN_NAME.search(line):
        return set()
    found = (match["name"].rstrip(".") for pattern in _SOUGHT for match in pattern.finditer(line))
    return {name for name in found if len(name) > 1 and name.lower() not in STOP_WORDS}


def error_codes(text: str) -> set[str]:
    """Such as E0382 and ERESOLVE. ENOENT, like an exception's name, is shared by too many errors to tell one."""
    return set(_CODE.findall(text))


def _alike(known: str, line: str) -> float:
    ours, theirs = _TOKEN.findall(line), _TOKEN.findall(known)
    if theirs and f" {' '.join(theirs)} ".lower() in f" {' '.join(ours)} ".lower():
        return SAME if len(theirs) == len(ours) else SAME_BUT_FOR_NAMES
    if sought_names(known) != sought_names(line):
        return 0.0
    kept = changed = 0
    for verb, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        mine, other = ours[start:end], theirs[their_start:their_end]
        if verb == "equal":
            kept += sum(1 + token.count("-") for token in mine)
        elif _are_names(mine, other, after=ours[start - 1] if start else ""):
            changed += max(len(mine), len(other))
        else:
            return 0.0
    return SAME_BUT_FOR_NAMES if kept >= max(TELLING_WORDS, KEPT_FOR_EACH_CHANGED * changed) else 0.0


def _are_names(mine: list[str], other: list[str], after: str) -> bool:
    """Whether the words in which two messages differ were filled in, as opposed to being of the message itself."""
    if any(map(_CODE_OR_EXCEPTION.fullmatch, mine + other)):
        return False
    if len(mine) == len(other) == 1 and _BEFORE_A_NAME.fullmatch(after):
        return True
    return not all(part.isalpha() and is_ordinary(part.lower()) for word in mine + other for part in word.split("-"))
