"""OpenCode. Its plugin is `plugins/opencode.js`."""

from hippo_hosts.host import NAME
from hippo_hosts.plugin_host import RETIRED, PluginHost

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft


class OpenCode(PluginHost):
    name = "opencode"
    title = "OpenCode"
    commands = ("opencode",)
    project_folder = ".opencode"
    variables = ("XDG_CONFIG_HOME",)
    plugins = "plugins"
    sources = {f"{NAME}/index.js": "opencode.js", f"{NAME}.js": "opencode-entry.js"}

    @property
    def user_folder(self) -> "Path":
        return self._place("XDG_CONFIG_HOME", "~/.config") / "opencode"

    def retire_hippo_memory(self, draft: "Draft") -> None:
        path = self.folder(draft) / self.plugins / "hippo.ts"
        if "HIPPO_OPENCODE_PLUGIN_V1" in (draft.read(path) or ""):
            draft.write(path, None, RETIRED)


HOST = OpenCode()
