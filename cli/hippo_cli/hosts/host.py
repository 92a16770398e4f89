"""What every installer offers."""

import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from hippo_cli.hosts.draft import Draft
from hippo_cli.hosts.programs import Programs

NAME = "hippo-mesh"  # of our MCP server and plugins


@dataclass(frozen=True, kw_only=True)
class Host(ABC):
    """The methods act on the draft's project alone if it has one, and otherwise on the user's own settings."""

    name: str
    title: str
    commands: tuple[str, ...]
    user_folder: Path
    project_folder: str | None
    advice: str = ""  # what only the user can do after an install
    project_advice: str = ""

    def is_present(self) -> bool:
        return self.user_folder.is_dir() or any(map(shutil.which, self.commands))

    def folder(self, draft: Draft) -> Path:
        return draft.project / self.project_folder if draft.project and self.project_folder else self.user_folder

    @abstractmethod
    def install(self, draft: Draft, programs: Programs) -> None: ...

    @abstractmethod
    def uninstall(self, draft: Draft) -> None: ...

    @abstractmethod
    def retire_hippo_memory(self, draft: Draft) -> None:
        """Take out, or turn off, what hippo-memory runs in this host."""
