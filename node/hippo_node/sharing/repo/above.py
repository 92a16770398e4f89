"""A repository's lessons as they hold for a project that is one folder of it. Such files are only read."""

import os
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from hippo_node.memory.triggers import is_exclusion, spellings
from hippo_node.model import Memory, union
from hippo_node.sharing.repo.lesson_file import is_above


def as_seen_from(checkout: Path, lesson: Memory) -> Memory | None:
    """Name a lesson's paths and citations from the project's top. None if it holds only outside the project."""
    if not is_above(lesson.lesson_file or ""):
        return lesson
    names = checkout.relative_to(os.path.normpath(checkout / lesson.package)).parts
    paths: list[str] = []
    for glob in lesson.paths:
        for found in (_within(names, each) for each in spellings(glob.removeprefix("!"))):
            if found == "":
                paths = [] if is_exclusion(glob) else ["*"]
            elif found and (paths or not is_exclusion(glob)):
                paths.append(f"!{found}" if is_exclusion(glob) else found)
    if lesson.paths and not paths:
        return None
    is_everywhere = "*" in paths and not any(map(is_exclusion, paths))
    inside = "".join(f"{name}/" for name in names)
    cites = tuple(cite.removeprefix(inside) for cite in lesson.cites if cite.startswith(inside))
    return replace(lesson, paths=() if is_everywhere else union(paths), cites=cites)


def _within(folder: tuple[str, ...], glob: str) -> str | None:
    """Return what a glob matches in a folder: a glob from there, "" for all of it, or None for nothing."""
    parts = glob.strip("/").split("/")
    if "/" not in glob.rstrip("/"):
        return "" if any(fnmatchcase(name, parts[0]) for name in folder) else glob
    for at, (name, part) in enumerate(zip(folder, parts, strict=False)):
        if part == "**":
            return "/".join(parts[at:]) if parts[at + 1 :] else ""
        if not fnmatchcase(name, part):
            return None
    return "".join(f"/{part}" for part in parts[len(folder) :])
