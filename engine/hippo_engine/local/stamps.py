"""Telling whether a checkout has changed since the node read it. The hook does so before each tool, by `stat` alone."""

import os

LESSONS_FOLDER = ".lessons"

Stamps = dict[str, str]  # by path, from the top of the project


def stamp(checkout: str, path: str) -> str:
    """Return a text that changes with the file or folder, or "" if it is not there."""
    try:
        status = os.stat(f"{checkout}/{path}")  # noqa: PTH116
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def changed(checkout: str, stamps: Stamps) -> list[str]:
    return [path for path, was in stamps.items() if stamp(checkout, path) != was]


def lesson_folders_above(folder: str) -> list[str]:
    """Name the places where a session in this folder may find lessons, the project's own first."""
    names = folder.split("/") if folder else []
    return ["/".join([*names[:depth], LESSONS_FOLDER]) for depth in range(len(names) + 1)]


def is_outdated(checkout: str, folder: str, watched: Stamps) -> bool:
    """Whether something watched has changed, or a folder of lessons has appeared above the session."""
    return bool(changed(checkout, dict.fromkeys(lesson_folders_above(folder), "") | watched))
