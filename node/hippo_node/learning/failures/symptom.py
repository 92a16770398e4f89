"""Finding, in all that a command printed, the few lines that say what went wrong. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from hippo_node.learning.failures.signatures import (
    MAX_LINES,
    PLACEHOLDER,
    TELLING_WORDS,
    normalise,
    plain_lines,
    refused_port,
)

MAX_CANDIDATES = 40
NEARBY_LINES = 8
LONG_LINE = 160
SIGNATURE_BYTES = 600

_EXCEPTION = r"(?:[\w$]+\.)*+(?:[A-Z][\w$]*)?(?:Error|Exception|NotFound|DoesNotExist|Violation)\b"
_RELAYED = re.compile(r"^(?:npm (?:ERR!|error)|E {2,}|remote:|\[ERROR\]|#\d+ [\d.]+ |\s*[×╰─>▶│]+ )\s*")
# What a runner of several tasks puts before each of their lines: `[lint:go] `, `@shop/web:build: `.
_TASK_PREFIX = re.compile(r"^(?:\[(?!(?:error|warn\w*|fatal|info|debug)\])[a-z][\w:-]*\] |@[\w/-]+[: ][\w:-]+: )")
_DECLARED = re.compile(
    rf"""(?x)
      ^\s*(?:Uncaught\ |Caused\ by:\ |Exception\ in\ thread\ "[^"]*"\ )?{_EXCEPTION}(?:\ \[\w+\])?(?::|$)
    | (?i: (?:^\s*|:\ |\ -\ )(?:(?:fatal|parse|runtime|cmake)\ )?(?:error|fatal|panic)(?:\[\w+\]|\ [A-Z]*\d+)?: )
    | ^(?:npm\ (?:ERR!|error)|E\ {{3}}|E:\ |\[ERROR\]|error\ |CMake\ Error|CONFLICT\ \(|(?:Parse|Runtime)\ error)
    | ^\s*(?:ERR_[A-Z_]+\s|×\ |!\ \[|code:\ '[A-Z_]+') | ^\S+\.go:\d+:\d+:\  | \([A-Z]\w+Error\)$
    | :\ \*\*\*\  | \ panicked\ at\  | undefined\ reference\ to | multiple\ definition\ of | Segmentation\ fault
    """
)
_COMPLAINT = re.compile(
    r"""(?ix) (?<!\b0\ )(?<!\bno\ )\b(?: errors? | fail(?:s|ed|ure)? | can(?:\ ?not|'t) | unable | denied
    | (?:could|does|did|is|was|are)\ ?n[o']t | not\ (?:found|an?|in|allowed|permitted|supported|set|recognized)
    | no\ (?:such|space|(?:\w+\ ){1,2}(?:found|named)) | there\ (?:is|are)\ no
    | refus(?:ed|ing) | rejected | invalid | illegal | bad | missing | unknown | unrecognized | unsupported | undefined
    | unexpected | unbound | already | too\ (?:many|long|open|large) | timed\ out | killed | must | requires )\b"""
)
_SIGNED = re.compile(r"[a-z./][\w./+-]*(?::\d+)*: ")  # as Unix tools sign their complaints
_CONTEXT = re.compile(
    r"""(?ix) ^\s*(?: (?:hint|help|note|detail|info|debug|usage|line\ \d+):  | at\ \S+(?:\ \(.*|:\d+\)?)?(?:\ \{)?$
    | at\ (?:async|new)\  | File\ ".*",\ line | \d*\s*\| | --> | =\ | [\^~\s]+$ | \^ | >\  | throw\  | raise\  | \#\s )
    | \b(?:warn(?:ing)?|notice)\b[:\] ] | :\ note:\  | :\ in\ function
    | ^\s*(?: [✓✔√] | \(pass\) | ok\s | \[(?:started|completed|skipped)\] | error:\ usage: | \[-[\w-]+[\]\ ] )
    | ^[\d\s]+│ | \ (?-i:PASSED)\b | ━━━ | \)\ \{$"""
)
# What a tool says after any failure.
_BOILERPLATE = re.compile(
    r"""(?ix) ^\W*(?:(?:error|fatal):?\ )?(?: (?:process\ |command\ )?exit(?:ed\ with|ing\ with)?\ (?:code|status)
    | traceback\ \( | during\ handling | the\ above\ exception | aborting(?!\ commit) | could\ not\ compile
    | (?:build|compilation|test)\ (?:failed|terminated) | subprocess-exited | failed\ to\ push\ some | errno\ -?\d+$
    | (?:code\ \d+|syscall\ \w+|path\ \S+|command\ sh.*)$ | (?:failed|error)\ \S+(?:::|\.py) | found\ \d+\ errors?
    | \d+\ (?:errors?|failed|passed) | node\.js\ v | test\ result | caused\ by:$ | require\ stack
    | command\ failed | interrupted: )
    | complete\ log\ of | log\ files\ were | for\ more\ information | for\ a\ full\ report | ld\ returned\ \d
    | \*\*\*\ \[.*\]\ error | configuring\ incomplete | exiting\ (?:now|with\ failure) | error\ is\ not\ recoverable
    | BEGIN\ failed | linking\ with\ .*\ failed | (?:linker\ command|final\ link)\ failed | ^[=_!-]{3,}
    | did\ not\ run\ successfully | ^\W*(?:see|try|run|use)\ .*--(?:help|verbose|debug|\w*trace)"""
)
_TRANSIENT = re.compile(
    r"""(?ix) timed\ out | timeout\ ?(?:error|exception|expired|exceeded|after|of\ |while|waiting)
    | (?:read|connect(?:ion)?|gateway|i/o|request|network|socket|handshake)\ time-?out | deadline\ exceeded
    | connection\ (?:refused|reset|closed|aborted) | \bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|AI_AGAIN|NOTFOUND|PIPE)\b
    | (?:could\ ?n[o']t|failed\ to|unable\ to)\ (?:resolve\ host|connect\ to\ (?!the\ docker)) | broken\ pipe
    | temporar(?:y\ failure|ily\ unavailable) | network\ is\ unreachable | name\ or\ service\ not\ known
    | too\ many\ requests | rate\ limit | service\ unavailable | bad\ gateway | socket\ hang\ up | KeyboardInterrupt"""
)
_WORK = re.compile(
    r"""(?x) build(?:ing)?|(?:sub)?commands?|compilation|evaluation|execution|hook|job|process|recipe|script|session
    | step|suites?|targets?|tasks?|tests?"""
)
# A line of only these words and those, beside a task's name, says that something failed and not what.
_CLOSING_WORD = re.compile(
    r"""(?x) a|all|an|and|are|at|for|in|of|on|or|some|the|there|was|were|while|with|see|above|details|total|first
    | err|errors?|fail(?:s|ed|ing|ures?)?|issues?|problems?|warnings?|exit(?:ed)?|code|status|line|files?
    | found|emitted|finished|completed|pass(?:ed)?|skipped|run|running|applying|fixes|recursive|e?lifecycle
    | checks?|ci|lint|exception|report|successfully|because|to|pnpm|pre|commit|push"""
)
_VERDICT = re.compile(
    r"(?i)\b(?:fail(?:ed|ure)?|aborted|terminated|not (?:complete|finish|succeed)|(?:exit|error) (?:code|status))\b"
)
# Gradle sets the error apart, with its causes in order, and follows it with the same advice each time.
_WHAT_WENT_WRONG = re.compile(r"(?s)\* What went wrong:\n(?P<error>.+?)(?:\n\* Try:.*|\Z)")
_TASK_NAME = re.compile(
    r"""^\s*\[[\w:. -]+\]|(?:script|task|[Rr]ecipe) '[^']*'|(?<=_FAIL ).*|command \(.*\).*(?= exited)"""
    r"|(?<=^FAILED: )\S+$|^\S+(?=: FAIL\b)|^.*\.{4}|\([^()]* seconds\)$"
)
_FAILED = re.compile(r"(?i)(?<!\b0 )(?<!\bno )(?<![a-z])(?:fail(?:ed)?|errors?|exited)\b(?!: 0)")
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Symptom:
    lines: tuple[str, ...]  # normalised, the most telling first
    declared: bool  # whether the output itself calls it an error
    is_clear: bool  # false if these are only the last lines of a long output that names no error
    surroundings: str  # what was printed around the first line, with its hints and quoted code

    @property
    def signature(self) -> str:
        """The first line, and more only while they say too little."""
        lines = self.lines
        ends = (n for n in range(1, len(lines)) if _is_telling(lines[:n]) and not _leads_on(lines, n - 1))
        count = next(ends, len(lines))
        return "\n".join(self.lines[:count]).encode()[:SIGNATURE_BYTES].decode(errors="ignore")

    @property
    def transient(self) -> bool:
        """Whether it is likely to pass by itself. A service that is not running on this machine will not."""
        return any(map(_TRANSIENT.search, self.lines)) and not any(map(refused_port, self.lines))


def read_symptom(output: str) -> Symptom | None:
    """Read what went wrong from a command's output, if it printed more than boilerplate."""
    lines = [_TASK_PREFIX.sub("", line) for line in _with_root_cause(plain_lines(output))]
    adjacent = set(pairwise(lines))
    said = [
        (line, message)
        for line in _without_source(lines)
        if (message := _RELAYED.sub("", line)) and _says_something(message)
    ]
    # A colon leads to nothing if the line after it was passed over.
    messages = [
        message if (line, following) in adjacent else message.removesuffix(":")
        for (line, message), (following, _) in pairwise([*said, ("", "")])
    ]
    declared = [n for n, (line, _) in enumerate(said) if _declares_an_error(line)]
    complaints = [n for n, message in enumerate(messages) if _COMPLAINT.search(message)]
    if any(line.startswith("Traceback (") for line in lines):
        declared.reverse()  # Python prints the exception that ended the program last
    if declared:
        # What a passing test or a build step printed long before is no part of the error.
        nearby = [n for n in complaints if any(abs(n - first) <= NEARBY_LINES for first in declared[:MAX_LINES])]
        chosen = declared + nearby
    else:
        chosen = complaints[-MAX_LINES:] or list(range(len(said)))[-2:]
    # A line that ends in a colon has its point on the next one.
    chosen = [m for n in chosen[:MAX_CANDIDATES] for m in ([n, n + 1] if _leads_on(messages, n) else [n])]
    normalised = [
        line for line in dict.fromkeys(_first_sentence(normalise(messages[n])) for n in chosen) if _words(line)
    ]
    if not normalised:
        return None
    if _TRANSIENT.search(normalised[0]):  # only the line with the port says which connection it was
        normalised.sort(key=lambda line: not refused_port(line))
    at = lines.index(said[chosen[0]][0])
    surroundings = " ".join(lines[max(0, at - NEARBY_LINES) : at + NEARBY_LINES + 1])
    is_clear = bool(declared or complaints) or len(lines) <= NEARBY_LINES
    return Symptom(tuple(normalised[:MAX_LINES]), bool(declared), is_clear, surroundings)


def ends_in_failure(output: str) -> bool:
    """Whether a runner's closing line says that something failed."""
    return any(_is_closing(line) and _FAILED.search(line) for line in plain_lines(output)[-NEARBY_LINES:])


def _is_closing(line: str) -> bool:
    """Whether a line says that some work failed, and not why.

    The names of runners and tasks cannot be listed. So any words may stand in a line that is about a piece of work,
    if they come before the verdict and make no other complaint.
    """
    if not (_FAILED.search(line) or _VERDICT.search(line) or "emitted" in line):
        return False
    text = _TASK_NAME.sub(" ", normalise(line)).lower()
    *before, after = _VERDICT.split(text)
    if not all(_CLOSING_WORD.fullmatch(word) or _WORK.fullmatch(word) for word in _words(after)):
        return False
    names = [word for word in _words(" ".join(before)) if not _CLOSING_WORD.fullmatch(word)]
    is_about_work = any(map(_WORK.fullmatch, _words(text))) or "failed with exit code" in text
    return not names or (is_about_work and not _COMPLAINT.search(_FAILED.sub("", " ".join(before))))


def _with_root_cause(lines: list[str]) -> list[str]:
    """Put the last cause of a report on what went wrong in the report's place, as a declared error."""
    text = "\n".join(lines)
    if not (report := _WHAT_WENT_WRONG.search(text)):
        return lines
    cause = re.split(r"\n *> ", report["error"])[-1].partition("\n")[0]
    return [*text[: report.start()].splitlines(), f"error: {cause}"]


def _without_source(lines: list[str]) -> list[str]:
    """A traceback quotes code under each frame, and compilers quote it above a caret."""
    return [
        line
        for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False)
        if not (before.startswith('  File "') and line.startswith("    ")) and not after.lstrip().startswith("^")
    ]


def _declares_an_error(line: str) -> bool:
    return bool(_DECLARED.search(line) or (_SIGNED.match(line) and _COMPLAINT.search(line)))


def _first_sentence(line: str) -> str:
    """Cut a long line after its first sentence. The rest of a long line is advice, which nobody quotes."""
    end = line.find(". ", LONG_LINE // 4)
    return line[: end + 1] if len(line) > LONG_LINE and end > 0 else line


def _says_something(message: str) -> bool:
    is_noise = _CONTEXT.search(message) or _BOILERPLATE.search(message) or _is_closing(message)
    return bool(_WORD.search(message)) and not is_noise


def _leads_on(messages: Sequence[str], n: int) -> bool:
    return n + 1 < len(messages) and messages[n].endswith(":") and len(messages[n + 1].split()) > 2


def _is_telling(lines: Sequence[str]) -> bool:
    return len(_words(" ".join(lines))) >= TELLING_WORDS


def _words(text: str) -> list[str]:
    return _WORD.findall(PLACEHOLDER.sub(" ", text))
