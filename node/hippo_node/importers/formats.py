"""Which reader a path needs: what it looks like, held against what the user said it is."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from hippo_engine.local.text import printable
from hippo_node.importers import chats, documents, hippo_memory, jsonl
from hippo_node.importers.batch import Item
from hippo_node.importers.files import PART_OF_EXPORT, SQLITE, File, wrong_kind
from hippo_node.importers.json_stream import as_list, as_object, as_text, elements
from hippo_node.importers.slack import export as slack
from hippo_node.importers.source import Source
from hippo_node.model import check_choice
from hippo_proto.errors import InvalidInputError, NotFoundError

Reader = Callable[[Source], Iterator[Item]]

MAX_PROBED_FILES = 20
_MANIFEST = "manifest"
JSON_START = re.compile(
    r"""[\s\ufeff]*+(?:(?:\[\s*+){3}|(?:\[\s*+)++(?:\{|"[^"\n]*+"\s*+(?:,|\]\s*+$)|\]\s*+$)|\{\s*+["}])"""
)
_NAMES = {
    "jsonl": "JSON Lines",
    "json": "a JSON array",
    "chatgpt": "a ChatGPT export",
    "claude": "a Claude.ai export",
    "slack": "a Slack export",
    "hippo": "a hippo-memory store",
    "markdown": "Markdown or text",
    "cursor": "Cursor rules",
}
_RECOGNISED: dict[str, Reader] = {
    "jsonl": jsonl.read,
    "json": jsonl.read_array,
    "chatgpt": chats.read_chatgpt,
    "claude": chats.read_claude,
    "slack": slack.read,
    "hippo": hippo_memory.read,
    "markdown": documents.read_markdown,
}
# By what the user said, and what it looks like.
_ALSO_MEANT: dict[tuple[str, str], Reader] = {
    ("file", "markdown"): documents.read_text,
    ("cursor", "markdown"): documents.read_cursor,
    ("claude", "markdown"): documents.read_claude,
    ("chatgpt", "markdown"): documents.read_chatgpt,
    ("chatgpt", "json"): chats.read_chatgpt,
    ("chatgpt", "jsonl"): chats.read_chatgpt,
    ("claude", "json"): chats.read_claude,
}


def choose(source: Source, said: str) -> tuple[str, Reader]:
    """The format's name and its reader. With nothing said, the path is recognised."""
    check_choice("format", said or None, [*_NAMES, "file"])
    name = printable(str(source.path))
    if not (source.path.is_file() or source.path.is_dir()):
        raise NotFoundError(f"{name} is not a file or folder. Give the path of the one to import.")
    if said == "jsonl" and source.path.is_file():
        return said, jsonl.read  # whose first line may be the broken one
    looks = "hippo" if said == "hippo" else _looks(source, said)
    if reader := _ALSO_MEANT.get((said, looks)):
        return said, reader
    if said not in ("", "file", looks):
        raise wrong_kind(name, _NAMES[looks], _NAMES[said])
    return looks, _RECOGNISED[looks]


def _looks(source: Source, said: str) -> str:
    if (source.path / "hippo.db").is_file():
        return "hippo"
    if said in ("markdown", "cursor") and source.path.is_dir():
        return "markdown"  # whatever else the folder holds
    if source.single:
        if (looks := _file_looks(source.single, source)) != _MANIFEST:
            return looks
        source.read_instead(_parts_beside(source.single, source))
        return "claude"
    if slack.is_export(source.files):
        return "slack"
    exported = list(filter(chats.is_export_file, source.files))
    for file in exported:
        if (looks := _json_looks(file, source)) in ("chatgpt", "claude"):
            return looks
    if any(file.name.startswith("conversations") for file in exported) or (exported and said in _NAMES):
        return said if said == "claude" else "chatgpt"  # an empty or damaged one, which its reader reports
    return _loose_looks(source, said)


def _loose_looks(source: Source, said: str) -> str:
    """Tell a folder of single conversations from one of notes, which may have a stray conversation in it."""
    loose, notes = chats.loose_files(source), sum(map(documents.is_document, source.files))
    if said != "chatgpt" and len(loose) < notes:
        return "markdown"
    found = [_json_looks(file, source) for file in loose[:MAX_PROBED_FILES]]
    conversations = [looks for looks in found if looks in ("chatgpt", "claude")]
    if conversations and (said == "chatgpt" or not notes or 2 * len(conversations) > len(found)):
        return conversations[0]
    if _MANIFEST in found and not notes:
        raise _not_downloaded(loose[found.index(_MANIFEST)])
    return "markdown"


def _parts_beside(manifest: File, source: Source) -> list[File]:
    """The archives that Claude.ai's manifest lists and that hold something to import. Its links need a login."""
    listed = as_list(as_object(next(elements(manifest, source))[1]).get("data_files"))
    names = filter(PART_OF_EXPORT.fullmatch, (as_text(as_object(entry).get("filename")) for entry in listed))
    paths = [source.path.with_name(name) for name in dict.fromkeys(names)]
    if not (present := [path for path in paths if path.is_file()]):
        raise _not_downloaded(manifest)
    if missing := [path.name for path in paths if path not in present]:
        source.caller.notice(f"Not beside the manifest, and so not imported: {', '.join(missing[:10])}.")
    return [File.at(path) for path in present]


def _not_downloaded(manifest: File) -> NotFoundError:
    return NotFoundError(
        f"{manifest} only lists the parts of a Claude.ai export. Open its links for conversations, memories and "
        "projects in your browser, save the downloads in its folder, and import that folder."
    )


def _file_looks(file: File, source: Source) -> str:
    if (kind := file.signature()) == SQLITE:
        return "hippo"
    if kind or file.suffix in (".csv", ".tsv"):
        raise wrong_kind(file, kind or "a table", "an export, Markdown or text")
    if file.suffix in (".jsonl", ".ndjson"):
        return "jsonl"
    with source.text(file) as text:
        head = text.read(4096).lstrip("\ufeff \t\n")
    if file.suffix != ".json" and not JSON_START.match(head):
        return "markdown"
    if (looks := _json_looks(file, source)) == "slack":
        raise InvalidInputError(f"{file} looks like one day of a Slack export. Give the whole export.")
    return "jsonl" if looks == "json" and re.match(r"\{.*\}\s*\n\s*\{", head) else looks


def _json_looks(file: File, source: Source) -> str:
    """Tell a JSON file's format by its first few elements, as any one of them may be broken."""
    for _, element in islice(elements(file, source), 10):
        keys = as_object(element).keys()
        if keys & chats.CHATGPT_KEYS:
            return "chatgpt"
        if keys & chats.CLAUDE_KEYS:
            return "claude"
        if "data_files" in keys:
            return _MANIFEST
        if keys >= {"type", "ts"}:
            return "slack"
        if keys & {"content", "memories"}:
            break
    return "json"
