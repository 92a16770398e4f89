"""The base of the hosts that run a command at each event and get our tools over MCP. Its forms are Claude Code's."""

import os
import re
from abc import abstractmethod

from hippo_engine.local import places
from hippo_hosts import payloads
from hippo_hosts.host import NAME, UNASKED_TOOLS, Host
from hippo_hosts.payloads import Json, peek, section

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

    from hippo_hosts.editing.draft import Draft
    from hippo_hosts.editing.programs import Programs

TIMEOUT_SECONDS = 10  # only a backstop, since the hook gives up by itself within one
_HIPPO_MEMORY_HOOK = (
    r"\bhippo (session-end|last-sleep|context --pinned-only|pre-compact|compact-resume|sleep|capture --last-session)\b"
)


class CommandHost(Host):
    events: dict[str, tuple[str, str]]  # the host's event -> our kind, and the tools that it is for or "" for all
    shell_tools: tuple[str, ...] = ("Bash",)
    edit_tools: tuple[str, ...]
    read_tools: tuple[str, ...] = ()
    can_ask = False  # it can have the user confirm a call
    replays = True  # a resumed session is given what we injected before
    context_on: tuple[str, ...] = ("start", "prompt", "before", "tool", "failure")
    notice_on: tuple[str, ...] = ("start", "prompt", "tool")

    user_file: str
    project_file: str
    dialect = "JSON"
    has_groups = True  # or else an event lists its commands directly, in a file that states its version
    has_powershell = True  # in which it runs hooks on Windows
    allow_list: tuple[str, str] | None = None  # the keys of the list of tools that need no approval
    tool_prefixes: tuple[str, ...] = ()  # what that list puts before a tool's name
    mcp_dialect = "JSON"
    mcp_options: tuple[tuple[str, object], ...] = ()
    mcp_environment: tuple[tuple[str, str], ...] = ()

    # Events

    def has_hook(self, cwd: str, event: str) -> bool:
        """Whether the user's settings or the project's run our hook for an event."""
        project = places.nearest_project(cwd)
        in_project = os.path.join(project[2] if project else cwd, self.project_folder or "", self.project_file)
        for path in filter(os.path.isfile, (os.path.join(self._user_path(), self.user_file), in_project)):
            try:
                with open(path, "rb") as file:
                    if re.search(rf"(?i)hippo-hook(\.exe)?'? {self.name} {re.escape(event)}\b".encode(), file.read()):
                        return True
            except OSError:
                continue
        return False

    def _event(self, name: str, payload: Json) -> Json:
        kind, _ = self.events.get(name, ("", ""))
        if kind == "start":
            event = payloads.start_event(payload, replays=self.replays)
        elif kind == "prompt":
            event = self._prompt(payload)
        elif kind == "before":
            event = self._before_tool(payload)
        elif kind in ("tool", "failure"):
            event = self._after_tool(payload, failed=kind == "failure")
        elif kind == "compact":
            event = {"kind": kind} if self._compacts(payload) else {}
        else:
            event = {"kind": kind} if kind else {}
        return event and event | {"carries_context": kind in self.context_on, "carries_notice": kind in self.notice_on}

    def _prompt(self, payload: Json) -> Json:
        return payloads.prompt_event(payloads.text(payload.get("prompt")), self._origin(payload))

    def _origin(self, payload: Json) -> str:
        return "model" if payload.get("agent_id") else "user"

    def _compacts(self, payload: Json) -> bool:
        return True

    def _before_tool(self, payload: Json) -> Json:
        tool, given = payload.get("tool_name"), peek(payload, "tool_input", dict)
        if tool in self.edit_tools:
            return payloads.files_event("before edit", self._files_named(given))
        return payloads.before_command_event(given) if tool in self.shell_tools else {}

    def _after_tool(self, payload: Json, *, failed: bool) -> Json:
        tool, given = payload.get("tool_name"), peek(payload, "tool_input", dict)
        response = peek(payload, "tool_response", dict)
        if not failed and not response.get("error"):
            if tool in self.edit_tools or tool in self.read_tools:
                return payloads.files_event("edit" if tool in self.edit_tools else "read", self._files_named(given))
            if payloads.text(tool).endswith("hippo_remember"):
                return {"kind": "saved"}
        was_stopped = payload.get("is_interrupt") or response.get("interrupted")
        if (
            tool not in self.shell_tools
            or was_stopped
            or payload.get("failure_type") in ("timeout", "permission_denied")
        ):
            return {}
        if not failed:
            return self._command_result(given, payload)
        error = payloads.text(payload.get("error") or payload.get("error_message"))
        status = re.match(r"Exit code (\d{1,9})\n?", error)
        return payloads.command_event(given, error[status.end() if status else 0 :], int(status[1]) if status else 1)

    def _files_named(self, given: Json) -> list[object]:
        return [given.get(key) for key in ("file_path", "notebook_path", "path")]

    def _command_result(self, given: Json, payload: Json) -> Json:
        """The event for a command that the host does not report as failed."""
        return result_event(given, payload.get("tool_response"), bare_code=0)

    def _reply(self, event: Json, answer: Json) -> Json:
        specific = {"additionalContext": answer["context"]} if answer.get("context") else {}
        if reason := answer.get("deny") or answer.get("ask"):
            decision = "ask" if answer.get("ask") and self.can_ask else "deny"
            specific |= {"permissionDecision": decision, "permissionDecisionReason": reason}
        specific = specific and {"hookEventName": event["name"], **specific}
        return {"hookSpecificOutput": specific, "systemMessage": answer["notice"]}

    # Settings. Each event has a list of groups, and each group a matcher and its commands.

    @property
    def user_folder(self) -> "Path":
        return self._place("", self._user_path())

    @abstractmethod
    def _user_path(self) -> str:
        """The user's folder as plain text, which a hook can have without pathlib."""

    def _path(self, variable: str, default: str) -> str:
        return os.path.expanduser(self._environment.get(variable) or default)

    def _install(self, draft: "Draft", programs: "Programs") -> None:
        with draft.editing(self._hooks_file(draft), self.dialect, "hooks") as settings:
            if not self.has_groups:
                settings.setdefault("version", 1)
            wanted = {
                event: self._entry(programs.hook_line(self.name, event, has_powershell=self.has_powershell), event)
                for event in self.events
            }
            hooks = section(settings, "hooks", dict)
            for event in dict.fromkeys([*wanted, *hooks]):
                # An entry that is right stays where it is, since Codex trusts a hook by its position.
                _drop(peek(hooks, event, list), programs.is_hook_line, keep=wanted.get(event))
                if event in wanted and wanted[event] not in section(hooks, event, list):
                    hooks[event].append(wanted[event])
        self._allow_tools(draft, self.tool_prefixes[:1])
        for path, key in self._mcp_files(draft).items():
            with draft.editing(path, self.mcp_dialect, "MCP server") as settings:
                server = section(section(settings, key, dict), NAME, dict)
                server.update(command=programs.hippo, args=["mcp"])
                for option, value in self.mcp_options:
                    server.setdefault(option, value)
                peek(server, "env", dict).pop("HIPPO_HOME", None)
                if environment := {**programs.environment, **dict(self.mcp_environment)}:
                    section(server, "env", dict).update(environment)

    def _allow_tools(self, draft: "Draft", prefixes: tuple[str, ...]) -> None:
        """Put our tools on the host's allow list under these prefixes, and take them off under the others."""
        if not self.allow_list:
            return
        outer, inner = self.allow_list
        wanted = [prefix + tool for prefix in prefixes for tool in UNASKED_TOOLS]
        unwanted = [prefix + tool for prefix in self.tool_prefixes if prefix not in prefixes for tool in UNASKED_TOOLS]
        with draft.editing(self._hooks_file(draft), self.dialect, "allowed tools") as settings:
            find = section if wanted else peek
            listed = find(find(settings, outer, dict), inner, list)
            missing = [rule for rule in wanted if rule not in listed]
            listed[:] = [rule for rule in listed if rule not in unwanted] + missing

    def _uninstall(self, draft: "Draft") -> None:
        self._remove_ours(draft)
        self._allow_tools(draft, ())

    def _remove_ours(self, draft: "Draft") -> None:
        from hippo_hosts.editing.programs import Programs

        self._remove(draft, "", Programs.is_hook_line, lambda name, server: name == NAME)

    def retire_hippo_memory(self, draft: "Draft") -> None:
        self._remove(draft, "hippo-memory's ", lambda line: bool(re.search(_HIPPO_MEMORY_HOOK, line)), _is_their_server)

    def _remove(
        self, draft: "Draft", whose: str, is_hook: "Callable[[str], bool]", is_server: "Callable[[str, Any], bool]"
    ) -> None:
        with draft.editing(self._hooks_file(draft), self.dialect, f"{whose}hooks") as settings:
            hooks = peek(settings, "hooks", dict)
            if sum(_drop(peek(hooks, event, list), is_hook) for event in hooks) and not self.has_groups:
                is_unused = settings.keys() == {"version", "hooks"} and not any(hooks.values())
                if is_unused and not draft.ledger.has_empty_section(self._hooks_file(draft)):
                    del settings["version"]
        for path, key in self._mcp_files(draft).items():
            with draft.editing(path, self.mcp_dialect, f"{whose}MCP server") as settings:
                servers = peek(settings, key, dict)
                for name in [name for name, server in servers.items() if is_server(name, server)]:
                    del servers[name]

    def _entry(self, line: str, event: str) -> Json:
        command = {"type": "command", "command": line, "timeout": self._timeout(event)}
        return self._matcher(event) | ({"hooks": [command]} if self.has_groups else command)

    def _matcher(self, event: str) -> Json:
        _, tools = self.events[event]
        return {"matcher": tools} if tools else {}

    def _timeout(self, event: str) -> int:
        """How long the host should wait for the hook, in its own unit."""
        return TIMEOUT_SECONDS

    def _hooks_file(self, draft: "Draft") -> "Path":
        return self.folder(draft) / (self.project_file if draft.project else self.user_file)

    @abstractmethod
    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        """The files that list MCP servers, each with the key of that list."""


def result_event(given: Json, response: object, *, bare_code: int | None) -> Json:
    """The event for a shell tool's result. `bare_code` is the exit code of one that is only text."""
    if not isinstance(response, dict):
        return payloads.command_event(given, payloads.text(response), bare_code)
    if given.get("run_in_background") or response.get("backgroundTaskId"):  # it has only started
        return {}
    streams = (payloads.text(response.get(stream)) for stream in ("stdout", "stderr", "output"))
    code = response.get("exitCode")
    return payloads.command_event(given, "\n".join(filter(None, streams)), code if type(code) is int else 0)


def _drop(entries: list["Any"], is_unwanted: "Callable[[str], bool]", keep: Json | None = None) -> bool:
    """Take out the unwanted commands, and the groups that had no others. The first entry equal to `keep` stays."""
    kept, found = [], False
    for entry in entries:
        command = entry.get("command") if isinstance(entry, dict) else None
        if keep and entry == keep:
            kept.append(entry)
            keep = None
        elif isinstance(command, str) and is_unwanted(command):
            found = True
        elif _drop(peek(entry, "hooks", list), is_unwanted):
            found = True
            kept += [entry] if entry["hooks"] else []
        else:
            kept.append(entry)
    entries[:] = kept
    return found


def _is_their_server(name: str, server: "Any") -> bool:
    words = [server.get("command"), *peek(server, "args", list)] if isinstance(server, dict) else []
    ending = [os.path.basename(str(word)) for word in words[-2:]]
    return name != NAME and ending in (["hippo", "mcp"], ["hippo-memory", "mcp"])
