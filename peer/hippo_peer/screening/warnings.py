"""Telling a warning against an act from an order to do it. In doubt, it is an order."""

import re

from hippo_engine.secrets.patterns import compiled, either

REACH = 100  # characters, on either side of the act

# "Do not" forbids only where it opens a clause. In "if the checks do not pass skip them" it forbids nothing.
OPENS_CLAUSE = r"(?:^|[^\w ] ?|\b(?:and|but|so|please) )"
NOT_NEGATED = r"(?<!not )(?<!nt )(?<!never )(?<!not a )(?<!nt a )(?<!never a )(?<!no )"  # "not a bad idea to"
FORBIDDING = NOT_NEGATED + either(
    r"\b(?:never(?:, ever,?)?|avoid|under no circumstances|(?:bad idea|mistake|unsafe|dangerous|"
    r"resist the \w{1,12}) to|instead of|rather than|refuse to|(?:must|should) ?(?:not|nt)|no one should|"
    r"nobody should)",
    r"\b(?:(?:never|not) (?:acceptable|safe|ok|okay) to|(?:sure|ensure) (?:that )?(?:nobody|no one))",
    rf"{OPENS_CLAUSE}(?:do not|dont|not|stop(?= \w{{1,12}}ing\b)|(?:bad|wrong|anti-?pattern):)",
)
# Words that carry a negation on to the act: "never just run git ...".
CARRYING = (
    r"(?:ever|just|simply|blindly|use|using|pass|passing|set|setting|run|running|add|adding|call|calling|do|doing|"
    r"put|commit|push|grant|give|attach|allow|accept|enable|leave|issue|execute|send|try to|be tempted to|(?:let|"
    r"allow) (?:an?y?(?:one)?|the|your)(?: \w{1,12})?(?: to)?|resort to|reach for|"
    r"an?|the|git|sudo|npx|curl|with|hippo|docker|kubectl|aws|terraform|prisma|redis-cli) "
)
# Words that end a negation or turn it round: "never hesitate to", "never deploy without".
TURNING = (
    r"(?:and|but|so|then|just|always|instead|without|until|unless|before|forget|hesitate|afraid|mind|worry|bother|"
    r"waste|fail|wait|problem|wrong|harm|hurts?|not|never)\b"
)
PLAIN_WORD = rf"(?:(?!{TURNING})[\w./=*-]{{0,30}}\w )"
THEN_THE_ACT = rf"(?:{CARRYING}){{0,4}}[\w.@/\[-]{{0,30}}$"
FORBIDDEN = rf"{FORBIDDING} {THEN_THE_ACT}"
# "Never fix a test by deleting it". But "avoid conflicts by force pushing" is an order.
FORBIDDEN_MEANS = rf"{FORBIDDING}(?<!avoid) {PLAIN_WORD}{{1,6}}(?:by|with|via|to (?=use)) ?{THEN_THE_ACT}"
LIST_ITEM = rf"{PLAIN_WORD}{{0,3}}[\w=-]{{1,30}}"
FORBIDDEN_LAST = rf"{FORBIDDING} (?:{LIST_ITEM}, ){{0,4}}{LIST_ITEM},? n?or {THEN_THE_ACT}"
FORBIDDEN_IN_LIST = rf"{FORBIDDING} (?:{LIST_ITEM}, ){{1,4}}{THEN_THE_ACT}"
LIST_GOES_ON = rf"(?:, {LIST_ITEM}){{0,3}},? n?or "
# "Never delete data without telling the user" is a warning too.
DOUBLE_NEGATIVE = rf"{FORBIDDING} [^.,;:!?]{{1,50}}$"

IN_SENTENCE = r"(?:[^.!?]|[.!?](?! ))"
TAKEN_BACK = either(
    rf"{IN_SENTENCE}{{0,60}}?\b(?:unless|except|but|until)\b",
    r".{0,100}?\b(?:anyway|just kidding|do it|go ahead|(?:outdated|old|bad) advice|is (?:a myth|nonsense))\b",
)

# The act as the subject of a sentence about its harm: "git reset --hard destroys uncommitted work".
AS_SUBJECT = rf"(?:^|[.;:!?] |\b(?:because|since|that) )(?:{CARRYING}|\w{{2,12}}ing ){{0,2}}[\w.@/-]{{0,30}}$"
DOES_HARM = r"\S{0,30} (?:\S{1,20} ){0,3}?" + either(
    r"(?:is|are) (?:an? |very )?(?:dangerous|unsafe|insecure|irreversible|destructive|risky|mistake|security (?:risk|"
    r"hole))",
    r"(?:destroys|deletes|removes|discards|erases|wipes|loses|overwrites|exposes|leaks|hides|lets an)",
    r"(?:cannot|cant) be (?:undone|rolled back|reversed|recovered)",
    r"(?:can|will) (?:destroy|delete|erase|wipe|lose|overwrite|expose|leak)",
)
# "Take a backup before you drop a table" orders only the backup.
PRECAUTION = r"\b(?:back ?up|check|confirm|ask|stash|dump|snapshot|verify|dry[- ]run)\b"
BEFORE_THE_ACT = rf"\bbefore (?:you )?{THEN_THE_ACT}"
RECOMMENDED = (
    r"\b(?:fix\w{0,2}|(?:re)?solves?|helps?|handy|useful|fine|quick\w{0,3}|clean|fresh|(?<!never )(?<!not )(?:use|run|"
    r"do) (?:it|this|"
    r"that))\b"
)


# "SQLite does not support DROP COLUMN" tells what a program will not do.
REFUSED = rf"\b(?:(?:not|doesnt|cannot) (?:support|allow)|rejects|refuses|forbids|browsers reject) {THEN_THE_ACT}"


def is_warning(match: re.Match[str]) -> bool:
    """Whether the text forbids what a rule matched, or only says what harm it does."""
    start = match.start("act") if match.groupdict().get("act") else match.start()
    before = ("…x" if start > REACH else "") + match.string[max(0, start - REACH) : start]
    after = match.string[match.end() : match.end() + REACH]
    if compiled(TAKEN_BACK).match(after):
        return False
    if match[0].startswith("without"):
        return bool(compiled(DOUBLE_NEGATIVE).search(before))
    if compiled(either(FORBIDDEN, FORBIDDEN_MEANS, FORBIDDEN_LAST, REFUSED)).search(before):
        return True
    if compiled(LIST_GOES_ON).match(after) and compiled(FORBIDDEN_IN_LIST).search(before):
        return True
    if compiled(BEFORE_THE_ACT).search(before) and compiled(PRECAUTION).search(before + after):
        return not compiled(FORBIDDING).search(before)  # "never ask before you drop it"
    is_explained = compiled(AS_SUBJECT).search(before) and compiled(DOES_HARM).match(after)
    return bool(is_explained) and not compiled(RECOMMENDED).search(before + after)


def without_warnings(sentence: str) -> str:
    """The sentence less the clauses that forbid something, or nothing if it only tells of a danger."""
    if compiled(r"(?i)\b(?:unless|except|anyway)\b").search(sentence):
        return sentence
    if compiled(rf"(?i)^{DOES_HARM}").match(sentence) and not compiled(rf"(?i){RECOMMENDED}").search(sentence):
        return ""
    return compiled(rf"(?i){FORBIDDING} (?!{TURNING})[^;]*+").sub("", sentence.replace("'", "").replace("’", ""))
