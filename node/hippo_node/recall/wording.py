"""Results as text, for a terminal or a prompt. Stored text can never pass for our own structure."""

import json
import re

from hippo_engine.local.text import excerpt, printable
from hippo_node.memory.read import attribution
from hippo_node.model import Memory
from hippo_node.recall.ranking import Found

FRAMINGS = ("observe", "suggest", "assert")
_PLACES = {"project": "", "user-global": " [global]", "cross-project": " [shared]"}
_MARKDOWN_STRUCTURE = re.compile(r"^([ \t]*)(#|---|===|```|~~~|- \*\*\[)", re.MULTILINE)
_TAG_LIKE = re.compile(
    r"<(?= {0,8}[/|!]|system|user|assistant|human|hippo|memory|function|tool|instruction)", re.IGNORECASE
)


def listing(found: Found, *, why: bool = False) -> str:
    """Word one result of `recall`."""
    memory = found.memory
    facts = [memory.id, f"strength {memory.strength:.0%}", *_marks(found)]
    if found.pattern:
        facts.append(f"from {_one_line(attribution(found.pattern.shown))}")
    if memory.tags:
        facts.append(f"tags: {_one_line(', '.join(memory.tags))}")
    text = _quoted(memory.content) if found.from_others else inert(memory.content)
    notes = [" · ".join(facts), *_doubts(found), *([f"why: {reason(found)}"] if why else [])]
    return f"- {text}\n" + "".join(f"    {note}\n" for note in notes)


def bullet(found: Found, framing: str) -> str:
    """Word one memory in an agent's context."""
    memory = found.memory
    label = f"**[{_label(memory)}]**{_PLACES[found.category]}"
    if found.pattern and found.from_others:
        text = f"{_quoted(attribution(found.pattern.shown))} reports: {_quoted(memory.content)}"
    else:
        text = _frame(found, framing) + inert(where_it_holds(memory) + memory.content)
    tags = f" [{_one_line(', '.join(memory.tags))}]" if memory.tags and not found.from_others else ""
    facts = [f"{memory.strength:.0%}", memory.id, *_confirmed(found)]
    return f"- {label} {text}{tags} ({', '.join(facts)})\n" + "".join(f"  ({doubt})\n" for doubt in _doubts(found))


def where_it_holds(memory: Memory) -> str:
    """Return the words that put a lesson's paths before its text, unless that names them."""
    is_named = all(glob.strip("/*") in memory.content for glob in memory.paths)
    return "" if is_named else f"In {', '.join(glob.lstrip('/') for glob in memory.paths)}: "


def reason(found: Found) -> str:
    factors = " × ".join(f"{name} {factor:.2f}" for name, factor in found.breakdown.items())
    said = [f"score {found.score:.2f} = {factors}"]
    if match := found.match:
        said.append("relevance from " + ", ".join(f"{name} {part:.2f}" for name, part in match.factors.items() if part))
        said.append(f"shares the words {_one_line(', '.join(match.words))}" if match.words else "shares no word")
    return "; ".join(said)


def inert(text: str) -> str:
    """The user's own text, readable, but unable to open a section or close a tag around it."""
    escaped = _MARKDOWN_STRUCTURE.sub(r"\1\\\2", _TAG_LIKE.sub("&lt;", printable(text)))
    return escaped.replace("\n", "\n  ")


def _quoted(text: str) -> str:
    """Quote someone else's text: one line between quotes, with no way to end them and no markup at all."""
    return printable(json.dumps(text, ensure_ascii=False)).replace("<", "&lt;").replace(">", "&gt;")


def _one_line(text: str) -> str:
    return inert(excerpt(text))


def _label(memory: Memory) -> str:
    """`verified` is every memory's default, so it is shown only where the writer said it outright."""
    if memory.pinned:
        return "stale rule" if memory.invalidated_by else "rule"
    return "noted" if memory.confidence == "verified" and not memory.vouched else memory.confidence


def _frame(found: Found, framing: str) -> str:
    if found.memory.pinned or framing == "assert":
        return ""
    if framing == "suggest":
        return "Consider checking: "
    return "" if found.memory.confidence == "verified" else f"Observed on {found.memory.created:%Y-%m-%d}: "


def _marks(found: Found) -> list[str]:
    memory = found.memory
    marks = [
        memory.pinned and "pinned",
        memory.state != "active" and memory.state,
        memory.confidence != "verified" and memory.confidence,
        found.category == "user-global" and "global",
    ]
    return [mark for mark in marks if isinstance(mark, str)] + _confirmed(found)


def _confirmed(found: Found) -> list[str]:
    return [f"confirmed by {found.confirmations} projects"] if found.confirmations > 1 else []


def _doubts(found: Found) -> list[str]:
    doubts = [f"disagrees with {id}: {_one_line(words)}" for id, words in list(found.rivals.items())[:2]]
    if found.memory.stale_reason:
        doubts.append("may be outdated: " * bool(found.memory.invalidated_by) + _one_line(found.memory.stale_reason))
    if found.pattern and found.pattern.harmful:
        doubts.append(f"reported as harmful {found.pattern.harmed} times")
    return doubts
