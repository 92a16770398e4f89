"""Keeping a project's profile up to date at little cost."""

import threading
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from hippo_node.profile import names, sources, tree
from hippo_node.profile.model import Profile
from hippo_node.profile.names import Name, NameIndex
from hippo_node.profile.survey import Survey, git_names, git_problems, git_state, survey
from hippo_proto.files import private_folder

PROFILE_FILE = "profile.bin"
STACK_SECONDS = 300  # how long a new language deep in the tree may go unnoticed by `stack`
WATCHED_MANIFESTS = 50


class Profiler:
    """Profiles one checkout. Any number of threads and processes may share a cache.

    Names are only ever added: a class that was renamed, or that lives on another branch, is still private.
    """

    def __init__(self, checkout: Path, cache: Path) -> None:
        self._root = checkout.resolve()
        self._cache = cache
        self._profile_lock = threading.Lock()
        self._profile: Profile | None = None
        self._profiled: tuple[Survey, str] | None = None
        self._survey_lock = threading.Lock()  # separate, so that `stack` never waits for a scan
        self._survey: Survey | None = None
        self._watched: dict[str, int] = {}
        self._surveyed_at = 0.0

    @staticmethod
    def cached(cache: Path) -> Profile | None:
        """The last saved profile of a project, without touching its tree."""
        saved = Profile.load(cache / PROFILE_FILE)
        return saved[0] if saved else None

    def stack(self) -> frozenset[str]:
        """The technologies in use. While the top folder and the manifests are unchanged, it lists no files."""
        last, is_recent = self._survey, time.monotonic() - self._surveyed_at < STACK_SECONDS
        if last and is_recent and all(tree.stamp(self._root, path) == was for path, was in self._watched.items()):
            return last.stack
        return self._look().stack

    def current(self) -> Profile:
        """The profile of the work tree as it is now: the same object for as long as nothing changes."""
        with self._profile_lock:
            found, history = self._look(), git_state(self._root)
            paths = found.listing.paths
            stamps = np.fromiter((tree.stamp(self._root, path) for path in paths), np.uint64, len(paths))
            is_same = self._profile and np.array_equal(stamps, self._profile.scanned)
            if not self._profile or not self._profile.complete or not is_same or self._profiled != (found, history):
                self._profile = None  # frees the old index before the new one is built
                self._profile = self._update(found, stamps)
                self._profiled = found, history
            return self._profile

    def _look(self) -> Survey:
        with self._survey_lock:
            top = tree.stamp(self._root, ".")
            found = survey(self._root, self._survey)
            nearest = sorted(found.manifests, key=lambda path: path.count("/"))[:WATCHED_MANIFESTS]
            self._watched = {".": top} | {path: found.manifests[path][0] for path in nearest}
            self._survey, self._surveyed_at = found, time.monotonic()
            return found

    def _update(self, found: Survey, stamps: NDArray[np.uint64]) -> Profile:
        """Build on what any process last saved. Where the cache cannot be written, the profile is only slower."""
        file = self._cache / PROFILE_FILE
        profile = None
        with suppress(OSError), FileLock(private_folder(self._cache) / "lock"):
            profile = self._build(found, stamps, file)
            profile.save(file)
        return profile or self._build(found, stamps, file)

    def _build(self, found: Survey, stamps: NDArray[np.uint64], file: Path) -> Profile:
        paths, problems = found.listing.paths, [*found.listing.problems, *git_problems(self._root)]
        entries, scanned = _saved_progress(file)
        is_new = ~np.isin(stamps, scanned)
        own = {*names.of_project(self._root.name), *found.declared_names(), *git_names(self._root)}
        entries.extend(names.entries([*own, *found.sibling_packages(own)]))
        entries.extend(names.entries(_folder_names([path for path, new in zip(paths, is_new, strict=True) if new])))
        for at in np.flatnonzero(is_new):
            entries.extend(names.entries(names.of_file(paths[at])))
            try:
                entries.extend(names.entries(self._names_inside(paths[at])))
            except OSError as error:
                stamps[at] = 0  # so that it is tried again
                if paths[at] not in found.manifests:
                    problems.append(f"Cannot read {paths[at]}: {error.strerror}. Allow it, or have git ignore it.")
        return Profile(
            name=self._root.name,
            paths=paths,
            ecosystems=found.ecosystems,
            stack=found.stack,
            warnings=(*problems, *found.warnings),
            complete=not problems,
            names=NameIndex(_sorted_once(entries)),
            scanned=stamps,
        )

    def _names_inside(self, path: str) -> Iterator[Name]:
        if sources.is_source(path):
            yield from sources.names_in(path, tree.decode(tree.read(self._root, path, sources.MAX_SOURCE_BYTES)))


def _saved_progress(file: Path) -> tuple["array[int]", NDArray[np.uint64]]:
    """The names known so far, and the stamps of the files that need no new scan."""
    entries, scanned = array("Q"), np.empty(0, np.uint64)
    if saved := Profile.load(file):
        profile, is_this_edition = saved
        entries.frombytes(profile.names.entries.data.cast("B"))
        if is_this_edition:
            scanned = profile.scanned.copy()
    return entries, scanned


def _folder_names(paths: Sequence[str]) -> Iterator[Name]:
    folders = {tuple(path.split("/")[:-1]) for path in paths}
    for parts in {folder[: depth + 1] for folder in folders for depth in range(len(folder))}:
        yield from names.of_path(parts)


def _sorted_once(entries: "array[int]") -> NDArray[np.uint64]:
    """As `np.unique`, with one copy fewer in memory."""
    numbers = np.frombuffer(entries, np.uint64)
    numbers.sort()
    is_first = np.ones(len(numbers), bool)
    is_first[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_first]
