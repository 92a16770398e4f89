"""Telling a lesson at its moment: before its command, and at its file. It reads the node's files, and needs no node.

Most calls name no lesson, so the first line of each file is enough to let them pass, and no parser is loaded.
"""

import json
import os
import re
import zlib

from hippo_engine.local import hooks, places, stamps
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from hippo_engine.shell import Command

OWN_EVENTS = ("before command", "before edit", "read")  # which the node never hears of
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "less", "bat")
_STOPPED = "Hippo stopped this call once, since lessons apply to it:\n{}Follow them. If the call is right, repeat it."
_FOR_FILE = "Lessons for this file:\n{}"
_FOR_COMMAND = "Lessons for this command:\n{}"
_FOR_A_PERSON = "This hippo command approves, pairs or trusts something, which is for the user to decide."
_DECISIONS = (
    r"review approve|adopt|backup .*--restore|sync .*--folder|config set (--global )?(share|llm|embedding|reranker)"
    r"|peer (invite|join|credential|rotate|revoke|retract|unmute)|circle (create|use|unuse|hold|leave)"
    r"|repo approve"
)


class OutdatedError(Exception):
    """The checkout has changed since the node wrote its file."""


def lessons_file(store: str, checkout: str) -> str:
    """Name the node's file for a checkout. A new worktree starts with the main one's, which says what it rests on."""
    own = os.path.join(store, hooks.WORKTREES_FOLDER, places.path_key(checkout))
    return own if os.path.exists(own) else os.path.join(store, hooks.LESSONS_FILE)


class Moments:
    """One event, held against the triggers of the project's store and the user's."""

    def __init__(self, store: str, home: str, event: Json, *, may_be_renewed: bool = False) -> None:
        self._event = event
        self._may_be_renewed = may_be_renewed
        self._stores = (store, os.path.join(home, "user", places.STORE))
        self._marks_file = os.path.join(store, hooks.MARKS_FOLDER, places.path_key(event["session"]))
        self._agent = event.get("agent", "")
        self._marks = hooks.read_marks(self._marks_file)

    def answer(self) -> Json:
        """Return `deny`, `ask` or `context` where the event calls for one.

        Raises OSError if marks cannot be kept, and OutdatedError if the node's file may and should be renewed first.
        """
        event, kind = self._event, self._event["kind"]
        if kind == "before command":
            return self._before_command(event["command"])
        if kind == "before edit":
            lessons = self._new_for_files(event["paths"], "stopped edit")
            return {"deny": _STOPPED.format(lessons)} if lessons else {}
        if kind == "command":
            return self._after_command(event["command"], has_failed=bool(event["exit_code"]))
        if kind in ("edit", "compact") and self._marks and self._marks[-1][:2] != [kind, self._agent]:
            self._mark(kind)
        return self._at_files(event["paths"]) if kind in ("read", "edit") else {}

    def _before_command(self, line: str) -> Json:
        triggers = self._triggers("commands", line)
        may_decide = "hippo" in line and re.search(_DECISIONS, line)
        commands = _commands_in(line) if triggers or may_decide else []
        stops, notes = [], []
        for trigger in triggers:
            if command := self._offence(trigger, commands):
                key = f"{zlib.crc32(command.text.encode()):08x}"
                if self._has("stopped", trigger["id"]):
                    self._note_repeat(trigger, key)
                elif not trigger["muted"]:
                    stops.append((trigger, key))
                elif not self._has_seen(trigger["id"]):
                    notes.append(trigger)
        lessons, told = _listed([trigger for trigger, _ in stops])
        for trigger, key in stops[:told]:
            self._mark("stopped", trigger["id"], key)
        if lessons:
            return {"deny": _STOPPED.format(lessons)}
        if may_decide and any(map(_is_a_decision, commands)):
            return {"ask": _FOR_A_PERSON}
        lessons = self._show(notes, "shown") if self._event.get("carries_context") else ""
        return {"context": _FOR_COMMAND.format(lessons)} if lessons else {}

    def _offence(self, trigger: Json, commands: "list[Command]") -> "Command | None":
        """Find a command that the lesson applies to, in one of its places, with nothing to excuse it."""
        from hippo_engine.shell import Trigger

        since_edit = self._marks[max((at for at, mark in enumerate(self._marks) if mark[0] == "edit"), default=0) :]
        if any(mark[0] == "ran" and mark[2] == trigger["id"] for mark in since_edit):
            return None
        for command in Trigger(trigger["before"], trigger["unless"], trigger["after"]).broken_by(commands):
            folder = f"{self._in_project(command.folder)}/"
            if not trigger["folders"] or any(not own or folder.startswith(f"{own}/") for own in trigger["folders"]):
                return command
        return None

    def _note_repeat(self, trigger: Json, key: str) -> None:
        """Count an override, unless the agent has done something meanwhile that may be what the lesson asks."""
        since = self._marks[
            max(at for at, mark in enumerate(self._marks) if mark[0::2] == ["stopped", trigger["id"]]) :
        ]
        is_unchanged = since[0][3] == key and not any(mark[0] in ("acted", "edit") for mark in since)
        what = "overridden" if is_unchanged or trigger["unless"] or trigger["after"] else "unclear"
        if not self._has(what, trigger["id"]):
            self._mark(what, trigger["id"])

    def _after_command(self, line: str, *, has_failed: bool) -> Json:
        if self._marks and self._marks[-1][0] == "stopped":
            self._mark("acted")
        if has_failed:
            return {}
        awaiting = self._triggers("after", line)
        may_view = any(name in line for name in _VIEWERS) and self._triggers(
            "paths", f"{self._in_project('.')}/ {line}"
        )
        commands = _commands_in(line) if awaiting or may_view else []
        for trigger in awaiting:
            if any(command.starts_with(words) for command in commands for words in trigger["after"]):
                self._mark("ran", trigger["id"])
        views = (command for command in commands if command.bare[0] in _VIEWERS)  # how some agents read every file
        named = (os.path.join(self._event["cwd"], view.folder, word) for view in views for word in view.bare[1:])
        return self._at_files([path for path in named if os.path.isfile(path)])

    def _at_files(self, paths: list[str]) -> Json:
        lessons = self._new_for_files(paths, "shown") if self._event.get("carries_context") else ""
        return {"context": _FOR_FILE.format(lessons)} if lessons else {}

    def _new_for_files(self, paths: list[str], what: str) -> str:
        """Word the lessons for these files that the agent has not been told at a file, and mark them."""
        names = [name for name in map(self._in_project, paths) if not f"{name}/".startswith("../")]
        due = [
            trigger
            for trigger in (self._triggers("paths", " ".join(names)) if names else ())
            if any(re.match(pattern, name) for pattern in trigger["patterns"] for name in names)
            and not self._has_seen(trigger["id"])
        ]
        return self._show(due, what)

    def _show(self, triggers: list[Json], what: str) -> str:
        lessons, told = _listed(triggers)
        for trigger in triggers[:told]:
            self._mark(what, trigger["id"])
        return lessons

    def _triggers(self, cue: str, text: str) -> list[Json]:
        """Return the triggers that have all the words of one of their cues somewhere in the text."""
        found: list[Json] = []
        checkout = self._event["checkout"]
        for store in dict.fromkeys(self._stores):
            try:
                with open(lessons_file(store, checkout), "rb") as file:
                    index = json.loads(file.readline())
                    self._check_current(store, index.get("watched", {}))
                    cues = [key for key in index[cue] if key.partition(" ")[0] in text]
                    hits = {at for key in cues if all(word in text for word in key.split()) for at in index[cue][key]}
                    if hits and index["store"] == places.fingerprint(store):  # or the file came from elsewhere
                        triggers = json.loads(file.readline())
                        found += [triggers[at] for at in sorted(hits)]
            except FileNotFoundError:
                self._check_current(store, {})
        unchanged = [trigger for trigger in found if not stamps.changed(checkout, trigger.get("needs", {}))]
        if self._may_be_renewed and len(unchanged) < len(found):
            raise OutdatedError
        return [trigger for trigger in unchanged if not trigger.get("stale")]

    def _check_current(self, store: str, watched: stamps.Stamps) -> None:
        if self._may_be_renewed and store == self._stores[0]:
            checkout = self._event["checkout"]
            if stamps.is_outdated(checkout, places.folder_in(checkout, self._event["cwd"]), watched):
                raise OutdatedError

    def _in_project(self, path: str) -> str:
        full = os.path.realpath(os.path.join(self._event["cwd"], path))
        return os.path.relpath(full, self._event["checkout"]).replace(os.sep, "/")

    def _has(self, what: str, id: str) -> bool:
        return any(mark[:3] == [what, self._agent, id] for mark in self._marks)

    def _has_seen(self, id: str) -> bool:
        """Whether the agent was shown it at a file, and has not been compacted since."""
        for what, agent, lesson, _ in reversed(self._marks):
            if agent == self._agent and (what == "compact" or (lesson == id and what in ("shown", "stopped edit"))):
                return what != "compact"
        return False

    def _mark(self, what: str, id: str = "", key: str = "") -> None:
        self._marks.append(mark := [what, self._agent, id, key])
        os.makedirs(os.path.dirname(self._marks_file), 0o700, exist_ok=True)
        with open(self._marks_file, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(mark).encode() + b"\n")


def _listed(triggers: list[Json]) -> tuple[str, int]:
    """Return the lines of as many lessons as fit one answer, and how many that is. The rest come at the next call."""
    text, room = "", hooks.ROOM_BYTES // 2
    for count, trigger in enumerate(triggers):
        line = hooks.cut(trigger["line"], room) + "\n"
        if text and hooks.size(text + line) > room:
            return text, count
        text += line
    return text, len(triggers)


def _commands_in(line: str) -> "list[Command]":
    from hippo_engine.shell import commands_in

    return commands_in(line)


def _is_a_decision(command: "Command") -> bool:
    words = [os.path.basename(word) for word in command.bare[:3]]  # it may stand behind `uv run`
    return "hippo" in words and bool(re.match(_DECISIONS, " ".join(command.bare[words.index("hippo") + 1 :])))
