"""The names of every project that has used a home, which the user's own notes are checked against.

The home keeps a copy of each project's names, as digests, so that they stay private after the project moves or goes.
"""

from contextlib import suppress
from pathlib import Path

from hippo_node.profile import cache
from hippo_node.profile.model import Profile
from hippo_node.profile.names import NameIndex
from hippo_node.profile.profiler import Profiler
from hippo_peer.views import Progress
from hippo_proto.places import path_key
from hippo_proto.project import Project
from hippo_proto.registry import entry_path, located, registered_projects


def profiler_of(project: Project) -> Profiler:
    return Profiler(project.checkout, project.store / "profile" / path_key(project.checkout))


def keep_names(project: Project, home: Path) -> None:
    """Add the names that have been read in a project to the home's copy."""
    with suppress(OSError):  # a sandbox may forbid it
        cache.add_names(_copy_path(project, home), cache.names_under(project.store / "profile"))


def profiles_of_all(home: Path, progress: Progress) -> list[Profile]:
    profiles, present, gone = [], set(), []
    for registered in registered_projects(home):
        if project := located(registered):
            if project.root not in present:
                profiles.append(profiler_of(project).current(progress))
                keep_names(project, home)
            present |= {project.root, project.id}
        else:
            gone.append(registered)
    return profiles + [_remembered(project, home) for project in gone if project.id not in present]


def _remembered(project: Project, home: Path) -> Profile:
    """The profile of a project that is no longer where it was. If it was never read, nothing may leave."""
    entries = cache.names_in(_copy_path(project, home))
    advice = (
        f"It is no longer in {project.root}. Run `hippo sleep` in its new place, or if it is gone for good, "
        f"delete {entry_path(project, home)}."
    )
    is_known = len(entries) > 0
    return Profile(project.name, (), {}, frozenset(), () if is_known else (advice,), is_known, NameIndex(entries))


def _copy_path(project: Project, home: Path) -> Path:
    return home / "projects" / f"{path_key(project.id)}.names"
