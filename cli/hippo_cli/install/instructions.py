"""A few lines about hippo, between markers, in the instruction files that a project already has."""

import re
from pathlib import Path

from hippo_hosts.editing.draft import Draft
from hippo_proto.errors import InvalidInputError

START, END = "<!-- hippo:start -->", "<!-- hippo:end -->"  # hippo-memory's too, so a file never has both blocks
HEADING = "## Memory (Hippo Mesh)"
FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".cursor/rules")

# These files are committed, so the text names no path and allows for a teammate without hippo.
_BLOCK = f"""\
{START}
{HEADING}

Rules and lessons arrive by themselves, in `<hippo-memory>` tags. Use the `hippo_*` tools, or else these commands:

- If none arrived at the start: `hippo context --auto`
- When stuck: `hippo recall "the topic or the error"`
- When the user corrects you, or a trap took digging: `hippo remember "the lesson, with its cause"`. Add
  `--quote "the user's words"`, `--before "a command"`, `--path GLOB` and `--repo` where they apply.

Where `hippo` is not installed, read the files in `.lessons/` if there are any, and skip the rest of this section.
{END}"""
_CURSOR_RULE = "hippo.mdc"
_CURSOR_HEAD = "---\ndescription: The project's memory\nalwaysApply: true\n---\n"
_FENCE_OR_MARKER = re.compile(
    rf"^(?P<fence>```|~~~).*?^(?P=fence)|^[ \t]*(?P<marker>{START}|{END})(?=[ \t\r]*$)", re.MULTILINE | re.DOTALL
)


def files_in(project: Path) -> list[Path]:
    found = [project / name for name in FILES if (project / name).is_file()]
    rules = project / ".cursor" / "rules"
    return [*found, rules / _CURSOR_RULE] if rules.is_dir() else found


def add_block(draft: Draft, path: Path) -> None:
    text = draft.read(path)
    text = _CURSOR_HEAD if text is None else text
    if span := _block_in(text, path):
        text = text[: span.start] + _BLOCK + text[span.stop :]
    elif not text:
        text = f"{_BLOCK}\n"
    elif not _imports_agents_file(text, path):
        body = text.removesuffix("\n")
        text = f"{body}\n\n{_BLOCK}{text[len(body) :]}"
    draft.write(path, text, "instructions")


def remove_block(draft: Draft, path: Path) -> None:
    text = draft.read(path) or ""
    span = _block_in(text, path) if HEADING in text else None
    if span and HEADING in text[span]:
        before, after = text[: span.start], text[span.stop :]
        rest = before.removesuffix("\n").removesuffix("\n") + after if before else after.removeprefix("\n")
        draft.write(path, None if (path.name, rest) == (_CURSOR_RULE, _CURSOR_HEAD) else rest, "instructions")


def _block_in(text: str, path: Path) -> slice | None:
    markers = [found for found in _FENCE_OR_MARKER.finditer(text) if found["marker"]]
    if not markers:
        return None
    if [found["marker"] for found in markers] != [START, END]:
        raise InvalidInputError(
            f"{path} should have {START} and then {END}, once each. It was left as it is: correct it, and try again."
        )
    return slice(markers[0].start("marker"), markers[1].end())


def _imports_agents_file(text: str, path: Path) -> bool:
    """Whether the file includes AGENTS.md. Then the block would reach the model twice."""
    is_importer = path.name in ("CLAUDE.md", "GEMINI.md") and path.with_name("AGENTS.md").is_file()
    return is_importer and bool(re.search(r"^@(\./)?AGENTS\.md\s*$", text, re.MULTILINE))
