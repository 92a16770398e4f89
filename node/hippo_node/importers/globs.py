"""Turns the globs of an agent's rule file into a memory's paths, which are written as in `.gitignore`."""

import re
from pathlib import Path

from hippo_node.model import union
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TAGS

_GLOB = re.compile(r"(?:\{[^{}]*+\}|[^,])++")
_BRACES = re.compile(r"\{([^{}]*+)\}")
_RULE_FOLDERS = (".cursor", ".claude")


def paths_of(globs: str, rule_file: Path, checkout: Path) -> tuple[str, ...]:
    """The paths for a list of globs with commas between. None if it means all files, or is past the limits."""
    if len(globs.encode(errors="replace")) > MAX_LABEL_BYTES:
        return ()
    waiting = [glob.strip(" \"'").removeprefix("./") for glob in _GLOB.findall(globs)]
    paths: list[str] = []
    while waiting and len(paths) + len(waiting) <= MAX_TAGS:
        glob = waiting.pop(0)
        if braces := _BRACES.search(glob):
            waiting[:0] = (
                glob[: braces.start()] + each.strip() + glob[braces.end() :] for each in braces[1].split(",")
            )
        elif glob:
            paths.append(glob)
    if waiting or any(not path.strip("*/.") for path in paths):
        return ()
    return union(_under(_folder_ruled(rule_file, checkout), path) for path in paths)


def _folder_ruled(rule_file: Path, checkout: Path) -> str:
    """The subfolder that has rules of its own, as `api` has in `api/.cursor/rules/`. It is "" for the whole project."""
    parts = rule_file.relative_to(checkout).parts if rule_file.is_relative_to(checkout) else ()
    folder = "/".join(parts[: next((at for at, part in enumerate(parts) if part in _RULE_FOLDERS), 0)])
    return folder if (checkout / folder).is_dir() else ""  # else it is in an archive


def _under(folder: str, path: str) -> str:
    if not folder:
        return path
    negation, path = ("!", path[1:]) if path.startswith("!") else ("", path)
    return f"{negation}{folder}/{'' if '/' in path.rstrip('/') else '**/'}{path.lstrip('/')}"
