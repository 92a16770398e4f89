"""What `hippo-hook` and the node agree on. The hook imports it on every prompt, so it imports next to nothing.

The hook sends one JSON line, an event (`hippo_node.sessions.events`), and gets one back: `context` for the model,
`notice` for the user, and `later` if the node did not take the event, which the hook then spools.
"""

import json

SOCKET_SUFFIX = ".hook"
MAX_EVENT_BYTES = 1024**2
MAX_CONTEXT_BYTES = 8000  # with a notice and the host's own JSON, under 9,000
MAX_NOTICE_BYTES = 700
ANSWER_PARTS = ("context", "notice")

# In a store's folder.
SPOOL_FOLDER = "spool"
OPENING_FILE = "session-start.json"
LAST_SLEEP_FILE = "last-sleep.txt"

_RULES_HEADING = "## Rules\nThe user's standing rules, saved from earlier sessions:\n"
_MORE_RULES = "({} more rules do not fit here. `hippo session-rules` prints them all.)\n"
_OPEN, _CLOSE = "<hippo-memory>\n", "\n</hippo-memory>"
ROOM_BYTES = MAX_CONTEXT_BYTES - 100  # inside the tags


def size(text: str) -> int:
    """Measure a text in bytes of JSON, which is no less than a host's count of characters, UTF-16 units or bytes."""
    return len(json.dumps(text, ensure_ascii=False).encode())


def cut(text: str, room: int) -> str:
    """The text, or as much of its start as fits."""
    if size(text) <= room:
        return text
    while text and (taken := size(f"{text}…")) > room:
        text = text[: len(text) * max(room, 0) // taken]
    return text and f"{text}…"


def wrap(*sections: str) -> str:
    """Put our tags around the sections, by which capture tells them from the user's words. Empty if they are."""
    body = "\n\n".join(section.strip() for section in sections if section.strip())
    return _OPEN + cut(body, ROOM_BYTES) + _CLOSE if body else ""


def rules_section(rules: dict[str, str], room: int) -> tuple[list[str], str]:
    """The ids of the rules that fit, and their text. `rules` has each id's line, in order of importance."""
    room -= size(_RULES_HEADING + _MORE_RULES)
    # Only when they cannot all be whole does a long rule give way, so that it cannot push out the short ones.
    longest = room if sum(map(size, rules.values())) <= room else max(room // max(len(rules), 1), 400)
    lines = {}
    for id, line in rules.items():
        fitted = cut(line, longest - 2)
        if size(fitted) <= room:
            lines[id] = fitted
            room -= size(fitted)
    text = "".join(f"{line}\n" for line in lines.values())
    more = _MORE_RULES.format(len(rules) - len(lines)) if len(lines) < len(rules) else ""
    return list(lines), _RULES_HEADING + text + more if rules else ""


def opening(rules: dict[str, str], work: dict[str, str], room: int = ROOM_BYTES) -> tuple[list[str], str]:
    """What opens a session, with the ids of its parts: the rules, then unfinished work in the room that is left."""
    unfinished = "".join(work.values())
    ids, text = rules_section(rules, room - min(size(unfinished), room // 4))
    return [*ids, *work], f"{text}\n{cut(unfinished, room - size(text) - 2)}".strip()


def work_views(session: str, worktree: str, *, after_compaction: bool) -> list[str]:
    """The keys under which the opening file may hold a session's unfinished work, the most particular first."""
    moment = "compact" if after_compaction else "start"
    return [json.dumps(view) for view in ([moment, worktree, session], [moment, worktree, ""], [moment, "", ""])]
