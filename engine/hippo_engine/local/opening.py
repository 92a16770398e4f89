"""The text that opens a session. The node words it, and so does the hook from the node's files while no node runs."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hippo_engine.local.hooks import ROOM_BYTES, cut, size
from hippo_engine.local.places import is_within

DEFAULT_TOKENS = 1500
SHORTEST_CUT = 400
ASK = (
    "## Saving lessons\n"
    "When the user corrects you, states a convention or preference, or has to tell you what the code does not show, or "
    "when a trap took digging, call `hippo_remember` (or run `hippo remember`) at once. Write one lesson in the user's "
    "meaning, with its cause. Give `quote` (their exact words), `audience`, and its moment: `before` a command, or a "
    "`path`. Leave out what is only for this task.\n"
)
_RULES_HEADING = "## Rules\nThe user's standing rules, saved from earlier sessions:\n"
_LESSONS_HEADING = "## Lessons\nLearned in earlier sessions. Follow each where it applies:\n"
_MORE_RULES = "({} more rules do not fit here. `hippo session-rules` prints them all.)\n"
_MORE_LESSONS = "({} more lessons are left out. They come up at their moment, or by `hippo_recall`.)\n"


class Line(NamedTuple):
    """A rule or a lesson, as an opening shows it."""

    id: str
    text: str
    is_rule: bool
    rank: float  # the highest is the last to be left out
    has_trigger: bool = False
    folders: Sequence[str] = ()  # if it holds only in these

    def holds_in(self, folder: str) -> bool:
        """Whether a session in this folder can meet it."""
        return not self.folders or any(is_within(folder, own) or is_within(own, folder) for own in self.folders)


def room_for(tokens: int) -> int:
    return min(ROOM_BYTES, 4 * tokens - 40)  # less our tags


def lessons_section(lines: Iterable[Line], room: int, folder: str = "", unlisted: int = 0) -> tuple[list[str], str]:
    """Return the ids of the rules and lessons that fit, and their text. `unlisted` more lessons exist beyond these.

    If not all fit, those with a trigger are the first to go, since they come up at their moment.
    """

    def priority(line: Line) -> tuple[bool, bool, float]:
        is_at_hand = any(own and is_within(folder, own) for own in line.folders)
        return line.has_trigger and not is_at_hand, not line.is_rule, -line.rank

    here = sorted((line for line in lines if line.holds_in(folder)), key=priority)
    rules = [line for line in here if line.is_rule]
    room -= size(_RULES_HEADING + _MORE_RULES) if rules else 0
    room -= size(_LESSONS_HEADING + _MORE_LESSONS) if len(here) > len(rules) else 0
    # Only when they cannot all be whole does a long one give way, so that it cannot push out the short ones.
    longest_rule, longest_lesson = _longest(rules, room), _longest(here, room)
    fitted = {}
    for line in here:
        text = cut(line.text, (longest_rule if line.is_rule else longest_lesson) - 2)
        if text and size(text) <= room:
            fitted[line.id] = text
            room -= size(text)
    text = _listing(rules, fitted, _RULES_HEADING, _MORE_RULES)
    others = _listing([line for line in here if not line.is_rule], fitted, _LESSONS_HEADING, _MORE_LESSONS, unlisted)
    return list(fitted), "\n".join(filter(None, (text, others)))


def opening(
    lines: Iterable[Line], work: dict[str, str], room: int, *, folder: str, unlisted: int, asks: bool
) -> tuple[list[str], str]:
    """Return the ids and the text of an opening: rules, lessons, unfinished work, and when to save a lesson."""
    ask = ASK if asks and room > 2 * size(ASK) else ""
    unfinished, room = "".join(work.values()), room - size(ask)
    ids, text = lessons_section(lines, room - min(size(unfinished), room // 4), folder, unlisted)
    parts = (text, cut(unfinished, room - size(text) - 4), ask)
    return [*ids, *work], "\n\n".join(part.strip() for part in parts if part)


def work_views(session: str, worktree: str, *, after_compaction: bool) -> list[str]:
    """The keys under which the opening file may hold a session's unfinished work, the most particular first."""
    moment = "compact" if after_compaction else "start"
    return [json.dumps(view) for view in ([moment, worktree, session], [moment, worktree, ""], [moment, "", ""])]


def _longest(lines: Sequence[Line], room: int) -> int:
    return room if sum(size(line.text) for line in lines) <= max(room, 0) else max(room // len(lines), SHORTEST_CUT)


def _listing(lines: Sequence[Line], fitted: dict[str, str], heading: str, more: str, unlisted: int = 0) -> str:
    shown = [f"{fitted[line.id]}\n" for line in lines if line.id in fitted]
    left_out = len(lines) - len(shown) + unlisted
    return (heading if shown else "") + "".join(shown) + (more.format(left_out) if left_out else "")
