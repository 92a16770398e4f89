"""What a reader is given: the path to import, its files, and the store that it is bound for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from hippo_node.importers.archives import files_of
from hippo_node.importers.files import File
from hippo_node.memory.model import PERSON, Memory, new_memory
from hippo_node.text_files import text_of
from hippo_node.workspace import Call


class Source:
    def __init__(self, call: Call, path: Path, *, user_wide: bool, dry_run: bool, encoding: str | None = None) -> None:
        self.call = call
        self.path = path
        self.store = call.store_for(user_wide)
        self.user_wide = user_wide
        self.dry_run = dry_run
        self.done = self.total = 0  # a reader keeps these up to date, in any unit, for the progress bar
        self._encoding = encoding
        self._archives = ExitStack()

    @cached_property
    def files(self) -> list[File]:
        """Those of a folder or archive in the order of their paths, or else the one file."""
        return files_of(self.path, self.store.folder, self._archives)

    @property
    def single(self) -> File | None:
        """The file that the user named, unless that is a folder or an archive."""
        return self.files[0] if self.files and self.files[0].location == self.path else None

    @contextmanager
    def text(self, file: File) -> Iterator[TextIO]:
        with file.binary() as stream, text_of(stream, str(file), self.call.notice, self._encoding) as text:
            yield text

    def memory(
        self, text: str, origin: str, *, written_by: str = PERSON, tags: tuple[str, ...] = (), **given: Any
    ) -> Memory:
        """Of words written for another audience, so it leaves the project only if someone asks for that."""
        return new_memory(
            text,
            self.call.now,
            written_by=written_by,
            source=f"import:{origin}",
            tags=("imported", origin, *tags),
            recorded_confidence="observed",
            consent="withheld",
            **given,
        )

    def close(self) -> None:
        self._archives.close()
