"""Words that are not known to be general: names of any kind, and writing that the gate cannot read.

A word passes if it is plain English or public technical vocabulary, and is not written like someone's name.
"""

import re
from collections.abc import Iterator, Sequence

from hippo_engine.words.spelling import PIECE, key
from hippo_engine.words.vocabulary import english, is_ordinary, is_public, is_public_word, is_tool, is_widespread
from hippo_node.project.names import is_reserved_host
from hippo_node.project.profile import Profile
from hippo_node.sharing.gate.verdict import Hit, Sort

UNKNOWN = Sort("not a word or a public tool that the gate knows", None)
UNKNOWN_IN_CODE = Sort("not a public name that the gate knows", "<name>")
NAME = Sort("written like the name of a person, a company or a product", None)
HOST = Sort("written like the name of a host", "<host>")
UNREADABLE = Sort("in a language that the gate cannot read", None)
WORLDLY = Sort("about people or money", None)

CONTEXT = 40
LONGEST_ABBREVIATION = 3  # within code, where `fk` or `tpl` names nobody

TOKEN = re.compile(r"\w++(?:[./@:-]++\w++)*+")
_QUOTED_CODE = re.compile(r"`[^`\n]*+`")
_CODE = re.compile(r"[_./@:\d]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CONTRACTION = re.compile(r"n['’]t\b", re.IGNORECASE)
_DOMAIN = re.compile(r"(?<![\w.-])(?:[a-z\d-]++\.)+(?:com|net|org|io|dev|ai|co|cloud|app|eu|uk|de|fr|us)(?![\w(]|\.\w)")
_NUMBERED_HOST = re.compile(
    r"(?:[a-z]+-)*(?:prod|stage|staging|db|web|app|srv|server|node|host|box|bastion|master|primary|replica|worker|vm|lb)"
    r"(?:-[a-z]+)*-?\d+[a-z]?(?:\.[a-z]{3}\d*)?|(?:[a-z]+-)+0\d|(?:prod|staging)(?:-[a-z]+)+"
    r"|(?:[a-z]+-)+(?:prod|gw|srv|bastion)(?:-[a-z]+)*"
)
_PUBLIC_IP_ADDRESS = re.compile(
    r"(?!(?:0|10|127|169|172|192|255)\.|(\d)\.\1\.)\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?:/\d+)?"
)
_BRITISH_ENDING = re.compile(r"is(?=(?:e[sd]?|ing|ation)$)")
_TECHNICAL_ENDING = re.compile(r"(?:ctl|fmt|lint|js|db|ql|d|s|ed|ing|er|ers)$")

_DOUBLE_NAME = re.compile(r"[A-Z][a-z]+-[A-Z][a-z]+")
_STARTS_SENTENCE = re.compile(r"(?:^|\n|[.!?:|]\s|\s-|[(\"'“‘>→])[\s*#>\"'(-]*$")
_ACTS = re.compile(
    r"['’]s\b| (?:is|was|has|had|does|did|will|can(?:not)?|and|only|never|always|still|[a-z-]+(?:ed|[^s]s))\b"
)
_IS_ADDRESSED = re.compile(
    r"\b(?:ask|check with|talk to|thanks to|according to|tell|ping|told|asked|cc|thank|notify|remind|(?-i:Project)"
    r"|codename) $",
    re.I,
)
_STARTS_CLAUSE = re.compile(r"(?:\b(?:because|since|as|after|until|and|but)|[;:,]) $")
_BUSINESS_THING = re.compile(
    r"(?:['’]s)? (?:account|tenant|integration|feed|import|export|order|pilot|trial|rollout|launch|project|office"
    r"|site|instance|migration|rewrite|demo|onboarding|data|people|folks|side)s?\b"
)
_PARTY = re.compile(r"(?:['’]s)? (?:tenant|pilot|office|people|folks|onboarding|wants|asked|is evaluating)\b")
_NO_ARTICLE = re.compile(r"\b(?:on|to|from|with|for|at|by|(?:restart|reboot|deploy)\w*) $", re.IGNORECASE)
_ENDS_NOUN = re.compile(r"$|[.,;:)]| (?:before|after|first|when|because|and|or|is|[a-z]+s)\b")
_IMPERATIVE = re.compile(r" \w+ (?:as|with|that)\b| (?:scripts|variables|commands)\b")  # "Mark tests as slow"

# Everyday words of programming that are also what large firms are called.
_FIRMS = frozenset({"target", "shell", "delta", "gap", "square", "discover", "orange", "meta"})
# A dictionary takes a reaper for a person and a quorum for a group. Programmers mean something else by them.
_MACHINES = frozenset(
    """
    battery currencies hierarchies
    adversary agnostic ancestry corpora culprit dropout estimator exponent finder fixer follower grandchild
    grandchildren herd hunk immune initiator intermediary keeper killer mailer navigator predecessor programmer
    qualifier quorum reallocation reaper shebang signer sprite successor surrogate translator victim waiter auxiliary
    """.split()  # noqa: SIM905
)


def is_code(token: str) -> bool:
    return bool(_CODE.search(token))


def unknown_words(text: str, profiles: Sequence[Profile]) -> Iterator[Hit]:
    """Yield the words that are not known to be public.

    `text` is folded. The dependencies of the lesson's own project count as public.
    """
    borrowed = profiles[0].borrowed if profiles else frozenset()
    quoted = {at for code in _QUOTED_CODE.finditer(text) for at in range(*code.span())}
    for domain in _DOMAIN.finditer(text):
        if not _is_public_domain(domain[0]):
            yield Hit(*domain.span(), HOST)
    for token in TOKEN.finditer(text):
        written, (start, end) = token[0], token.span()
        in_code = start in quoted or is_code(written) or text[start - 1 : start] == "-" or text[end : end + 1] == "("
        if not written.isascii():
            if len(written) > 2 or written.upper() == written.lower():  # π and µs are no language
                yield Hit(start, end, UNREADABLE)
        elif _is_host(written):
            yield Hit(start, end, HOST)
        elif sort := _judge(token, in_code, borrowed):
            yield Hit(start, end, sort)


def _is_public_domain(host: str) -> bool:
    *below, name, ending = host.split(".")
    is_code_like = ending in ("io", "dev", "app", "net") and (is_tool(name) or name in ("env", "config"))
    is_well_known = is_public(key(name + ending)) or is_code_like
    return is_reserved_host(host) or (is_well_known and all(is_widespread(key(label)) for label in below))


def _is_host(token: str) -> bool:
    is_numbered = _NUMBERED_HOST.fullmatch(token[: 2 * CONTEXT]) and not is_public(key(token))
    return bool(is_numbered or _PUBLIC_IP_ADDRESS.fullmatch(token))


def _judge(token: re.Match[str], in_code: bool, borrowed: frozenset[str]) -> Sort | None:
    text, written = token.string, token[0]
    before, after = text[max(0, token.start() - CONTEXT) : token.start()], text[token.end() : token.end() + CONTEXT]
    if len(written) == 1 or _CONTRACTION.match(text, token.end() - 1) or (in_code and is_public(key(written))):
        return None
    if is_tool(key(written)) or key(written) in borrowed:  # its maker may also be a customer: "the Shopify tenant"
        is_party = _PARTY.match(after) or (written.istitle() and _IS_ADDRESSED.search(before))
        return NAME if is_party and not (written.islower() and is_ordinary(written)) else None
    for part in re.split(r"[-_./@:]", written):
        if is_tool(key(part)) or (is_code(part) and is_public(key(part))):
            continue
        for piece in PIECE.findall(part):
            is_short = len(piece) <= (LONGEST_ABBREVIATION if in_code or piece.isupper() else 2)
            if not is_short and piece.lower() not in borrowed and (sort := _judge_word(piece.lower(), in_code)):
                return sort
    if _DOUBLE_NAME.fullmatch(written) and not all(map(_is_common, written.lower().split("-"))):
        return NAME
    is_plain_word = written.isalpha() and not written.removesuffix("s").isupper() and not in_code
    return NAME if is_plain_word and _reads_as_name(written, before, after) else None


def _is_common(word: str) -> bool:
    return is_ordinary(word) or is_widespread(word) or word in english().plain


def _judge_word(word: str, in_code: bool) -> Sort | None:
    words = english()
    if is_tool(word) or is_ordinary(word) or is_ordinary(word.removesuffix("s")) or word in words.plain:
        return None
    if _BRITISH_ENDING.sub("iz", word) in words.plain:
        return None
    if word in words.worldly:
        return None if in_code or {word, word.removesuffix("s")} & _MACHINES else WORLDLY
    if word in words.namesakes:
        return None
    stem = _TECHNICAL_ENDING.sub("", word)
    is_derived = len(stem) > LONGEST_ABBREVIATION and (is_widespread(stem) or is_tool(stem)) and stem not in words.names
    if word not in words.names and (is_public_word(word) or is_derived):
        return None
    return UNKNOWN_IN_CODE if in_code else UNKNOWN


def _reads_as_name(written: str, before: str, after: str) -> bool:
    """Whether a known word stands where a name would: "because Target pays", "Mark pushes", "on kraken"."""
    word, words = written.lower(), english()
    acts = bool(_ACTS.match(after))
    is_subject = acts and bool(_STARTS_CLAUSE.search(before))
    is_party = bool(_IS_ADDRESSED.search(before) or _BUSINESS_THING.match(after))
    is_jargon = is_public(word) and not _is_common(word)
    may_be_name = word in _FIRMS or word in words.namesakes or (word in words.names and len(word) > 2) or is_jargon
    if written.islower():
        if is_ordinary(word):
            return (word in _FIRMS and is_subject) or (word in words.names and bool(_IS_ADDRESSED.search(before)))
        stands_alone = _NO_ARTICLE.search(before) and _ENDS_NOUN.match(after)
        return may_be_name and bool(is_subject or is_party or stands_alone)
    if _STARTS_SENTENCE.search(before):
        return may_be_name and acts and not _IMPERATIVE.match(after)
    if is_party:
        return True
    neighbours = [*re.findall(r"([A-Z][\w.]*) $", before), *re.findall(r"^ ([A-Z]\w*)", after)]
    if any(is_tool(key(other)) or other.isupper() for other in neighbours):  # Spring Security, Docker Hub
        return False
    is_technical = (is_ordinary(word) or is_widespread(word)) and not may_be_name
    return not is_technical or (is_subject and not neighbours)
