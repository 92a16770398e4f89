"""Telling a lesson at its moment: before its command, and at its file. It reads the node's files, and needs no node.

Most calls name no lesson, so the first line of each file is enough to let them pass, and no parser is loaded.
"""

import json
import os
import re

from hippo_engine.local import hooks, places, stamps
from hippo_engine.local.places import is_within
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from hippo_engine.shell import Command
    from hippo_engine.trigger import Trigger

OWN_EVENTS = ("before command", "before edit", "read")  # which the node never hears of
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "less", "bat")
_LOOKERS = (*_VIEWERS, "ls", "cd", "pwd", "echo", "grep", "rg", "find", "which", "wc", "hippo")
_MAY_EDIT = r"(?m)^(?:(?>.*?(?:sed|perl) ).*-\w*i|(?>.*?(?:cat|echo|printf) ).*(?<!2)>)"  # one pass over each line
_GIT_TOP = "$(git rev-parse --show-toplevel)"
# For hosts that give no exit code, and for pipes, which hide it.
_FAILED = r"(?m)^\S*: \*\*\* |^(error|Error|ERROR|FAIL|Traceback|npm (ERR|error))|: command not found|\b[1-9]\d* failed"
SHORTEST_LINE = 200
_MORE = "({} more do not fit here. `hippo list` shows them.)\n"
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
            return self._stop([], self._due_at(event["paths"]))
        if kind == "command":
            return self._after_command(event["command"])
        if kind == "compact" or (kind == "edit" and self._marks and self._in_checkout(event["paths"])):
            self._mark_change(kind)
        return self._show(_FOR_FILE, self._due_at(event["paths"])) if kind in ("read", "edit") else {}

    def _before_command(self, line: str) -> Json:
        triggers = self._triggers("commands", line)
        may_decide = "hippo" in line and re.search(_DECISIONS, " ".join(re.sub("['\"]", "", line).split()))
        may_edit = re.search(_MAY_EDIT, line) and self._may_name_a_file(line)
        commands = _commands_in(line) if triggers or may_decide or may_edit else []
        stops, notes = [], []
        for trigger in triggers:
            if self._is_broken(trigger, commands):
                if self._has("stopped", trigger["id"]):
                    self._note_repeat(trigger)
                elif not trigger["muted"]:
                    stops.append(trigger)
                elif not self._has_seen(trigger["id"]):
                    notes.append(trigger)
        due = (each for each in self._due_at(self._edited_by(commands)) if not self._has("stopped", each["id"]))
        if denial := self._stop(stops, [each for each in due if each not in stops]):
            return denial
        if may_decide and any(map(_is_a_decision, commands)):
            return {"ask": _FOR_A_PERSON}
        self._note_obedience(line)
        return self._show(_FOR_COMMAND, notes)

    def _is_broken(self, trigger: Json, commands: "list[Command]") -> bool:
        """Whether the lesson applies to a command, in one of its places, with nothing to excuse it."""
        since_edit = self._marks[max((at for at, mark in enumerate(self._marks) if mark[0] == "edit"), default=0) :]
        if any(mark[0] == "ran" and mark[2] == trigger["id"] for mark in since_edit):
            return False
        offences = _trigger(trigger).broken_by(commands)
        if trigger["store"] != self._stores[1]:  # the user's own lessons hold everywhere
            offences = [command for command in offences if not self._is_in_another_repository(command)]
        return any(self._is_at(trigger["places"], command) for command in offences)

    def _is_in_another_repository(self, command: "Command") -> bool:
        if self._in_checkout([path := self._path_for(command, ".")]):
            return False
        from pathlib import Path  # slow to import

        folder, checkout = Path(path).resolve(), Path(self._event["checkout"])
        return any((each / ".git").exists() for each in (folder, *folder.parents) if not checkout.is_relative_to(each))

    def _is_at(self, places: list[list[str]], command: "Command") -> bool:
        """Whether a command names one of the places, or runs in it or above it in the same package."""
        if not places:
            return True
        words = (word.rpartition("=")[2] for word in command.words[1:])
        here, *named = (self._in_project(self._path_for(command, word)) for word in (".", *words))
        return any(
            any(is_within(path, place) for path in (here, *named))
            or (is_within(here, package) and is_within(place, "" if here == "." else here))
            for package, place in places
        )

    def _undecided(self) -> list[str]:
        """Return the ids of the lessons that stopped this agent, and of which nothing has come yet."""
        own = [mark for mark in self._marks if mark[1] == self._agent]
        decided = {id for what, _, id, _ in own if what in ("obeyed", "overridden", "unclear")}
        return [id for what, _, id, _ in own if what == "stopped" and id not in decided]

    def _note_repeat(self, trigger: Json) -> None:
        """Count an override, unless the agent has done something meanwhile that may be what the lesson asks."""
        if (id := trigger["id"]) in self._undecided():
            stop = next(at for at, mark in enumerate(self._marks) if mark[:3] == ["stopped", self._agent, id])
            has_acted = any(mark[0] in ("acted", "edit") for mark in self._marks[stop:])
            self._mark("unclear" if has_acted and not (trigger["unless"] or trigger["after"]) else "overridden", id)

    def _note_obedience(self, line: str) -> None:
        if undecided := self._undecided():
            commands = _commands_in(line)
            for trigger in self._triggers("", "", tuple(undecided)):
                if _trigger(trigger).is_followed_by(commands):
                    self._mark("obeyed", trigger["id"])

    def _after_command(self, line: str) -> Json:
        if self._undecided() and any(command.bare[0] not in _LOOKERS for command in _commands_in(line)):
            self._mark_change("acted")
        has_failed = self._event["exit_code"]
        awaiting = [] if has_failed else self._triggers("after", line)
        may_hide_status = self._event["exit_code"] is None or any(mark in line for mark in "|;\n")
        if awaiting and may_hide_status and re.search(_FAILED, self._event["output"]):
            awaiting = []
        may_edit = any(mark[0] in ("ran", "stopped") for mark in self._marks) and re.search(_MAY_EDIT, line)
        may_view = not has_failed and any(name in line for name in _VIEWERS) and self._may_name_a_file(line)
        commands = _commands_in(line) if awaiting or may_edit or may_view else []
        for command in commands:
            if self._in_checkout(self._edited_by([command])):
                self._mark_change("edit")
            for trigger in awaiting:
                if _trigger(trigger).is_prepared_by(command):
                    self._mark("ran", trigger["id"])
        views = (each for each in commands if may_view and each.bare[0] in _VIEWERS)  # how some agents read every file
        named = (self._path_for(view, word) for view in views for word in view.bare[1:])
        return self._show(_FOR_FILE, self._due_at([path for path in named if os.path.isfile(path)]))

    def _may_name_a_file(self, line: str) -> bool:
        """Whether a command line has the words of some lesson's path."""
        return bool(self._triggers("paths", f"{self._in_project(self._event.get('folder', '.'))}/ {line}"))

    def _edited_by(self, commands: "list[Command]") -> list[str]:
        return [self._path_for(command, word) for command in commands for word in command.edited]

    def _path_for(self, command: "Command", word: str) -> str:
        """Return the full path that a word of a command would name."""
        parts = (part.replace(_GIT_TOP, self._event["checkout"]) for part in (command.folder, word))
        expanded = (os.path.expanduser(os.path.expandvars(part.replace("\0", ""))) for part in parts)
        return os.path.join(self._event["cwd"], self._event.get("folder", "."), *expanded)

    def _due_at(self, paths: list[str]) -> list[Json]:
        """Return the lessons for these files that the agent has not been told at a file."""
        names = self._in_checkout(paths)
        return [
            trigger
            for trigger in (self._triggers("paths", " ".join(names)) if names else ())
            if any(re.match(pattern, name) for pattern in trigger["patterns"] for name in names)
            and not self._has_seen(trigger["id"])
        ]

    def _stop(self, for_commands: list[Json], for_files: list[Json]) -> Json:
        """Deny the call for these lessons, if any. Those that do not fit never stop it again either."""
        triggers = [*for_commands, *for_files]
        lines = _fitting([trigger["line"] for trigger in triggers], hooks.ROOM_BYTES - 200)
        for at, trigger in enumerate(triggers):
            what = "stopped" if at < len(for_commands) else "stopped edit"
            self._mark(what, trigger["id"], str(len(lines[at]) if at < len(lines) else 0))
        more = _MORE.format(len(triggers) - len(lines)) if triggers[len(lines) :] else ""
        return {"deny": _STOPPED.format("".join(lines) + more)} if triggers else {}

    def _show(self, heading: str, triggers: list[Json]) -> Json:
        """Give lessons as context, where the host takes it. Those that do not fit come at the next call."""
        lines = _fitting([trigger["line"] for trigger in triggers], hooks.ROOM_BYTES // 2 - 200)
        if not lines or not self._event.get("carries_context"):
            return {}
        for trigger, line in zip(triggers, lines, strict=False):
            self._mark("shown", trigger["id"], str(len(line)))
        return {"context": heading.format("".join(lines))}

    def _triggers(self, cue: str, text: str, ids: tuple[str, ...] = ()) -> list[Json]:
        """Return the triggers that have all the words of one of their cues somewhere in the text, or one of the ids."""
        found: list[Json] = []
        checkout = self._event["checkout"]
        for store in dict.fromkeys(self._stores):
            try:
                with open(lessons_file(store, checkout), "rb") as file:
                    index = json.loads(file.readline())
                    self._check_current(store, index.get("watched", {}))
                    cues = [key for key in index.get(cue, ()) if key.partition(" ")[0] in text]
                    hits = {at for key in cues if all(word in text for word in key.split()) for at in index[cue][key]}
                    if (hits or ids) and index["store"] == places.fingerprint(store):  # or it came from elsewhere
                        triggers = json.loads(file.readline())
                        wanted = (each for at, each in enumerate(triggers) if at in hits or each["id"] in ids)
                        found += [each | {"store": store} for each in wanted]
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
        """Return a path from the top of the checkout, or of the project's other worktree that it is in."""
        full, top = os.path.realpath(os.path.join(self._event["cwd"], path)), self._event["checkout"]
        may_be_elsewhere = not full.startswith(top + os.sep) or "worktree" in full.removeprefix(top)
        project = places.nearest_project(full) if may_be_elsewhere and full != top else None
        if project and places.store_of(project[1]) == self._stores[0]:
            top = project[2]
        return os.path.relpath(full, top).replace(os.sep, "/")

    def _in_checkout(self, paths: list[str]) -> list[str]:
        return [name for name in map(self._in_project, paths) if not f"{name}/".startswith(("../", ".git/"))]

    def _has(self, what: str, id: str) -> bool:
        return any(mark[:3] == [what, self._agent, id] for mark in self._marks)

    def _has_seen(self, id: str) -> bool:
        """Whether the agent was shown it at a file, and has not been compacted since."""
        for what, agent, lesson, _ in reversed(self._marks):
            if agent == self._agent and (what == "compact" or (lesson == id and what in ("shown", "stopped edit"))):
                return what != "compact"
        return False

    def _mark_change(self, what: str) -> None:
        """Mark what matters only after some other mark, and only once in a row."""
        if self._marks and self._marks[-1][:2] != [what, self._agent]:
            self._mark(what)

    def _mark(self, what: str, id: str = "", characters: str = "") -> None:
        self._marks.append(mark := [what, self._agent, id, characters])
        os.makedirs(os.path.dirname(self._marks_file), 0o700, exist_ok=True)
        with open(self._marks_file, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(mark).encode() + b"\n")


def _fitting(lines: list[str], room: int) -> list[str]:
    """Return as many lines as fit, the long ones cut if that lets more in."""
    is_tight = sum(map(hooks.size, lines)) > room
    width, fitting = max(room // len(lines), SHORTEST_LINE) if is_tight else room, []
    for line in lines:
        if (room := room - hooks.size(line := hooks.cut(line, width))) < 0:
            break
        fitting.append(f"{line}\n")
    return fitting


def _trigger(trigger: Json) -> "Trigger":
    from hippo_engine.trigger import Trigger

    return Trigger(trigger["before"], trigger["unless"], trigger["after"], trigger["line"])


def _commands_in(line: str) -> "list[Command]":
    from hippo_engine.shell import commands_in

    return commands_in(line)


def _is_a_decision(command: "Command") -> bool:
    program, *arguments = command.bare
    return program == "hippo" and "--help" not in arguments and bool(re.match(_DECISIONS, " ".join(arguments)))
