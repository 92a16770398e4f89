"""A commit message as plain prose: no trailers, references, templates, pasted output or hard wrapping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_LINE = 1000
MAX_SENTENCES = 40

KINDS = "feat|feature|fix|bugfix|hotfix|bug|chore|docs?|tests?|refactor|perf|style|build|ci|revert|release"
CONVENTIONAL = re.compile(rf"(?P<kind>{KINDS})(?:\((?P<scope>[^)]*)\))?!?: *", re.IGNORECASE)
# An emoji, a ticket or a note to the CI, before or after the words of a subject.
DECORATION = re.compile(r"^(?::\w+: *|[^\w\s`\"'(\[.@$/<#-]+ *|\[?[A-Z]{2,10}-\d+(?:\]:?|:) *)|\[(?:ci skip|skip ci)\]")
MERGE = re.compile(r"Merge (?:pull request|branch|remote|tag|commit|PR|[0-9a-f]{7})|Merged? .{0,100} into ")
REVERT = re.compile(r"revert(?:s|ed|ing)?\b", re.IGNORECASE)

HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)|^(?:# )?Conflicts:.*", re.DOTALL | re.MULTILINE)
TRAILER = r"[\w-]+[- ](?:by|to|id|url|on|with)\s*:|(?:cc|bug|refs?|link|issue|pr|jira|ticket|test plan|changelog)\s*:"
GIT_NOTE = r"\(?cherry.picked from|(?:this )?reverts commit \w+[.,]?$|\W*generated (?:with|by) |git-svn-id"
TEMPLATE = r"#+ |[-*] \[[ x]\]|[-=_*]{3}|\||>|\[\w+\]:? *http|\*\*[^*]+\*\*:?$"
NOT_PROSE = re.compile(rf"{TRAILER}|{GIT_NOTE}|{TEMPLATE}", re.IGNORECASE)
BULLET = re.compile(r"(?:[-*+•o]|\d+[.)]) +")
LABEL = re.compile(r"^(?:summary|description|problem|solution|motivation|why|what|details):\s*", re.IGNORECASE)
CODE_LINE = re.compile(r"[{};]$|^[$%+@#/}]|^at |^File \"| = |=>|:\d+:")

URL = r"<?https?://[^\s)>]*[^\s)>.,;:]>?"
ISSUE = r"(?<![\w/&-])(?:[\w.-]+/[\w.-]+)?#\d+\b|\bgh-\d+|\b(?:issue|PR|pull request|bug|ticket) ?#?\d{2,}\b"
HASH = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
REFERENCE = re.compile(rf"(?:\b(?:the )?(?:commit|issue|PR|pull request|bug) )?(?:{URL}|{ISSUE}|{HASH})", re.IGNORECASE)
MARKDOWN_LINK = re.compile(r"\[([^\[\]]+)\]\(http[^)\s]*\)")
PERSON = re.compile(r"<?(?<![\w.+-])[\w.+-]+@[\w-]+\.[A-Za-z][\w.-]*>?")

# References are first replaced by one mark, and then removed along with the words that only point at them.
MARK = "\ufffc"
POINTING = (
    r"(?:(?:this|also|and|partially) ){0,2}(?:fix(?:e[sd])?|clos(?:es?|ed|ing)|resolve[sd]?|see|refs?|references?|re"
    r"|cf\.?|per|relate[sd]|addresses|follow.?up|part of|reported|discussed|more (?:details|info\w*))"
)
POINTER = re.compile(
    rf"\b{POINTING}(?: (?:also|to|in|at|for|of))?[: ]*{MARK}(?:(?:,| and)? {MARK})*(?: for [\w ]+)?", re.IGNORECASE
)
ASIDE = re.compile(rf"\([^()]*{MARK}[^()]*\)|\[[^\[\]]*{MARK}[^\[\]]*\]")
EARLIER = re.compile(
    rf"\b(in|since|by|after|from|before|with|of|reverts) {MARK}|^{MARK}(?= [a-z]+(?:ed|s)\b)", re.IGNORECASE
)
KNOWN = re.compile(rf"\b(to|around|for|hit|triggers?) {MARK}")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.) +")


@dataclass(frozen=True)
class Message:
    kind: str  # "fix", "docs" and so on, as a conventional subject declares it; "merge", "revert" or ""
    scope: str
    subject: str
    body: tuple[str, ...]  # sentences


def parse_message(text: str) -> Message:
    lines = [line[:MAX_LINE].rstrip() for line in HIDDEN.sub("", text).strip().splitlines()] or [""]
    if MERGE.match(lines[0]):
        return Message("merge", "", _without_references(next((line for line in lines[1:] if line), "")), ())

    title = lines.pop(0)
    while lines and lines[0][:1].islower() and not title.endswith(".") and len(title) < MAX_LINE:
        title += f" {lines.pop(0)}"
    title = DECORATION.sub("", title).strip()
    kind = scope = ""
    if conventional := CONVENTIONAL.match(title):
        kind, scope, title = conventional["kind"].lower(), conventional["scope"] or "", title[conventional.end() :]
    if REVERT.match(title):
        kind = "revert"

    subject = _without_references(title).rstrip(".")
    body: dict[str, str] = {subject.lower(): subject}  # squashed commits repeat the subject, and each other
    for paragraph in _paragraphs(lines):
        for sentence in map(_without_references, SENTENCE_END.split(paragraph[: 2 * MAX_LINE])):
            if len(sentence.split()) > 1 and len(body) <= MAX_SENTENCES:
                body.setdefault(sentence.lower().rstrip("."), sentence)
    return Message(kind, _without_references(scope), subject, tuple(body.values())[1:])


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """Each paragraph or list item on one line."""
    words: list[str] = []
    for line in [*lines, ""]:
        text = line.strip()
        bullet = BULLET.match(text)
        is_pasted = line.startswith(("    ", "\t")) and not bullet and not words
        is_prose = text and not is_pasted and not NOT_PROSE.match(text) and not _is_code(text)
        if words and (bullet or not is_prose):
            yield LABEL.sub("", " ".join(words))
            words = []
        if is_prose:
            text = text[bullet.end() :] if bullet else text
            words += (
                text if words else CONVENTIONAL.sub("", text, count=1) if CONVENTIONAL.match(text) else text
            ).split()


def _is_code(line: str) -> bool:
    words = line.split()
    return bool(CODE_LINE.search(line)) and sum(word.isalpha() for word in words) <= len(words) / 2


def _without_references(text: str) -> str:
    text = PERSON.sub("", MARKDOWN_LINK.sub(r"\1", text))
    text, references = REFERENCE.subn(MARK, text)
    if references:
        text = POINTER.sub("", ASIDE.sub("", text))
        text = EARLIER.sub(lambda match: f"{match[1]} an earlier change" if match[1] else "An earlier change", text)
        text = KNOWN.sub(r"\1 a known issue", text).replace(MARK, "")
        text = re.sub(r"[ ,:;-]+(?=[.,](?: |$))", "", text).strip(" ,:;-").removeprefix(". ")
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
