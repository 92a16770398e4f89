"""One lesson as a Markdown file, read and written. Pure."""

import hashlib
import json
import posixpath
import re
import unicodedata
from dataclasses import replace
from datetime import datetime
from typing import Any

from hippo_engine.local.text import decode
from hippo_engine.secrets import find_secrets
from hippo_node.front_matter import split_front_matter
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.triggers import folders_of
from hippo_node.model import PERSON, Memory, new_memory, package_of_file
from hippo_node.project.citations import parse_citation
from hippo_node.text_files import tidied
from hippo_proto.errors import InvalidInputError

SOURCE = "repository"
NAME_CHARACTERS = 48
KEYS = ("rule", "before", "unless", "after", "paths", "cites", "tags")
_FOR_READERS = ("title", "description", "author", "date")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "": False}
_MERGE_MARKER = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")
# A code host does not show a comment, so no reviewer has read it. In code, it is shown.
_CODE_OR_COMMENT = re.compile(r"(?s)(```.*?(?:```|\Z)|`[^`\n]*+`)|<!--.*?(?:-->|\Z)")
_TITLE = re.compile(r"#{1,6} +(.*?)[.:]?\n+(?=\S)|#{1,6} +")


def is_above(path: str) -> bool:
    """Whether the file lies in the repository, but above the project's folder."""
    return path.startswith("../")


def key_of(path: str, data: bytes) -> str:
    """Return the name by which a store knows a file's lesson, whatever the file is called."""
    return hashlib.sha256(package_of_file(path).encode(errors="replace") + b"\0" + data).hexdigest()[:32]


def parse(path: str, data: bytes, now: datetime) -> Memory:
    """Read a lesson. Raises InvalidInputError or LimitError, with a sentence that quotes no secret."""
    text = tidied(decode(data).text)
    if "\0" in text:
        raise InvalidInputError("It is not text. Save it as UTF-8.")
    if marker := _MERGE_MARKER.search(text):
        raise InvalidInputError(
            f"Line {text.count(chr(10), 0, marker.start()) + 1} has a merge marker. Finish the merge."
        )
    if secret := next(iter(find_secrets(text)), None):
        raise InvalidInputError(f"It holds a secret ({secret.kind}). Take it out, and revoke it if it was pushed.")
    fields, body = split_front_matter(text, (*KEYS, *_FOR_READERS))
    if re.match(rf"\s*+---\s++(?:#.*+\s++)*+(?i:{'|'.join(KEYS)}) ?:", body):
        raise InvalidInputError("The front matter does not end. Close it with a line of ---.")
    if (is_rule := _SWITCHES.get(str(fields.get("rule", "")).lower())) is None:
        raise InvalidInputError("`rule` is neither true nor false. Make it one of those.")
    package, key = "" if is_above(path) else package_of_file(path), key_of(path, data)
    paths = [_from_top(glob, package) for glob in _texts(fields, "paths", listed=True)]
    memory = new_memory(
        _lesson_in(body),
        now,
        id=f"mem_{key[:12]}",
        written_by=PERSON,
        source=SOURCE,
        for_repo=True,
        lesson_file=path,
        lesson_key=key,
        pinned=is_rule,
        before=_texts(fields, "before"),
        unless=_texts(fields, "unless"),
        after=_texts(fields, "after"),
        paths=tuple(paths) or ((f"/{package}/",) if package else ()),
        cites=tuple(str(parse_citation(cite, package)) for cite in _texts(fields, "cites", listed=True)),
        tags=_texts(fields, "tags", listed=True),
    )
    return Cleaner().memory(memory)


def render(memory: Memory, package: str) -> bytes:
    """Write a lesson for a package's folder. Nothing of its author or its use goes with it."""
    memory = replace(
        memory,
        paths=tuple(filter(None, (_from_package(glob, package) for glob in memory.paths))),
        cites=tuple(_cite_from(cite, package) for cite in memory.cites),
        tags=("error",) if memory.is_error else (),
    )
    lines = ["rule: true"] if memory.pinned else []
    for key in KEYS[1:]:
        values = [_scalar(value) for value in getattr(memory, key)]
        lines += [f"{key}:", *(f"  - {value}" for value in values)] if values else []
    has_head = lines or memory.content.startswith("---")
    return "\n".join([*(["---", *lines, "---", ""] if has_head else []), memory.content, ""]).encode()


def file_name(memory: Memory, data: bytes) -> str:
    """Name a file for its first words. The hash keeps two people's files apart, unless they are the same."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", memory.content[:200]).lower().replace("'", ""))
    start = "-".join(words)
    if len(start) > NAME_CHARACTERS:
        start = start[: NAME_CHARACTERS + 1].rsplit("-", 1)[0]
    return f"{start or 'lesson'}-{hashlib.sha256(data).hexdigest()[:6]}.md"


def fits_in(memory: Memory, package: str) -> bool:
    """Whether the lesson holds only inside a package."""
    return bool(memory.paths) and all(f"{folder}/".startswith(f"{package}/") for folder in folders_of(memory.paths))


def _lesson_in(body: str) -> str:
    text = _CODE_OR_COMMENT.sub(lambda found: found[1] or "", body).strip()
    if title := _TITLE.match(text):
        text = (f"{title[1]}: " if title[1] else "") + text[title.end() :]
    if not text:
        raise InvalidInputError("It has no text. Write the lesson, or delete the file.")
    return text


def _texts(fields: dict[str, Any], key: str, *, listed: bool = False) -> tuple[str, ...]:
    """Read one text or a list of them. With `listed`, commas outside braces part one text into several."""
    values = fields.get(key) or []
    if isinstance(values, str):
        values = re.findall(r"(?:\{[^{}]*+}|[^,])++", values) if listed else [values]
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidInputError(f"`{key}` is neither text nor a list of texts. Put quotes around each.")
    return tuple(filter(None, map(str.strip, values)))


def _from_top(glob: str, package: str) -> str:
    """Read a glob as a `.gitignore` in the package would."""
    if not package:
        return glob
    is_anchored = "/" in glob.rstrip("/")
    return f"/{package}/{glob.removeprefix('./').lstrip('/')}" if is_anchored else f"/{package}/**/{glob}"


def _from_package(glob: str, package: str) -> str:
    rest = glob.removeprefix("./").lstrip("/").removeprefix(package) if package else glob
    return rest if rest.strip("/") else ""


def _cite_from(cite: str, package: str) -> str:
    cited = parse_citation(cite)
    return str(cited._replace(path=posixpath.relpath(f"/{cited.path}", f"/{package}")))


def _scalar(value: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./ =<>:@*-]*+", value) and not re.search(r": |:$", value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)
