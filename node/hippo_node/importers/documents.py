"""Markdown and text: notes, pasted lists, agents' instruction files, Claude Code's memory folder and Cursor's rules."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from hippo_engine.local.text import printable
from hippo_engine.secrets import redact
from hippo_node.front_matter import split_front_matter
from hippo_node.importers import markdown
from hippo_node.importers.batch import REDACTED, Fail, Item, Keep, Skip, Write
from hippo_node.importers.blocks import MARKER, Block
from hippo_node.importers.editions import Edition, drop_deleted
from hippo_node.importers.files import File, wrong_kind
from hippo_node.importers.forgotten import Forgotten
from hippo_node.importers.globs import paths_of
from hippo_node.importers.json_stream import as_list, as_object, as_text, as_time
from hippo_node.importers.leftovers import leftovers_among
from hippo_node.importers.source import Source
from hippo_node.model import AGENT, Memory
from hippo_node.text_files import tidied, without_nuls
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError

PASSAGE_CHARACTERS = 64 * 1024
MAX_PRIVATE_CHARACTERS = 4 * 1024**2
MAX_INSTRUCTION_CHARACTERS = 1024**2  # of a CLAUDE.md, in which `@path` is looked for
NAMED_COPIES = 50
MAX_HOPS = 4  # as Claude Code follows `@path`

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
_NOT_NOTES = re.compile(r"(requirements|constraints|licen[cs]e|copying|cmakelists|robots)\b.*")
_CLAUDE_FILES = ("claude.md", "claude.local.md")
_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_FACTS = ("type", "modified", "description", "globs", "paths", "applyto", "alwaysapply")
_NOTHING = ("", "~", "null", "none", "undefined")  # as YAML, and the scripts that write it, leave a value out
_BARE_LABEL = Skip("titles with nothing under them")
_DATED = re.compile(r"\[(\d[\w ,:./-]{3,30}|date|unknown|no date|n/a)\][.:]?\s+(?:[-–—]\s+)?", re.IGNORECASE)
_LINK = r"\[[^\]\n]+\]\([^)\s]+\)"
_ONLY_LINKS = re.compile(rf"(?:[-*\s]*+(?:!?{_LINK}|@[\w./~-]+))++")
_INDEX_LINE = re.compile(r"\[[^\]\n]+\]\([^):\s]+\.md\)")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_OWN_EXPORT = re.compile(r"^## \S+\n\n(?:buffer|episodic|semantic), (?:active|archived|superseded), ", re.MULTILINE)


def read_markdown(source: Source) -> Iterator[Item]:
    return _read(source, is_document, "Markdown or text files")


def read_text(source: Source) -> Iterator[Item]:
    """A file that was named as plain text is a list, whatever its ending."""
    return _read(source, is_document, "Markdown or text files", plain=True)


def read_claude(source: Source) -> Iterator[Item]:
    is_memory_folder = source.path.name == "memory" or (source.path / "MEMORY.md").exists()
    inside = source.path.parts[-2:]

    def is_claudes(file: File) -> bool:
        folders = (*inside, *file.path.parent.parts)
        has_notes = is_memory_folder or (".claude" in folders and "rules" in folders)
        return file.name in _CLAUDE_FILES or (has_notes and file.suffix == ".md")

    return _read(source, is_claudes, "CLAUDE.md, rules or memory files", origin="claude")


def read_chatgpt(source: Source) -> Iterator[Item]:
    """A list that was copied from ChatGPT into a file."""
    return _read(source, lambda file: False, "conversations.json", origin="chatgpt", plain=True)


def read_cursor(source: Source) -> Iterator[Item]:
    return _read(source, _is_cursors, "Cursor rules", origin="cursor")


def read_pasted(
    text: str, source: Source, origin: str = "paste", forgotten: Forgotten | None = None, **given: Any
) -> Iterator[Item]:
    forgotten = forgotten or Forgotten(source)
    for piece in markdown.split(_redacted(_passages(StringIO(text)), source), plain=True, sift=forgotten.sift):
        yield (
            _BARE_LABEL if piece.is_bare_label else Keep(f"Line {piece.line}", _memory(piece, source, origin, **given))
        )
    if count := forgotten.take_count():
        yield Skip("forgotten before", count)


def is_document(file: File) -> bool:
    is_text = file.suffix in (*_MARKDOWN_SUFFIXES, ".txt", ".text") or file.name == ".cursorrules"
    return is_text and not _NOT_NOTES.fullmatch(file.name)


def _is_cursors(file: File) -> bool:
    return file.suffix == ".mdc" or file.name == ".cursorrules"


def _read(
    source: Source, wanted: Callable[[File], bool], what: str, *, origin: str = "", plain: bool = False
) -> Iterator[Item]:
    if source.single:
        chosen = [source.single, *_included(source)]
    elif found := list(filter(wanted, source.files)):
        chosen = _without_leftovers(found, source)
        yield Skip("leftover copies of other files", len(found) - len(chosen))
    else:
        raise NotFoundError(f"{printable(str(source.path))} holds no {what}. Give the file or folder with them.")
    source.total = sum(file.size for file in chosen)
    forgotten = Forgotten(source)
    for file in chosen:
        try:
            yield from _document(file, source, forgotten, origin, plain and file is source.single)
        except (InvalidInputError, LimitError) as error:
            yield Fail(str(file), str(error))
    if not source.single:
        yield Write(printable(source.path.name), partial(drop_deleted, source))


def _without_leftovers(files: list[File], source: Source) -> list[File]:
    """Leave out the copies of other files, and name them, since a note may only look like one."""
    copies = dict.fromkeys(leftovers_among(files))
    if names := list(map(str, copies)):
        more = f" and {len(names) - NAMED_COPIES:,} more" if len(names) > NAMED_COPIES else ""
        listed = ", ".join(names[:NAMED_COPIES])
        source.caller.notice(f"Skipped as copies of other files: {listed}{more}. To keep one, import it by its path.")
    return [file for file in files if file not in copies]


def _included(source: Source) -> Iterator[File]:
    """What a CLAUDE.md takes in with `@path`. Only from its own project, since it may have come with a clone."""
    if source.path.name.lower() not in _CLAUDE_FILES:
        return
    top = source.path.parent.resolve()
    top = top.parent if top.name == ".claude" and top.parent != Path.home() else top
    hops = {source.path.resolve(): 0}
    for path in (queue := list(hops)):
        for name in _named_in(File.at(path), source) if hops[path] < MAX_HOPS else ():
            target = (path.parent / name).resolve()
            if not (target.is_relative_to(top) and target.is_file()):
                source.caller.notice(f"@{name} is missing or outside the file's folder. Import it by its own path.")
            elif target not in hops:
                hops[target] = hops[path] + 1
                queue.append(target)
                yield File.at(target, top)


def _named_in(file: File, source: Source) -> list[str]:
    with suppress(InvalidInputError, LimitError), source.text(file) as text:  # reported when its pieces are read
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text.read(MAX_INSTRUCTION_CHARACTERS))
        return re.findall(r"(?<!\S)@([\w./~-]{1,200}\.(?:md|txt))\b", prose)
    return []


def _document(file: File, source: Source, forgotten: Forgotten, origin: str, plain: bool) -> Iterator[Item]:
    passages = _redacted(_passages_of(file, source), source)
    facts, opening = _front_matter(next(passages), file, source)
    is_markdown = file.suffix in _MARKDOWN_SUFFIXES
    kind = facts.get("type") if facts.get("type") in _MEMORY_TYPES else None
    globs = _globs(facts, "globs", "paths", "applyto")
    given: dict[str, Any] = {
        "origin": origin or _origin(file, is_markdown, kind),
        "artifact_ref": str(file),
        "tags": (kind,) if kind else (),
        "created": as_time(facts.get("modified")),
        "paths": () if _always_applies(facts) else paths_of(globs, file.location, source.caller.checkout),
    }
    if given["origin"] == "claude" and (kind or file.location.parent.name == "memory"):  # Claude Code's own note
        given["written_by"] = AGENT
    whole = []
    if kind and 0 < len(opening.strip()) <= markdown.PIECE_CHARACTERS:  # one memory, with its "Why" and "How to apply"
        whole, opening = [markdown.Piece(1, (), opening.strip())], ""
    edition, reach = Edition(source, file.location), _reach(facts, "globs", "paths")
    links = 0

    def own(context: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(heading for heading in context if heading.lower() != file.name)

    def sift(section: markdown.Section) -> list[Block]:
        nonlocal links
        kept = _without_links(section.blocks, is_index=file.name == "memory.md")
        links += len(section.blocks) - len(kept)
        return forgotten.sift(replace(section, blocks=kept), lambda headings: (*reach, *own(headings)))

    for piece in chain(whole, markdown.split(chain([opening], passages), plain=plain or not is_markdown, sift=sift)):
        if whole and forgotten.holds(str(replace(piece, context=reach))):
            yield Skip("forgotten before")
            continue
        if piece.is_bare_label:
            yield _BARE_LABEL
            continue
        is_untitled = bool(MARKER.match(piece.text)) if whole else not own(piece.context)
        context = (*(reach or _reach(facts, "applyto")), *_purpose(facts, file, is_untitled), *own(piece.context))
        memory = _memory(replace(piece, context=context), source, **given)
        yield Write(f"{file}, line {piece.line}", partial(edition.keep, memory))
    yield Skip("links to other files", links)
    yield Skip("forgotten before", forgotten.take_count())
    yield Write(str(file), edition.close)


def _without_links(section: list[Block], *, is_index: bool) -> list[Block]:
    """Return a section without the blocks that only point to other files, and a label that led to nothing else."""

    def is_link(block: Block) -> bool:
        return bool(_ONLY_LINKS.fullmatch(block.text) or (is_index and _INDEX_LINE.match(block.text)))

    kept: list[Block] = []
    for group in markdown.grouped(section):
        body = [block for block in group.body if not is_link(block)]
        is_spent = group.body and not body and group.lead and group.lead[-1].is_label
        kept += [block for block in group.lead[: -1 if is_spent else None] if not is_link(block)] + body
    return kept


def _purpose(facts: dict[str, str], file: File, is_untitled: bool) -> tuple[str, ...]:
    """The description, as a heading, where nothing else introduces a piece or Cursor takes it as a condition."""
    is_condition = _is_cursors(file) and not facts.get("globs") and not _always_applies(facts)
    description = facts.get("description", "")
    return (description,) if description and (is_untitled or is_condition) else ()


def _reach(facts: dict[str, str], *keys: str) -> tuple[str, ...]:
    """The files that a rule is for, as a heading. There is none for all files."""
    globs = _globs(facts, *keys)
    return (f"For {globs}",) if globs.strip("*/") else ()


def _globs(facts: dict[str, str], *keys: str) -> str:
    globs = next(filter(None, map(facts.get, keys)), "")
    is_list = globs.startswith("[") and globs.endswith("]")  # one that YAML could not read, such as [*.ts, *.js]
    return globs[1:-1].strip() if is_list else globs


def _always_applies(facts: dict[str, str]) -> bool:
    return facts.get("alwaysapply", "").lower() in ("true", "yes", "on")


def _origin(file: File, is_markdown: bool, memory_type: str | None) -> str:
    if memory_type or file.name in _CLAUDE_FILES:
        return "claude"
    return "cursor" if _is_cursors(file) else "markdown" if is_markdown else "file"


def _passages_of(file: File, source: Source) -> Iterator[str]:
    if kind := file.signature():
        raise wrong_kind(file, kind, "Markdown or text")
    with source.text(file) as text:
        for passage in _passages(text):
            if _is_binary(passage.rstrip("\0")):
                raise wrong_kind(file, "binary data", "Markdown or text")
            if _OWN_EXPORT.search(passage):
                raise InvalidInputError(f"{file} is a store's copy for reading. Export with --format jsonl.")
            source.done += len(passage)
            yield passage


def _is_binary(text: str) -> bool:
    """Whether its NULs are more than strays: they come with other control characters, or are much of it."""
    nuls = text.count("\0")
    return bool(nuls) and (nuls > len(text) // 4 or len(_CONTROL.findall(text)) > len(text) // 100)


def _passages(text: TextIO) -> Iterator[str]:
    while passage := text.read(PASSAGE_CHARACTERS):
        yield tidied(passage + text.readline(PASSAGE_CHARACTERS))


def _redacted(passages: Iterator[str], source: Source) -> Iterator[str]:
    """Yield the passages without their secrets, and at least one.

    A key or a `<private>` span can run across pieces, so text is redacted before it is split.
    Two passages are parted only where that makes no difference to what is taken out.
    """

    def clean(text: str) -> str:
        redacted = redact(without_nuls(text))
        if redacted.kinds:
            source.caller.notice(REDACTED)
        return redacted.text

    held = next(passages, "")
    cleaned = clean(held)
    for passage in passages:
        alone, together = clean(passage), clean(held + passage)
        if cleaned + alone == together:
            yield cleaned
            held, cleaned = passage, alone
        else:
            held, cleaned = held + passage, together
        if len(held) > MAX_PRIVATE_CHARACTERS:
            limit = MAX_PRIVATE_CHARACTERS // 1024**2
            raise LimitError(f"A <private> span is over the limit of {limit} MiB. Close it, or take it out.")
    yield cleaned


def _front_matter(text: str, file: File, source: Source) -> tuple[dict[str, str], str]:
    """Split a text into its front matter, with each value as one line, and its body."""
    try:
        fields, body = split_front_matter(text)
    except InvalidInputError as error:  # it may be prose between two ruled lines
        source.caller.notice(f"{file} was read as if it had no front matter. {error}")
        return {}, text
    facts = as_object(fields.get("metadata")) | fields  # Claude Code's notes may have their type there
    return {key: _one_line(value) for key, value in facts.items() if key in _FACTS}, body


def _one_line(value: object) -> str:
    items = dict.fromkeys(map(as_text, as_list(value) or [value]))
    return " ".join(", ".join(item for item in items if item.lower() not in _NOTHING).split())


def _memory(
    piece: markdown.Piece, source: Source, origin: str, created: datetime | None = None, **given: Any
) -> Memory:
    if dated := _DATED.match(piece.text):
        piece, created = replace(piece, text=piece.text[dated.end() :]), as_time(dated[1]) or created
    return source.memory(str(piece), origin, created=created, **given)
