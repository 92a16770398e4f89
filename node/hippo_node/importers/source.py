"""What a reader is given: the path to import, its files, and the store that it is bound for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from hippo_node.caller import Caller
from hippo_node.importers.files import File, files_of, unpacked
from hippo_node.model import PERSON, Memory, new_memory
from hippo_node.store.store import Store
from hippo_node.text_files import text_of


class Source:
    def __init__(self, store: Store, caller: Caller, path: Path, *, dry_run: bool, encoding: str | None = None) -> None:
        self.store = store
        self.caller = caller
        self.path = path
        self.dry_run = dry_run
        self.done = self.total = 0  # a reader keeps these up to date, in any unit, for the progress bar
        self._encoding = encoding
        self._archives = ExitStack()

    @cached_property
    def files(self) -> list[File]:
        """The files of a folder or archive in the order of their paths, or else the one file."""
        return files_of(self.path, self.store.folder, self._archives)

    def read_instead(self, archives: list[File]) -> None:
        """Take the files of these archives for the path's own."""
        self.files = unpacked(self.path, archives, archives, self.store.folder, self._archives)

    @property
    def single(self) -> File | None:
        """The file that the user named, unless that is a folder or an archive."""
        return self.files[0] if self.files and self.files[0].location == self.path else None

    @contextmanager
    def text(self, file: File) -> Iterator[TextIO]:
        with file.binary() as stream, text_of(stream, str(file), self.caller.notice, self._encoding) as text:
            yield text

    def memory(
        self, text: str, origin: str, *, written_by: str = PERSON, tags: tuple[str, ...] = (), **given: Any
    ) -> Memory:
        """A new memory from this source. Its words were for another audience, so it leaves only if someone asks."""
        return new_memory(
            text,
            self.caller.now,
            written_by=written_by,
            source=f"import:{origin}",
            tags=("imported", origin, *tags),
            recorded_confidence="observed",
            consent="withheld",
            **given,
        )

    def close(self) -> None:
        self._archives.close()
