"""What `hippo-hook` and the node agree on. The hook imports it on every prompt, so it imports next to nothing.

The hook sends one JSON line, an event (`hippo_node.sessions.events`), and gets one back: `context` for the model,
`notice` for the user, and `later` if the node did not take the event, which the hook then spools. A node
that has to load its model first sends an empty line at once, which asks the hook for patience.
"""

import json

SOCKET_SUFFIX = ".hook"
MAX_EVENT_BYTES = 1024**2
MAX_CONTEXT_BYTES = 8000  # with a notice and the host's own JSON, under 9,000
MAX_NOTICE_BYTES = 700
ANSWER_PARTS = ("context", "notice", "deny", "ask")  # the last two come from the hook itself, before a tool

# In a store's folder.
SPOOL_FOLDER = "spool"
WORK_FILE = "session-start.json"
LESSONS_FILE = "lessons.jsonl"  # three lines: what to look for in a call, the triggers, and the opening
WORKTREES_FOLDER = "worktrees"  # such a file for each linked worktree, named by the key of its path
MARKS_FOLDER = "marks"  # what the hook has stopped and shown in each session, as ids
LAST_SLEEP_FILE = "last-sleep.txt"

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


def unwrap(text: str) -> str:
    return text.removeprefix(_OPEN).removesuffix(_CLOSE)


def read_marks(path: str) -> list[list[str]]:
    """Read a session's marks. Each has what happened, the subagent or "", a lesson's id, and the characters told."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return [json.loads(line) for line in file if line.endswith(b"]\n") and line.count(b'["') == 1]
    except FileNotFoundError:
        return []
