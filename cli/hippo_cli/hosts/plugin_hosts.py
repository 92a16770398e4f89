"""Hosts that load JavaScript: Pi, OpenCode and OpenClaw.

A plugin is copied, not linked, so that removing the Python package cannot break the host.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from hippo_cli.hosts.draft import Draft
from hippo_cli.hosts.host import NAME, Host
from hippo_cli.hosts.programs import Programs
from hippo_cli.hosts.settings_file import JSON, JSON5, editing, peek, section

PREDECESSOR = "hippo-memory"
_RETIRED = f"{PREDECESSOR}'s plugin"
_SHARED = ("bridge.js", "tools.js", "package.json")


@dataclass(frozen=True, kw_only=True)
class PluginHost(Host):
    plugins: str  # the host's folder of plugins
    sources: Mapping[str, str]  # a path in that folder -> one of our files

    def install(self, draft: Draft, programs: Programs) -> None:
        for path, source in self._files(draft).items():
            draft.write(path, files(__package__).joinpath("plugins", source).read_text(encoding="utf-8"), "plugin")
        found = {"hippo": programs.hippo, "hook": programs.hook, "environment": programs.environment}
        draft.write(self._programs_file(draft), json.dumps(found, indent=2) + "\n", "plugin")

    def uninstall(self, draft: Draft) -> None:
        for path in (*self._files(draft), self._programs_file(draft)):
            draft.write(path, None, "plugin")

    def _files(self, draft: Draft) -> dict[Path, str]:
        """The entry comes last, so that a host which starts meanwhile finds the whole plugin or none."""
        sources = {f"{NAME}/{name}": name for name in _SHARED} | dict(self.sources)
        return {self.folder(draft) / self.plugins / path: source for path, source in sources.items()}

    def _programs_file(self, draft: Draft) -> Path:
        return self.folder(draft) / self.plugins / NAME / "programs.json"


class Pi(PluginHost):
    def retire_hippo_memory(self, draft: Draft) -> None:
        """The user copied that extension by hand, so it is turned off and not deleted."""
        entry = f"{self.plugins}/{PREDECESSOR}/index.ts"
        if (self.folder(draft) / entry).exists():
            with editing(draft, self.folder(draft) / "settings.json", JSON, _RETIRED) as settings:
                if f"-{entry}" not in section(settings, "extensions", list):
                    settings["extensions"].append(f"-{entry}")


class OpenCode(PluginHost):
    def retire_hippo_memory(self, draft: Draft) -> None:
        path = self.folder(draft) / self.plugins / "hippo.ts"
        if "HIPPO_OPENCODE_PLUGIN_V1" in (draft.read(path) or ""):
            draft.write(path, None, _RETIRED)


@dataclass(frozen=True, kw_only=True)
class OpenClaw(PluginHost):
    settings_file: Path

    def install(self, draft: Draft, programs: Programs) -> None:
        super().install(draft, programs)
        with editing(draft, self.settings_file, JSON5, "plugin, with access to the conversation") as settings:
            plugins = section(settings, "plugins", dict)
            entry = section(section(plugins, "entries", dict), NAME, dict)
            entry.setdefault("enabled", True)
            section(entry, "hooks", dict).setdefault("allowConversationAccess", True)
            allowed = peek(plugins, "allow", list)
            if allowed and NAME not in allowed:  # starting a list would shut out every other plugin
                allowed.append(NAME)

    def uninstall(self, draft: Draft) -> None:
        with editing(draft, self.settings_file, JSON5, "plugin") as settings:
            plugins = peek(settings, "plugins", dict)
            peek(plugins, "entries", dict).pop(NAME, None)
            allowed = peek(plugins, "allow", list)
            if NAME in allowed and len(allowed) > 1:  # emptying the list would let every other plugin in
                allowed.remove(NAME)
        super().uninstall(draft)

    def retire_hippo_memory(self, draft: Draft) -> None:
        with editing(draft, self.settings_file, JSON5, _RETIRED) as settings:
            if entry := peek(peek(peek(settings, "plugins", dict), "entries", dict), PREDECESSOR, dict):
                entry["enabled"] = False
