"""Turns the globs of an agent's rule file into a memory's paths, which are written as in `.gitignore`."""

import re
from pathlib import Path

from hippo_node.memory.triggers import patterns_of
from hippo_node.model import union
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TAGS

_GLOB = re.compile(r"(?:\{[^{}]*+\}|[^,])++")
_RULE_FOLDERS = (".cursor", ".claude")


def paths_of(globs: str, rule_file: Path, checkout: Path) -> tuple[str, ...]:
    """The paths for a list of globs with commas between. None if it means all files, or is past the limits."""
    if len(globs.encode(errors="replace")) > MAX_LABEL_BYTES:
        return ()
    listed = union(filter(_is_usable, (glob.strip(" \"'") for glob in _GLOB.findall(globs))))
    if len(listed) > MAX_TAGS or any(not glob.strip("*/.") for glob in listed):
        return ()
    return tuple(_under(_folder_ruled(rule_file, checkout), glob) for glob in listed)


def _is_usable(glob: str) -> bool:
    """Whether it can be a path. One such as `!*.test.ts` cannot, which is no reason to lose the rule."""
    try:
        return bool(patterns_of(glob))
    except InvalidInputError:
        return False


def _folder_ruled(rule_file: Path, checkout: Path) -> str:
    """The subfolder that has rules of its own, as `api` has in `api/.cursor/rules/`. It is "" for the whole project."""
    parts = rule_file.relative_to(checkout).parts if rule_file.is_relative_to(checkout) else ()
    folder = "/".join(parts[: next((at for at, part in enumerate(parts) if part in _RULE_FOLDERS), 0)])
    return folder if (checkout / folder).is_dir() else ""  # else it is in an archive


def _under(folder: str, path: str) -> str:
    if not folder:
        return path
    return f"{folder}/{'' if '/' in path.rstrip('/') else '**/'}{path.removeprefix('./').lstrip('/')}"
