"""The base of the hosts that load JavaScript. Their plugins, in `plugins/`, send events that are already in our terms.

A plugin is copied, not linked, so that removing the Python package cannot break the host.
"""

import json

from hippo_hosts import payloads
from hippo_hosts.host import NAME, Host, shipped
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft
    from hippo_hosts.editing.programs import Programs

PREDECESSOR = "hippo-memory"
RETIRED = f"{PREDECESSOR}'s plugin"
_SHARED_FILES = ("bridge.js", "tools.js", "tools.json", "package.json")
# A plugin's setting -> the event's field, and its type.
_SETTINGS = {
    "contextBudget": ("budget", int),
    "framing": ("framing", str),
    "autoContext": ("auto_context", bool),
    "autoLearn": ("auto_learn", bool),
    "autoSleep": ("auto_sleep", bool),
    "maxErrorsPerSession": ("max_errors", int),
}


class PluginHost(Host):
    plugins: str  # the host's folder of plugins
    sources: dict[str, str]  # a path in that folder -> one of our files
    usual_origin = "user"  # of a prompt for which the plugin names none

    def _event(self, name: str, payload: Json) -> Json:
        kind, given = payload.get("kind"), payloads.peek(payload, "settings", dict)
        if kind == "start":
            event = payloads.start_event(payload, replays=False)
        elif kind == "prompt":
            origin = payloads.label(payload.get("origin")) or self.usual_origin
            event = payloads.prompt_event(payloads.text(payload.get("prompt")), origin)
        elif kind == "command":
            event = payloads.command_event(payload, payloads.text(payload.get("output")), payload.get("exit_code"))
        elif kind == "before command":
            event = payloads.before_command_event(payload)
        elif kind in ("read", "before edit", "edit"):
            event = payloads.files_event(kind, [payload.get("path"), *payloads.peek(payload, "paths", list)])
        else:
            event = {"kind": kind} if kind in ("saved", "compact", "end") else {}
        settings = {ours: given[key] for key, (ours, type_) in _SETTINGS.items() if type(given.get(key)) is type_}
        carries = {
            "carries_context": kind in ("start", "prompt", "command", "read"),
            "carries_notice": kind in ("start", "prompt", "saved"),
        }
        return event and event | settings | carries

    def _reply(self, event: Json, answer: Json) -> Json:
        return {
            "context": answer.get("context"),
            "notice": answer["notice"],
            "deny": answer.get("deny") or answer.get("ask"),
        }

    def _install(self, draft: "Draft", programs: "Programs") -> None:
        for path, source in self._files(draft).items():
            draft.write(path, self._source(source), "plugin")
        found = {"hippo": programs.hippo, "hook": programs.hook, "environment": programs.environment}
        draft.write(self._programs_file(draft), json.dumps(found, indent=2) + "\n", "plugin")

    def _uninstall(self, draft: "Draft") -> None:
        for path in (*self._files(draft), self._programs_file(draft)):
            draft.write(path, None, "plugin")

    def _source(self, name: str) -> str:
        return shipped(name)

    def _files(self, draft: "Draft") -> dict["Path", str]:
        """Return each file's place and source.

        The entry comes last, so that a host which starts meanwhile finds all or none.
        """
        sources = {f"{NAME}/{name}": name for name in _SHARED_FILES} | self.sources
        return {self.folder(draft) / self.plugins / path: source for path, source in sources.items()}

    def _programs_file(self, draft: "Draft") -> "Path":
        return self.folder(draft) / self.plugins / NAME / "programs.json"
