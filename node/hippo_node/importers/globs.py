"""Turns the globs of an agent's rule file into a memory's paths, which are written as in `.gitignore`."""

from pathlib import Path

from hippo_node.memory.triggers import is_exclusion, patterns_of, split_paths, under
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TAGS

_RULE_FOLDERS = (".cursor", ".claude")


def paths_of(globs: str, rule_file: Path, checkout: Path) -> tuple[str, ...]:
    """The paths for a list of globs with commas between. None if it means all files, or is past the limits."""
    if len(globs.encode(errors="replace")) > MAX_LABEL_BYTES:
        return ()
    listed = list(filter(_is_usable, split_paths([globs.replace(";", ",")])))
    is_everything = any(not glob.strip("*/.") for glob in listed) and not any(map(is_exclusion, listed))
    if len(listed) > MAX_TAGS or is_everything:
        return ()
    return tuple(under(_folder_ruled(rule_file, checkout), glob) for glob in listed)


def _is_usable(glob: str) -> bool:
    """Whether it can be a path. One such as `../*.ts` cannot, which is no reason to lose the rule."""
    try:
        patterns_of([glob])
    except InvalidInputError:
        return False
    return True


def _folder_ruled(rule_file: Path, checkout: Path) -> str:
    """The subfolder that has rules of its own, as `api` has in `api/.cursor/rules/`. It is "" for the whole project."""
    parts = rule_file.relative_to(checkout).parts if rule_file.is_relative_to(checkout) else ()
    folder = "/".join(parts[: next((at for at, part in enumerate(parts) if part in _RULE_FOLDERS), 0)])
    return folder if (checkout / folder).is_dir() else ""  # else it is in an archive
