"""A commit message as plain prose: no trailers, references, templates, pasted output or hard wrapping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_LINE = 1000
MAX_SENTENCES = 40
WRAPPED_LINE = 60  # a first line this long, with more right below it, is a paragraph and not a title


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


KINDS = "feat|feature|fix|bugfix|hotfix|bug|chore|docs?|tests?|refactor|perf|style|build|ci|revert|release"
CONVENTIONAL = re.compile(rf"^\[?(?P<kind>{KINDS})(?:\((?P<scope>[^)]*)\))?!?[:\]] *", re.IGNORECASE)
# An emoji, a list mark, a ticket or the mark of a backport before the words of a subject.
DECORATION = re.compile(
    r"^(?::\w+: *|[^\x00-\x7f\w]+ *|[-*] |[A-Z]+-\d+: *"
    r"|\[(?:[A-Z]+-\d+|svn r\d+|\d+\.[\dx.]+|[^\]]{0,40}backport)\]:? *)+"
)
MERGE = re.compile(r"Merged? (?:pull request|branch|remote|tag|commit|PR|in |from |[0-9a-f]{7}|.{0,100} into )")
REVERT = re.compile(r"(?:revert(?:s|ed|ing)?|roll(?:ed)? ?back|back(?:ed)? ?out)\b", re.IGNORECASE)

HIDDEN = re.compile(
    r"(?<!`)<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)"
    r"|^(?:#? ?Conflicts:|--HG--|diff --git ).*"  # and all that follows
    r"|^#+ [^\n]{0,80}\b(?i:checklist|test plan|testing|tests|screenshots?)\b.*?(?=^#+ |\Z)"  # a template's section
    r"|^[-*] \[[ xX]\].*?(?=\n\n|\Z)|\[(?:ci[ -]skip|skip[ -]\w+)\]| \[\d\](?:\[\d\])*",
    re.DOTALL | re.MULTILINE,
)
NOT_PROSE = _any_of(
    r"[\w-]+-(?:by|to|id|url|on|with|session)\s*:",
    r"(?:cc|refs?|link|issue|pr|jira|ticket|test plan|reviewed by|reviewers|differential revision)\s*:",
    r"\(?cherry.picked from|(?:this )?reverts commit \w+[.,]?$|\W*generated (?:with|by) ",
    r"#+ |[-=_*]{2,}(?: |$)|\||>|\[\w+\]:? *http|\*\*[^*]+\*\*:?$",  # what a Markdown template leaves
)
CODE_LINE = re.compile(r"[{};]$|^[$%+@#/}]|^at |^File \"| = |=>|:\d+:")
BULLET = re.compile(r"(?:[-*+•]|\d+[.)]) +")
LABEL = re.compile(r"^\**(?:summary|description|problem|solution|motivation|why|what|details):\**\s*", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<=\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.) +|(?<=[!?]) +(?=[A-Z])")
TITLE_END = re.compile(r"(?<=\w{3}\.) +(?=[A-Z])")
AREA = re.compile(r"^(?:\[[^\]]*\] *|[\w./,()-]+(?: [\w./-]+)?: +)+")  # "net: " or "[docs] "
CREDIT = _any_of(r"\(?(?:many )?(?:thanks|thank you|credit|kudos|(?:reported|found|pointed out|spotted|patch) by)\b")

MARKDOWN_LINK = re.compile(r"\[([^\[\]]+)\]\(http[^)\s]*\)")
EMAIL = re.compile(r"<?(?<![\w.+-])[\w.+-]+@[\w-]+\.[A-Za-z][\w.-]*>?")
URL = r"""(?<!["'`=])<?https?://[^\s)>]*[^\s)>.,;:]>?"""  # a quoted one is an example
ISSUE = r"(?<![\w./&-])(?:[\w.-]+/[\w.-]+)?#\d+\b|\bgh-\d+|\b(?:issue|PR|pull request|bug|ticket) ?#?\d{2,}\b"
HASH = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
REFERENCE = _any_of(rf"(?:\b(?:the )?(?:commit|issue|PR|pull request|bug) )?(?:{URL}|{ISSUE}|{HASH})")

# Each reference becomes a mark. Words that only point at it go with it; where a sentence leans on it, it gets a noun.
MARK = "\ufffc"
EARLIER_CHANGE = "an earlier change"
POINTING = (
    r"(?:(?:this|also|and|partially) ){0,2}(?:fix(?:e[sd])?|clos(?:es?|ed|ing)|resolve[sd]?|see|refs?|references?|re"
    r"|cf\.?|per|according to|relate[sd]|address(?:es)?|follow.?up|part of"
    r"|reported|discussed|bug|more (?:details|info\w*))"
)
POINTER = _any_of(
    rf"\([^()]*{MARK}[^()]*\)|\[[^\[\]]*{MARK}[^\[\]]*\]",
    rf"\b{POINTING}(?: (?:also|to|in|at|for|of))?[: ]*{MARK}(?:(?:,| and)? {MARK})*+"
    r"(?: for [\w ]+)?+(?! (?:by|where|when|which|although|because)\b)",
)
AS_ISSUE = _any_of(rf"\b(due to|around|for|hits?|triggers?|fix(?:e[sd])?|resolves|closes) {MARK}")
AS_CHANGE = re.compile(rf"\b((?i:in|since|by|after|from|before|with|of|to|on|as|reverts) ){MARK}|{MARK}(?= [a-z])")
LEFT_OVER = re.compile(r"[ ,:;-]++(?=[.,](?: |$))")


@dataclass(frozen=True)
class Message:
    kind: str  # "fix", "docs" and so on, as a conventional subject declares it; "merge", "revert" or ""
    scope: str
    subject: str
    body: tuple[str, ...]  # sentences
    squashed: bool = False  # the body lists the subjects of other commits


def parse_message(text: str) -> Message:
    title, *lines = [
        line[:MAX_LINE].rstrip() for line in HIDDEN.sub("", text.replace("\r\n", "\n")).strip().splitlines()
    ] or [""]
    if MERGE.match(title):
        return Message("merge", "", _without_references(next((line for line in lines if line), "")), ())

    while lines and _continues(title, lines[0].strip()):
        title += f" {lines.pop(0).strip()}"
    title, *rest = TITLE_END.split(DECORATION.sub("", title), maxsplit=1)
    kind = scope = ""
    if conventional := CONVENTIONAL.match(title):
        kind, scope, title = conventional["kind"].lower(), conventional["scope"] or "", title[conventional.end() :]
    if REVERT.match(title):
        kind = "revert"
    elif kind in ("bug", "bugfix", "hotfix"):
        kind = "fix"

    subject = _without_references(title).rstrip(".")
    sentences = {_gist(subject): subject}  # squashed commits repeat the subject, and each other
    for paragraph in _paragraphs([*rest, *lines]):
        for sentence in map(_without_references, SENTENCE_END.split(paragraph[: 2 * MAX_LINE])):
            if " " in sentence and not CREDIT.match(sentence):
                sentences.setdefault(_gist(sentence), sentence)
    body = tuple(sentences.values())[1 : MAX_SENTENCES + 1]
    return Message(kind, _without_references(scope), subject, body, sum(line.startswith("* ") for line in lines) > 1)


def _gist(sentence: str) -> str:
    return AREA.sub("", sentence).lower().rstrip(".")


def _continues(title: str, line: str) -> bool:
    runs_on = len(title) >= WRAPPED_LINE or title.endswith(",")
    is_prose = bool(line) and not BULLET.match(line) and not NOT_PROSE.match(line)
    return runs_on and is_prose and not title.endswith(".") and len(title) < MAX_LINE


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """Yield each paragraph or list item on one line."""
    paragraph: list[str] = []
    for line in [*lines, ""]:
        text = line.strip()
        bullet = BULLET.match(text)
        is_pasted = line.startswith(("    ", "\t")) and not bullet and not paragraph
        is_prose = text and not (is_pasted or NOT_PROSE.match(text) or _is_code(text))
        if paragraph and (bullet or not is_prose or POINTER.fullmatch(REFERENCE.sub(MARK, text))):
            yield LABEL.sub("", CONVENTIONAL.sub("", " ".join(paragraph)))
            paragraph = []
        if is_prose:
            paragraph.append(text[bullet.end() :] if bullet else text)


def _is_code(line: str) -> bool:
    words = line.split()
    return bool(CODE_LINE.search(line)) and sum(word.isalpha() for word in words) <= len(words) / 2


def _without_references(text: str) -> str:
    text, references = REFERENCE.subn(MARK, EMAIL.sub("", MARKDOWN_LINK.sub(r"\1", text)))
    if references:
        text = AS_ISSUE.sub(r"\1 a known issue", POINTER.sub("", text))
        text = AS_CHANGE.sub(rf"\1{EARLIER_CHANGE}", text).replace(MARK, "")
        text = LEFT_OVER.sub("", text).strip(" ,:;-").lstrip(". ")
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())
