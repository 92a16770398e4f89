"""A workspace export: lists of people and conversations, and for each conversation a folder with a file a day."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from hippo_node.importers.batch import Fail, Item
from hippo_node.importers.files import File
from hippo_node.importers.json_stream import as_object, as_text, elements
from hippo_node.importers.slack.messages import Channel, Directory, items_of
from hippo_node.importers.source import Source

_PEOPLE = ("users.json", "org_users.json")
_CONVERSATIONS = ("channels.json", "groups.json", "dms.json", "mpims.json")


def _is_day(file: File) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d\.json", file.name))


def is_export(files: list[File]) -> bool:
    return any(file.name in (*_PEOPLE, *_CONVERSATIONS) for file in files) and any(map(_is_day, files))


def read(source: Source) -> Iterator[Item]:
    listings = [file for file in source.files if file.name in (*_PEOPLE, *_CONVERSATIONS)]
    files = [*listings, *filter(_is_day, source.files)]
    source.total = sum(file.size for file in files)
    directory = Directory()
    channels: dict[str, Channel] = {}
    for file in files:
        for _, element in elements(file, source):
            if isinstance(element, Fail):
                yield element
            elif _is_day(file):
                yield from items_of(element, _channel_of(file, channels, source), directory, source)
            elif file.name in _PEOPLE:
                directory.add_user(as_object(element))
            else:
                _list_channel(element, file, channels, directory)


def _list_channel(element: object, listing: File, channels: dict[str, Channel], directory: Directory) -> None:
    record = as_object(element)
    id, name = as_text(record.get("id")), as_text(record.get("name")).strip()
    private = listing.name != "channels.json" or bool(record.get("is_private"))
    channel = Channel(id or name, name or id, private, direct=listing.name in ("dms.json", "mpims.json"))
    directory.add_channel(channel)
    for folder in filter(None, (id, name)):
        key = _key(listing.path.parent / folder)
        if private or key not in channels:
            channels[key] = channel


def _channel_of(day: File, channels: dict[str, Channel], source: Source) -> Channel:
    if channel := channels.get(_key(day.path.parent)):
        return channel
    source.caller.notice("Some folders are in no list of channels, so their messages were taken to be private.")
    name = day.path.parent.name or source.path.name
    return Channel(name, name, private=True)


def _key(folder: PurePosixPath) -> str:
    name = folder.name
    with suppress(UnicodeError):  # a ZIP that does not mark its names as UTF-8 has them read as code page 437
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", f"{folder.parent}/{name}").lower()
