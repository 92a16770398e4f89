"""One lesson as a Markdown file, read and written. Pure."""

import hashlib
import json
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from hippo_engine.local.text import decode, split_list
from hippo_engine.secrets import find_secrets
from hippo_node.front_matter import split_front_matter, with_entries
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.triggers import folders_of, map_path, split_paths, under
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
_CODE = r"(?s:```.*?(?:```|\Z))|`[^`\n]*+`"
_CODE_OR_COMMENT = re.compile(rf"({_CODE})|(?<!\\)\\(<!--)|<!--(?s:.*?)(-->|\Z)")
_TITLE = re.compile(r"#{1,6} +(.*?)[.:]?\n+(?=\S)|#{1,6} +")
_CURLY_QUOTED = re.compile(r"(?:^|(?<=, ))[“‘„«]([^\n]{0,1024}?)[”’“»](?=,|$)")
_KEY = rf"[\"'“‘]?(?:{'|'.join(KEYS)})[\"'”’]?"
_FENCE = r"^ *+(?:[-+]{2,}+|[—–][—–-]*+) *+$"
# Keys that were meant as front matter: on the first line, or beside a line that was meant to open or close it.
_STRAY_KEYS = re.compile(
    rf"(?m)\A\s*+(?:{_KEY} *+[:=].*+\n\s*+\S|(?i:rule: *+true))"
    rf"|{_FENCE}\s++(?:(?:#|(?:{'|'.join(_FOR_READERS)}) *+[:=]).*+\s++)*+(?:(?i:{_KEY}) *+[:=]|{_KEY} )"
    rf"|^(?i:{_KEY}) *+[:=].*+\n(?:(?: |- |(?:{'|'.join(_FOR_READERS)}) *+[:=]).*+\n)*+{_FENCE}"
)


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
    if body == text and _has_stray_keys(text):
        raise InvalidInputError(
            "The front matter does not start or end as it should. "
            "Put lines such as `before: make test` at the top, between two lines of ---."
        )
    if (is_rule := _SWITCHES.get(" ".join(_texts(fields, "rule")).lower())) is None:
        raise InvalidInputError("`rule` is neither true nor false. Make it one of those.")
    package, key = "" if is_above(path) else package_of_file(path), key_of(path, data)
    paths = [under(package and f"/{package}", glob) for glob in split_paths(_texts(fields, "paths"))]
    memory = new_memory(
        _lesson_in(body, [*_texts(fields, "title"), *_texts(fields, "description")]),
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
    head = "".join(_entries(replace(memory, tags=("error",) if memory.is_error else ()), package).values())
    text = re.sub(rf"({_CODE})|\\*+<!--", lambda found: found[1] or r"\<!--", memory.content)
    has_head = head or text.startswith("---") or _has_stray_keys(text)
    return (f"---\n{head}---\n\n{text}\n" if has_head else f"{text}\n").encode()


def amend(path: str, data: bytes, old: Memory, new: Memory) -> bytes:
    """Carry a change of a lesson's fields over to its file, and leave the rest as its author wrote it."""
    tags = parse(path, data, new.created).tags  # the store's may be one person's
    if new.is_error != old.is_error:
        tags = (*tags, "error") if new.is_error else tuple(tag for tag in tags if tag.lower() != "error")
    was, wanted = _entries(old, package_of_file(path)), _entries(replace(new, tags=tags), package_of_file(path))
    changed = {key: lines for key, lines in wanted.items() if lines != was[key]}
    if new.is_error == old.is_error:
        changed.pop("tags", None)
    typed = decode(data).text
    text = with_entries(re.sub(r"\r\n?", "\n", typed), changed)
    return (text.replace("\n", "\r\n") if "\r\n" in typed else text).encode()


def lineage(path: str) -> str:
    """Return the hash that ends the names of all of a lesson's wordings, by which other clones link them."""
    found = re.search(r"-([0-9a-f]{6})\.md$", path)
    return found[1] if found else hashlib.sha256(path.encode(errors="replace")).hexdigest()[:6]


def file_names(memory: Memory, data: bytes, replaces: str = "") -> Iterator[str]:
    """Yield names for a file, the best first: its first words, and a hash that keeps two people's files apart."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", memory.content[:200]).lower().replace("'", ""))
    start = "-".join(words)
    if len(start) > NAME_CHARACTERS:
        start = start[: NAME_CHARACTERS + 1].rsplit("-", 1)[0]
    if replaces:
        yield f"{start or 'lesson'}-{lineage(replaces)}.md"
    while True:
        data = hashlib.sha256(data).digest()
        yield f"{start or 'lesson'}-{data.hex()[:6]}.md"


def fits_in(memory: Memory, package: str) -> bool:
    """Whether the lesson holds only inside a package."""
    return bool(memory.paths) and all(f"{folder}/".startswith(f"{package}/") for folder in folders_of(memory.paths))


def _entries(memory: Memory, package: str) -> dict[str, str]:
    """Return the lines of front matter for each key."""
    paths = [map_path(glob, lambda path: _from_package(path, package)) for glob in memory.paths]
    memory = replace(
        memory,
        paths=() if paths == ["*"] and package else tuple(paths),
        cites=tuple(_cite_from(cite, package) for cite in memory.cites),
    )
    entries = {"rule": "rule: true\n" if memory.pinned else ""}
    for key in KEYS[1:]:
        items = "".join(f"  - {_scalar(value)}\n" for value in getattr(memory, key))
        entries[key] = items and f"{key}:\n{items}"
    return entries


def _has_stray_keys(text: str) -> bool:
    return bool(_STRAY_KEYS.search(_CODE_OR_COMMENT.sub(lambda found: "code" if found[1] else "", text)))


def _lesson_in(body: str, headings: list[str]) -> str:
    """Return the text after all that introduces it, since a heading may forbid or narrow what follows."""
    text = _CODE_OR_COMMENT.sub(_as_shown, body).strip()
    if title := _TITLE.match(text):
        headings, text = [*headings, title[1] or ""], text[title.end() :]
    for heading in reversed(headings):
        if not text.casefold().startswith((heading := heading.rstrip(".:")).casefold()):
            gap = "\n" if re.match(r"[-*+] |\d+[.)] |```", text) else " "
            text = f"{heading}:{gap}{text}" if text else heading
    if not text:
        raise InvalidInputError("It has no text. Write the lesson, or delete the file.")
    return text


def _as_shown(found: re.Match[str]) -> str:
    """Return code as it is, and nothing for a comment. Raises InvalidInputError for one that may be meant as text."""
    if shown := found[1] or found[2]:
        return shown
    before, after = found.string[max(0, found.start() - 2) : found.start()], found.string[found.end() :][:2]
    if not found[3] or (re.search(r"\w ?\Z", before) and re.match(r" ?\w", after)):
        line = found.string.count("\n", 0, found.start()) + 1
        fault = "splits a sentence" if found[3] else "does not end"
        raise InvalidInputError(f"The comment at line {line} {fault}. To show it, put it in backticks.")
    return ""


def _texts(fields: dict[str, Any], key: str, *, listed: bool = False) -> tuple[str, ...]:
    """Read one text or a list of them. With `listed`, commas outside braces part one text into several."""
    values = fields.get(key) or []
    values = [values] if isinstance(values, str) else values
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidInputError(f"`{key}` is neither text nor a list of texts. Put quotes around each.")
    if listed and fields.get(key) is not values:
        values = [part for value in values for part in split_list(value)]
    return tuple(filter(None, (_CURLY_QUOTED.sub(r"\1", value.strip()) for value in values)))


def _from_package(glob: str, package: str) -> str:
    inside = glob.removeprefix("./").lstrip("/")
    if not package or not f"{inside}/".startswith(f"{package}/"):
        return glob
    rest = inside.removeprefix(package)
    return rest if rest.strip("/") else "*"


def _cite_from(cite: str, package: str) -> str:
    cited = parse_citation(cite)
    return str(cited._replace(path=posixpath.relpath(f"/{cited.path}", f"/{package}")))


def _scalar(value: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./ =<>:@*-]*+", value) and not re.search(r": |:$", value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)
