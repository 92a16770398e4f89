"""Pi. Its plugin is `plugins/pi.js`."""

from hippo_hosts.host import NAME
from hippo_hosts.payloads import section
from hippo_hosts.plugin_host import PREDECESSOR, RETIRED, PluginHost

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft


class Pi(PluginHost):
    name = "pi"
    title = "Pi"
    commands = ("pi",)
    project_folder = ".pi"
    project_advice = "Trust this folder when asked."
    transcripts = "sessions/*/*.jsonl"
    variables = ("PI_CODING_AGENT_DIR",)
    plugins = "extensions"
    sources = {f"{NAME}/index.js": "pi.js"}

    @property
    def user_folder(self) -> "Path":
        return self._place("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def retire_hippo_memory(self, draft: "Draft") -> None:
        """Turn the extension off. The user copied it by hand, so it is not deleted."""
        entry = f"{self.plugins}/{PREDECESSOR}/index.ts"
        if (self.folder(draft) / entry).exists():
            with draft.editing(self.folder(draft) / "settings.json", "JSON", RETIRED) as settings:
                if f"-{entry}" not in section(settings, "extensions", list):
                    settings["extensions"].append(f"-{entry}")


HOST = Pi()
