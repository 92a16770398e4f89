"""What an uninstall needs to know, and cannot read from the user's files."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from hippo_proto.errors import StoreError
from hippo_proto.files import atomic_file, private_folder

FILE_NAME = "installed.json"


@dataclass
class Ledger:
    # Uninstalling removes whatever it leaves empty, but for these folders, files and "file#/key" sections,
    # which were there and empty before. A file maps to the text that it had.
    was_empty: dict[str, str] = field(default_factory=dict)
    checkouts: list[str] = field(default_factory=list)  # the projects and worktrees that we wrote in

    @classmethod
    def load(cls, home: Path) -> "Ledger":
        try:
            return cls(**json.loads((home / FILE_NAME).read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            raise StoreError(f"{home / FILE_NAME} is damaged. Delete it, and try again.") from None

    def has_empty_section(self, path: Path) -> bool:
        return any(place.startswith(f"{path}#") for place in self.was_empty)

    def save(self, home: Path) -> None:
        if self != self.load(home):
            with atomic_file(private_folder(home) / FILE_NAME) as file:
                file.write(json.dumps(asdict(self), indent=2).encode())
