"""What every host offers: reading its events, wording answers for it, and installing into it."""

import os
from abc import ABC, abstractmethod

from hippo_engine.local import hooks
from hippo_hosts import payloads
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft
    from hippo_hosts.editing.programs import Programs

NAME = "hippo-mesh"  # of our MCP server and plugins
# The tools that only read or add, which an agent may call without asking.
UNASKED_TOOLS = tuple(
    f"hippo_{name}"
    for name in ("recall", "context", "remember", "catch_up", "outcome", "status", "peers", "conflicts", "learn")
)
SKILL = "skills/hippo-catch-up/SKILL.md"


class Host(ABC):
    """One coding agent. A draft with a project is for that project alone, and any other for the user's own settings."""

    name: str
    title: str
    commands: tuple[str, ...]
    project_folder: str | None
    advice = ""  # what only the user can do after an install
    project_advice = ""
    transcripts = ""  # a glob under `user_folder`, for the sessions of all projects
    variables: tuple[str, ...] = ()  # those that move the user's settings

    def __init__(self, environment: "Mapping[str, str]" = os.environ) -> None:
        self._environment = environment

    def read_event(self, name: str, payload: Json) -> Json:
        """Turn a hook's payload into one of our events. Empty if there is nothing in it for us."""
        event = self._event(name, payload) if payload else {}
        common = {
            "host": self.name,
            "name": name,
            "cwd": payloads.folder(payload),
            "transcript": payloads.path(payload.get("transcript_path")),
            "session": payloads.label(payload.get("session_id")) or self.name,
            "agent": payloads.label(payload.get("agent_id")),  # of a subagent
        }
        return event and common | event

    def reply(self, event: Json, answer: Json) -> Json:
        """Put the node's answer in the fields that this host reads on this event. Empty if there is nothing to say."""
        answer = answer | {"notice": hooks.cut(answer.get("notice", ""), hooks.MAX_NOTICE_BYTES)}
        fields = self._reply(event, answer) if any(answer.get(part) for part in hooks.ANSWER_PARTS) else {}
        return {key: value for key, value in fields.items() if value}

    def is_present(self) -> bool:
        import shutil

        return self.user_folder.is_dir() or any(map(shutil.which, self.commands))

    def transcript_glob(self) -> bytes:
        """An absolute glob of this host's transcripts. Empty if their form is not known."""
        import glob

        return os.fsencode(self.transcripts and f"{glob.escape(str(self.user_folder))}/{self.transcripts}")

    def folder(self, draft: "Draft") -> "Path":
        return draft.project / self.project_folder if draft.project and self.project_folder else self.user_folder

    def profile(self) -> dict[str, str]:
        """Return an environment that leads to these same settings later, from any folder."""
        return {name: str(self._place(name, "")) for name in self.variables if self._environment.get(name)}

    def install(self, draft: "Draft", programs: "Programs") -> None:
        self._install(draft, programs)
        draft.write(self.folder(draft) / SKILL, shipped("SKILL.md"), "skill")

    def uninstall(self, draft: "Draft") -> None:
        self._uninstall(draft)
        draft.write(self.folder(draft) / SKILL, None, "skill")

    def allow_tools_in(self, draft: "Draft", project: "Path") -> None:  # noqa: B027
        """Allow the tools for one project, in a host that keeps its permissions by project."""

    @property
    @abstractmethod
    def user_folder(self) -> "Path":
        """Where the user's own settings are."""

    @abstractmethod
    def _install(self, draft: "Draft", programs: "Programs") -> None: ...

    @abstractmethod
    def _uninstall(self, draft: "Draft") -> None: ...

    @abstractmethod
    def retire_hippo_memory(self, draft: "Draft") -> None:
        """Take out, or turn off, what hippo-memory runs in this host."""

    @abstractmethod
    def _event(self, name: str, payload: Json) -> Json: ...

    @abstractmethod
    def _reply(self, event: Json, answer: Json) -> Json: ...

    def _place(self, variable: str, default: "str | Path") -> "Path":
        """The path that an environment variable names, or else the default. Either may start with `~`."""
        from pathlib import Path

        return Path(self._environment.get(variable) or default).expanduser().absolute()


def shipped(name: str) -> str:
    """Read one of the files in `plugins/`."""
    from pathlib import Path

    return (Path(__file__).with_name("plugins") / name).read_text(encoding="utf-8")
