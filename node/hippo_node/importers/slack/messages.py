"""One Slack message as one memory, known by its channel and timestamp, so that edits and deletions find it."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hippo_node.importers.batch import Batch
from hippo_node.importers.items import Fail, Item, Skip, Write
from hippo_node.importers.loose import Object, as_object, as_text, as_time
from hippo_node.importers.slack.markup import plain_text
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner, id_tombstone
from hippo_node.memory.model import PROGRAM, Memory
from hippo_node.store.schema import memories, tombstones
from hippo_node.store.transaction import Transaction
from hippo_proto.text import excerpt

_TIMESTAMP = re.compile(r"\d{1,11}(\.\d{1,9})?", re.ASCII)
_REFERENCE = re.compile(r"slack://[^/]+/(?P<ts>[\d.]+)\?thread=(?P<thread>[\d.]+)&edited=(?P<edited>[\d.]+)")
_BY_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_EMOJI_OR_MENTION = re.compile(r":[\w+-]+:|<[@!][^<>]*>|\+1\b")
_SMALL_TALK = re.compile(
    "ok|okay|k|thanks?|you|thx|ty|lol|haha|nice|cool|great|awesome|hi|hey|hello|all|everyone|good|morning|night|bye"
    "|sure|np|welcome|so|much|a|lot"
)


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    private: bool
    direct: bool = False

    @property
    def place(self) -> str:
        return "a direct message" if self.direct else f"#{self.name}"

    @property
    def scope(self) -> str | None:
        return f"slack:private:{self.name}" if self.private else None


@dataclass(frozen=True)
class Stored:
    """A memory with the timestamps of its message, of that one's thread and of its last edit."""

    memory: Memory
    ts: str
    thread: str
    edited: str


class Directory:
    """The workspace's people and channels."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.bots: set[str] = set()

    def add_user(self, user: Object) -> None:
        id = as_text(user.get("id"))
        self.names[id] = _name_in(as_object(user.get("profile"))) or _name_in(user)
        if user.get("is_bot") or id == "USLACKBOT":
            self.bots.add(id)

    def add_channel(self, channel: Channel) -> None:
        if not channel.private:  # a public message must not give a private channel's name away
            self.names[channel.id] = channel.name


def items_of(record: object, channel: Channel, directory: Directory, source: Source) -> Iterator[Item]:
    message = as_object(record)
    if message.get("subtype") == "message_changed":
        message = _edited(message)
    subtype = message.get("subtype")
    ts = timestamp(message.get("deleted_ts") or as_object(message.get("original")).get("ts") or message.get("ts"))
    where = f"{channel.place}, message {ts}".rstrip()
    if not ts:
        yield Fail(where, "It has no timestamp.")
    elif subtype in ("message_deleted", "tombstone"):
        yield Write(where, partial(delete, channel.id, [ts]))
    elif subtype == "bot_message" or as_text(message.get("user")) in directory.bots or _is_an_apps(message):
        yield Skip("messages from bots")
    elif subtype not in _BY_PEOPLE:
        yield Skip("joins and other notices")
    elif _says_nothing(as_text(message.get("text"))):
        if message.get("edited"):
            yield Write(where, partial(_withdraw, channel.id, ts))
        yield Skip("greetings, thanks and empty messages")
    else:
        yield Write(where, partial(_store, message, ts, channel, directory.names, source))


def timestamp(value: object) -> str:
    return str(value) if _TIMESTAMP.fullmatch(str(value)) else ""


def stored_in(tx: Transaction, channel_id: str) -> list[Stored]:
    found = tx.find(memories.c.artifact_ref.startswith(f"slack://{channel_id}/", autoescape=True))
    return [stored for stored in map(_stored, found) if stored and stored.memory.id == _id(channel_id, stored.ts)]


def delete(channel_id: str, stamps: Sequence[str], batch: Batch) -> None:
    """The ids get tombstones, so that an older export cannot bring the messages back. Their words get none."""
    ids = [_id(channel_id, ts) for ts in stamps]
    batch.tx.add_missing(tombstones, [{"key": id_tombstone(id)} for id in ids])
    doomed = batch.tx.by_id(ids)
    batch.erase(doomed)
    for root in filter(None, map(_stored, doomed)):
        if root.ts == root.thread:
            _unquote(root, channel_id, batch)


def _unquote(root: Stored, channel_id: str, batch: Batch) -> None:
    thread = memories.c.artifact_ref.like(f"slack://{channel_id}/%?thread={root.ts}&%")
    for reply in batch.tx.find(thread):
        if (quote := _quote(root.memory)) in reply.content:
            batch.rewrite(reply, replace(reply, content=reply.content.replace(quote, "", 1)))


def _withdraw(channel_id: str, ts: str, batch: Batch) -> None:
    batch.erase(batch.tx.by_id([_id(channel_id, ts)]))


def _store(message: Object, ts: str, channel: Channel, names: Mapping[str, str], source: Source, batch: Batch) -> None:
    thread = timestamp(message.get("thread_ts")) or ts
    edited = timestamp(as_object(message.get("edited")).get("ts")) or ts
    id, root_id, user = _id(channel.id, ts), _id(channel.id, thread), as_text(message.get("user"))
    known = {memory.id: memory for memory in batch.tx.by_id({id, root_id})}
    author = names.get(user) or _name_in(as_object(message.get("user_profile"))) or user or "Someone"
    # Alone, "Yes, roll it back" says nothing.
    quote = _quote(known[root_id]) if thread != ts and root_id in known else ""
    memory = source.memory(
        f"{author} in {channel.place}{quote}: {plain_text(as_text(message.get('text')), names)}",
        "slack",
        id=id,
        written_by=PROGRAM,
        tags=(f"channel:{channel.name}",),
        scope=channel.scope,
        owner=author,
        created=as_time(ts),
        artifact_ref=f"slack://{channel.id}/{ts}?thread={thread}&edited={edited}",
    )
    old = _stored(known[id]) if id in known else None
    if old and float(edited) >= float(old.edited) and _differs(old.memory, memory):
        batch.rewrite(old.memory, replace(memory.absorbing(old.memory), scope=memory.scope or old.memory.scope))
    else:
        batch.keep(memory, own_id=True)


def _differs(old: Memory, new: Memory) -> bool:
    went_private = new.scope is not None and old.scope is None
    return went_private or (old.content != new.content and old.content != Cleaner().text("message", new.content))


def _quote(root: Memory) -> str:
    return f", replying to “{excerpt(root.content.partition(': ')[2])}”"


def _stored(memory: Memory) -> Stored | None:
    found = _REFERENCE.fullmatch(memory.artifact_ref or "")
    return Stored(memory, found["ts"], found["thread"], found["edited"]) if found else None


def _id(channel_id: str, ts: str) -> str:
    return "mem_" + hashlib.sha256(f"slack {channel_id} {ts}".encode(errors="replace")).hexdigest()[:16]


def _edited(change: Object) -> Object:
    """An event nests the new message. An export's record is the new message, and nests the original."""
    original = as_object(change.get("original"))
    message = as_object(change.get("message")) or original | {"text": change.get("text")}
    return {"edited": {"ts": change.get("ts")}} | message


def _is_an_apps(message: Object) -> bool:
    return bool(message.get("bot_id")) and not message.get("user")


def _says_nothing(text: str) -> bool:
    return all(map(_SMALL_TALK.fullmatch, re.findall(r"\w+", _EMOJI_OR_MENTION.sub(" ", text).lower())))


def _name_in(record: Object) -> str:
    return next(filter(None, (as_text(record.get(key)).strip() for key in ("display_name", "real_name", "name"))), "")
