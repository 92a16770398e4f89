"""The profiles of a project's checkouts, and of all the projects that have used a home.

The home keeps a copy of each project's names, as digests, so that they stay private after the project moves or goes.
"""

import threading
from contextlib import suppress
from pathlib import Path

from hippo_engine.local.places import path_key
from hippo_engine.local.project import Project, entry_path, located, registered_projects
from hippo_node.caller import Caller
from hippo_node.project import name_cache
from hippo_node.project.names import NameIndex
from hippo_node.project.profile import Profile, Profiler
from hippo_peer.views import Progress


class Checkouts:
    """Keeps a profiler for each checkout of one project."""

    def __init__(self, project: Project, home: Path) -> None:
        self._project = project
        self._home = home
        self._lock = threading.Lock()
        self._profilers: dict[Path, Profiler] = {}

    def stack(self, checkout: Path) -> frozenset[str]:
        return self._profiler(checkout).stack()

    def profiles(self, caller: Caller) -> list[Profile]:
        """The profiles of the caller's checkout and of the main one."""
        root = self._project.root
        is_bare = (root / "HEAD").is_file() and caller.checkout != root
        trees = dict.fromkeys([caller.checkout] if is_bare else [caller.checkout, root])
        return [self._profiler(tree).current(caller.progress) for tree in trees]

    def profiles_of_all_projects(self, progress: Progress) -> list[Profile]:
        """Profile every project that has used this home, also those that have moved or gone."""
        profiles, present, gone = [], set(), []
        for registered in registered_projects(self._home):
            if project := located(registered):
                if project.root not in present:
                    profiles.append(_new_profiler(project).current(progress))
                    _keep_names(project, self._home)
                present |= {project.root, project.id}
            else:
                gone.append(registered)
        return profiles + [_remembered(project, self._home) for project in gone if project.id not in present]

    def read_names(self, caller: Caller) -> None:
        """Read the project's private names now, while it is there to be read, and give the home a copy."""
        if not self._project.root.is_relative_to(self._home):
            self._profiler(caller.checkout).current(caller.progress)
            _keep_names(self._project, self._home)

    def _profiler(self, checkout: Path) -> Profiler:
        with self._lock:
            if checkout not in self._profilers:
                self._profilers = {path: kept for path, kept in self._profilers.items() if path.exists()}
                self._profilers[checkout] = _new_profiler(self._project._replace(checkout=checkout))
            return self._profilers[checkout]


def _new_profiler(project: Project) -> Profiler:
    return Profiler(project.checkout, project.store / "profile" / path_key(project.checkout))


def _keep_names(project: Project, home: Path) -> None:
    with suppress(OSError):  # a sandbox may forbid it
        name_cache.add_names(_copy_path(project, home), name_cache.names_under(project.store / "profile"))


def _remembered(project: Project, home: Path) -> Profile:
    """The profile of a project that is no longer where it was. If it was never read, nothing may leave."""
    entries = name_cache.names_in(_copy_path(project, home))
    advice = (
        f"It is no longer in {project.root}. Run `hippo sleep` in its new place, or if it is gone for good, "
        f"delete {entry_path(project, home)}."
    )
    is_known = len(entries) > 0
    return Profile(project.name, (), {}, frozenset(), () if is_known else (advice,), is_known, NameIndex(entries))


def _copy_path(project: Project, home: Path) -> Path:
    return home / "projects" / f"{path_key(project.id)}.names"
