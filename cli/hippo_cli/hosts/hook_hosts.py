"""Hosts that run a command at each event, and get our tools over MCP: Claude Code, Codex, Cursor and Gemini CLI."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hippo_cli.hosts.draft import Draft
from hippo_cli.hosts.host import NAME, Host
from hippo_cli.hosts.programs import Programs, is_hook_line
from hippo_cli.hosts.settings_file import Dialect, Document, editing, peek, section

TIMEOUT_SECONDS = 10  # only a backstop, since the hook gives up by itself within one

_HIPPO_MEMORY_HOOK = re.compile(
    r"\bhippo (session-end|last-sleep|context --pinned-only|pre-compact|compact-resume|sleep|capture --last-session)\b"
)


@dataclass(frozen=True, kw_only=True)
class McpSettings:
    user_file: Path
    project_file: str | None  # in the host's project folder
    dialect: Dialect
    key: str = "mcpServers"
    environment: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, kw_only=True)
class HookHost(Host):
    """Each event has a list of groups, and each group a matcher and its commands."""

    user_file: str
    project_file: str
    dialect: Dialect
    events: Mapping[str, str]  # event -> the tools that it is for, or "" for all
    timeout: Callable[[str], int] = lambda event: TIMEOUT_SECONDS  # in the host's unit
    mcp: McpSettings

    def install(self, draft: Draft, programs: Programs) -> None:
        with editing(draft, self._file(draft), self.dialect, "hooks") as settings:
            self._begin(settings)
            wanted = {event: self._entry(programs.hook_line(self.name, event), event) for event in self.events}
            hooks = section(settings, "hooks", dict)
            for event in dict.fromkeys([*wanted, *hooks]):
                # An entry that is right stays where it is, since Codex trusts a hook by its position.
                _drop(peek(hooks, event, list), is_hook_line, keep=wanted.get(event))
                if event in wanted and wanted[event] not in section(hooks, event, list):
                    hooks[event].append(wanted[event])
        if path := self._mcp_file(draft):
            with editing(draft, path, self.mcp.dialect, "MCP server") as settings:
                server = section(section(settings, self.mcp.key, dict), NAME, dict)
                server.update(command=programs.hippo, args=["mcp"])
                peek(server, "env", dict).pop("HIPPO_HOME", None)
                if environment := {**programs.environment, **dict(self.mcp.environment)}:
                    section(server, "env", dict).update(environment)

    def uninstall(self, draft: Draft) -> None:
        self._remove(draft, "", is_hook_line, lambda name, server: name == NAME)

    def retire_hippo_memory(self, draft: Draft) -> None:
        self._remove(draft, "hippo-memory's ", lambda line: bool(_HIPPO_MEMORY_HOOK.search(line)), _is_their_server)

    def _remove(
        self, draft: Draft, whose: str, is_hook: Callable[[str], bool], is_server: Callable[[str, Any], bool]
    ) -> None:
        with editing(draft, self._file(draft), self.dialect, f"{whose}hooks") as settings:
            hooks = peek(settings, "hooks", dict)
            if sum(_drop(peek(hooks, event, list), is_hook) for event in hooks):
                self._end(draft, settings)
        if path := self._mcp_file(draft):
            with editing(draft, path, self.mcp.dialect, f"{whose}MCP server") as settings:
                servers = peek(settings, self.mcp.key, dict)
                for name in [name for name, server in servers.items() if is_server(name, server)]:
                    del servers[name]

    def _entry(self, line: str, event: str) -> Document:
        handler = {"type": "command", "command": line, "timeout": self.timeout(event)}
        return self._matcher(event) | {"hooks": [handler]}

    def _matcher(self, event: str) -> Document:
        return {"matcher": self.events[event]} if self.events[event] else {}

    def _begin(self, settings: Document) -> None:
        """Add what a new file needs beside its hooks."""

    def _end(self, draft: Draft, settings: Document) -> None:
        """Undo `_begin`."""

    def _file(self, draft: Draft) -> Path:
        return self.folder(draft) / (self.project_file if draft.project else self.user_file)

    def _mcp_file(self, draft: Draft) -> Path | None:
        if not draft.project:
            return self.mcp.user_file
        return self.folder(draft) / self.mcp.project_file if self.mcp.project_file else None


class Cursor(HookHost):
    """Its events list commands without groups, in a file that must state its version."""

    def _entry(self, line: str, event: str) -> Document:
        return {"command": line, "timeout": self.timeout(event)} | self._matcher(event)

    def _begin(self, settings: Document) -> None:
        settings.setdefault("version", 1)

    def _end(self, draft: Draft, settings: Document) -> None:
        is_unused = settings.keys() == {"version", "hooks"} and not any(settings["hooks"].values())
        if is_unused and not draft.ledger.has_empty_section(self._file(draft)):
            del settings["version"]


def _drop(entries: list[Any], is_unwanted: Callable[[str], bool], keep: Document | None = None) -> bool:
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


def _is_their_server(name: str, server: Any) -> bool:
    words = [server.get("command"), *peek(server, "args", list)] if isinstance(server, dict) else []
    ending = [Path(str(word)).name for word in words[-2:]]
    return name != NAME and ending in (["hippo", "mcp"], ["hippo-memory", "mcp"])
