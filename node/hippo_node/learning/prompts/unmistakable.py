"""The rules that the hook may pin with nobody to ask. Pure.

Most of what sounds like a rule is about the task in hand, and only the agent can tell. So a rule must be worded in one
of three ways, in a short turn that reads as typed by a person:

- it says that it lasts: "from now on", "don't ever";
- it opens with "always" or "never", and is no detail of a task or of the product;
- it chooses between two tools or styles: "use pnpm, not npm".
"""

import re

from hippo_engine.compare import lexicon
from hippo_engine.words.technologies import SURE_TOOLS, WORDLIKE_TOOLS
from hippo_node.learning.prompts.cues import FORMS, HINTS, plain
from hippo_node.learning.prompts.prose import sentences, without_markup
from hippo_node.learning.prompts.rules import BRIEF_CHARACTERS, LONG_CHARACTERS, find_rules

_LASTS = re.compile(
    r"\bfrom now on\b|^(?!.* will ).*\bgoing forward(?! with)|^in (?:the )?future ,|^(?:dont ever|never [^,]* again)\b"
)
_ABSOLUTE = re.compile(
    r"(?:we (?=\w+ use )|you (?:should|must) )?(?:always|never) (?!(?!embed)\w+(?:ing|[^su]s|[^e]ed)\b|\w+ ,)"
)
_PLACE = re.compile(r"^(?:in|for) this (?:package|folder|directory|repo|repository|project|codebase) (?:, )?")
_CHOICE = re.compile(r"(?:we )?use (\S+) (?:, )?(?:not|never|instead of|rather than) (\S+)")
_COMPOSED = re.compile(
    r"""(?imx) \*\*\w | ^\W{0,3}[⏺●✅] | (?<!^n)\w\ ?—\ ?\w                        # an agent's typography
    | (?:^|[.!:,]\ )(?: I['’]ll | I\ will | I['’]ve\ (?!told|said)\w+ed | let\ me(?!\ know) | got\ it | understood
        | noted | you['’]re\ (?:\w+\ )?right | would\ you\ like | want\ me\ to )\b  # its turns of phrase
    | \byou\ are\ (?:an?|the)\  | \byour\ (?:task|job|role|output)\b                # a script's
    | \b(?:respond|reply|answer|output|return)\ (?:only\b|(?:\w+\ ){0,3}json\b)"""
)


def unmistakable_rules(text: str) -> list[str]:
    """Find the rules in a turn that can be nothing else."""
    text = without_markup(text).strip()
    if len(text) > LONG_CHARACTERS or _COMPOSED.search(text):
        return []
    return [rule for rule in find_rules(text) if _is_unmistakable(rule, text)]


def _is_unmistakable(rule: str, turn: str) -> bool:
    said = [_PLACE.sub("", plain(sentence.bare)) for sentence in sentences(rule)]
    if any(map(_LASTS.search, said)):
        return True
    if len(turn) > BRIEF_CHARACTERS:
        return False
    if any(_ABSOLUTE.match(words) and not HINTS["screen"].search(words) for words in said):
        return not _qualifies_a_task(rule, turn)
    return (choice := _CHOICE.match(_PLACE.sub("", plain(rule)))) is not None and _are_alternatives(*choice.groups())


def _qualifies_a_task(rule: str, turn: str) -> bool:
    """Whether it may hold for one task alone, as in "Fix the test. Never touch the fixture."

    "Also" sets a rule about the craft apart from the task before it.
    """
    before = turn.partition(rule)[0]
    if before.lower().rstrip(", ").endswith(("also", "btw")) and HINTS["craft"].search(plain(rule)):
        return False
    others = (plain(sentence.bare) for sentence in sentences(before))
    return any(order.match(words) for words in others for order in (HINTS["task"], HINTS["git"], FORMS["order"]))


def _are_alternatives(*names: str) -> bool:
    return all(name in SURE_TOOLS | WORDLIKE_TOOLS or lexicon.meaning(name)[0] in lexicon.CHOICES for name in names)
