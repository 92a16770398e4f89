"""A checkout's profile, which is its stack and its private names, and keeping it up to date at little cost."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hippo_engine.local.text import decode
from hippo_engine.words.spelling import key, pieces
from hippo_node.project import name_cache, names, symbols, tree
from hippo_node.project.names import Name, NameIndex
from hippo_node.project.survey import Survey, git_names, git_problems, git_state, survey
from hippo_peer.views import Progress

STACK_SECONDS = 300  # how long a new language deep in the tree may go unnoticed by `stack`
WATCHED_MANIFESTS = 50
FILES_PER_REPORT = 500


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    paths: Sequence[str] = field(repr=False)
    ecosystems: Mapping[str, str]  # each dependency, and the technology whose manifest lists it
    stack: frozenset[str]
    warnings: tuple[str, ...]
    complete: bool  # if false, some private names are unknown, so nothing may leave
    names: NameIndex = field(repr=False)

    @cached_property
    def borrowed(self) -> frozenset[str]:
        """The keys of other people's names that the project repeats in its own: its dependencies and their parts.

        Container images lend nothing, since a team's own are listed just like public ones.
        """
        packages = (name for name, ecosystem in self.ecosystems.items() if ecosystem != "docker")
        parts = (part for name in packages for part in (name, *name.split("/"), *pieces(name)))
        return frozenset(map(key, parts))


class Profiler:
    """Profiles one checkout. Any number of threads and processes may share a cache.

    Names are only ever added: a class that was renamed, or that lives on another branch, is still private.
    """

    def __init__(self, checkout: Path, cache_folder: Path) -> None:
        self._root = checkout.resolve()
        self._file = cache_folder / name_cache.FILE_NAME
        self._profile_lock = threading.Lock()
        self._profile: Profile | None = None
        self._profiled: tuple[Survey, str, bytes] | None = None  # what the profile was made from
        self._survey_lock = threading.Lock()  # separate, so that `stack` never waits for a scan
        self._survey: Survey | None = None
        self._watched: dict[str, int] = {}
        self._surveyed_at = 0.0

    def stack(self) -> frozenset[str]:
        """The technologies in use. While the top folder and the manifests are unchanged, it lists no files."""
        last, is_recent = self._survey, time.monotonic() - self._surveyed_at < STACK_SECONDS
        if last and is_recent and all(tree.stamp(self._root, path) == was for path, was in self._watched.items()):
            return last.stack
        return self._look().stack

    def current(self, progress: Progress = lambda *_: None) -> Profile:
        """The profile of the work tree as it is now: the same object for as long as nothing changes."""
        with self._profile_lock:
            found = self._look()
            stamps = np.fromiter((tree.stamp(self._root, path) for path in found.listing.paths), np.uint64)
            state = found, git_state(self._root), stamps.tobytes()
            if not (self._profile and self._profile.complete and self._profiled == state):
                self._profile = None  # frees the old index before the new one is built
                self._profile, self._profiled = self._build(found, stamps, progress), state
            return self._profile

    def _look(self) -> Survey:
        with self._survey_lock:
            top = tree.stamp(self._root, ".")
            found = survey(self._root, self._survey)
            nearest = sorted(found.manifests, key=lambda path: path.count("/"))[:WATCHED_MANIFESTS]
            self._watched = {".": top} | {path: found.manifests[path][0] for path in nearest}
            self._survey, self._surveyed_at = found, time.monotonic()
            return found

    def _build(self, found: Survey, stamps: NDArray[np.uint64], progress: Progress) -> Profile:
        problems = [*found.listing.problems, *git_problems(self._root)]
        if not self._root.is_dir():  # it has just moved, and saving a scan would create its folder again
            return Profile(
                self._root.name, (), {}, frozenset(), tuple(problems), False, NameIndex(np.empty(0, np.uint64))
            )
        own = {*names.of_project(self._root.name), *found.declared_names(), *git_names(self._root)}
        with name_cache.resumed(self._file, stamps) as scan:
            scan.add([*own, *found.sibling_packages(own)])
            problems += self._read_changed(found, scan, progress)
        return Profile(
            name=self._root.name,
            paths=found.listing.paths,
            ecosystems=found.ecosystems,
            stack=found.stack,
            warnings=(*problems, *found.warnings),
            complete=not problems,
            names=NameIndex(scan.entries),
        )

    def _read_changed(self, found: Survey, scan: name_cache.Scan, progress: Progress) -> list[str]:
        """Read the changed files, and return why any could not be read. Those are tried again next time."""
        changed = {at: found.listing.paths[at] for at in np.flatnonzero(~scan.is_read).tolist()}
        problems = []
        scan.add(_folder_names(changed.values()))
        for done, (at, path) in enumerate(changed.items(), 1):
            scan.add(names.of_file(path))
            try:
                scan.add(self._names_inside(path))
                scan.is_read[at] = True
            except OSError as error:
                if path not in found.manifests:
                    problems.append(f"Cannot read {path}: {error.strerror}. Allow it, or have git ignore it.")
            if done % FILES_PER_REPORT == 0:
                progress("Reading the project's names", done, len(changed))
        return problems

    def _names_inside(self, path: str) -> Iterable[Name]:
        if not symbols.is_source(path):
            return ()
        return symbols.names_in(path, decode(tree.read(self._root, path, symbols.MAX_SOURCE_BYTES)).text)


def _folder_names(paths: Iterable[str]) -> Iterator[Name]:
    folders = {tuple(path.split("/")[:-1]) for path in paths}
    for parts in {folder[: depth + 1] for folder in folders for depth in range(len(folder))}:
        yield from names.of_path(parts)
