"""OpenClaw. Its plugin is `plugins/openclaw.js`, which its settings must also enable."""

import json
import re

from hippo_hosts.host import NAME
from hippo_hosts.payloads import peek, section
from hippo_hosts.plugin_host import PREDECESSOR, RETIRED, PluginHost

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft
    from hippo_hosts.editing.programs import Programs

_MANIFEST = "openclaw.plugin.json"


class OpenClaw(PluginHost):
    name = "openclaw"
    title = "OpenClaw"
    commands = ("openclaw",)
    project_folder = None
    advice = "Run `hippo init` in the agent's workspace, then `openclaw gateway restart`."
    usual_origin = "unknown"  # agents and scripts send messages that look like the owner's
    plugins = "extensions"
    sources = {f"{NAME}/{_MANIFEST}": _MANIFEST, f"{NAME}/index.js": "openclaw.js"}

    @property
    def user_folder(self) -> "Path":
        profile = self._environment.get("OPENCLAW_PROFILE", "").strip()
        is_named = profile.lower() != "default" and re.fullmatch(r"[\w-]+", profile)
        name = f".openclaw-{profile}" if is_named else ".openclaw"
        return self._place("OPENCLAW_STATE_DIR", self._place("OPENCLAW_HOME", "~") / name)

    def profile(self) -> dict[str, str]:
        return {"OPENCLAW_STATE_DIR": str(self.user_folder), "OPENCLAW_CONFIG_PATH": str(self._settings_file)}

    @property
    def _settings_file(self) -> "Path":
        return self._place("OPENCLAW_CONFIG_PATH", self.user_folder / "openclaw.json")

    def _install(self, draft: "Draft", programs: "Programs") -> None:
        super()._install(draft, programs)
        with draft.editing(self._settings_file, "JSON5", "plugin, with access to the conversation") as settings:
            plugins = section(settings, "plugins", dict)
            entry = section(section(plugins, "entries", dict), NAME, dict)
            entry.setdefault("enabled", True)
            section(entry, "hooks", dict).setdefault("allowConversationAccess", True)
            allowed = peek(plugins, "allow", list)
            if allowed and NAME not in allowed:  # starting a list would shut out every other plugin
                allowed.append(NAME)

    def _uninstall(self, draft: "Draft") -> None:
        with draft.editing(self._settings_file, "JSON5", "plugin") as settings:
            plugins = peek(settings, "plugins", dict)
            peek(plugins, "entries", dict).pop(NAME, None)
            allowed = peek(plugins, "allow", list)
            if NAME in allowed and len(allowed) > 1:  # emptying the list would let every other plugin in
                allowed.remove(NAME)
        super()._uninstall(draft)

    def retire_hippo_memory(self, draft: "Draft") -> None:
        with draft.editing(self._settings_file, "JSON5", RETIRED) as settings:
            if entry := peek(peek(peek(settings, "plugins", dict), "entries", dict), PREDECESSOR, dict):
                entry["enabled"] = False

    def _source(self, name: str) -> str:
        if name != _MANIFEST:
            return super()._source(name)
        manifest = json.loads(super()._source(name))
        manifest["contracts"]["tools"] = [tool["name"] for tool in json.loads(self._source("tools.json"))]
        return json.dumps(manifest, indent=2) + "\n"


HOST = OpenClaw()
