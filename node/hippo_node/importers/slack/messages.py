"""One Slack message as one memory, known by its channel and timestamp, so that edits and deletions find it."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hippo_engine.local.text import excerpt
from hippo_node.importers.batch import Batch, Fail, Item, Skip, Write
from hippo_node.importers.json_stream import Object, as_object, as_text, as_time
from hippo_node.importers.source import Source
from hippo_node.memory.admission import Cleaner
from hippo_node.model import PROGRAM, Memory
from hippo_node.store import where
from hippo_node.store.history import id_tombstone
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition
from hippo_node.text_files import tidied

_TIMESTAMP = re.compile(r"\d{1,11}(\.\d{1,9})?", re.ASCII)
_REFERENCE = re.compile(r"slack://[^/]+/(?P<ts>[\d.]+)\?thread=(?P<thread>[\d.]+)&edited=(?P<edited>[\d.]+)")
_BY_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_EMOJI_OR_MENTION = re.compile(r":[\w+-]+:|<[@!][^<>]*>|\+1\b")
_SMALL_TALK = re.compile(
    "ok|okay|k|thanks?|you|thx|ty|lol|haha|nice|cool|great|awesome|hi|hey|hello|all|everyone|good|morning|night|bye"
    "|sure|np|welcome|so|much|a|lot"
)

_FORM = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE_OR_STYLE = re.compile(
    r"(```.*?```|`[^`\n]+`)|(?<![^\s(\"'])([*_~])([^\s*_~](?:[^\n*_~]{0,500}[^\s*_~])?)\2(?![^\s)\"'.,:;!?])", re.DOTALL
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
    found = tx.memories.find(_in_channel(channel_id))
    return [stored for stored in map(_stored, found) if stored and stored.memory.id == _id(channel_id, stored.ts)]


def delete(channel_id: str, stamps: Sequence[str], batch: Batch) -> None:
    """Erase messages.

    Their ids get tombstones, so that an older export cannot bring the messages back. Their words get none.
    """
    ids = [_id(channel_id, ts) for ts in stamps]
    batch.tx.tombstones.add(map(id_tombstone, ids))
    doomed = batch.tx.memories.by_id(ids)
    batch.erase(doomed)
    for root in filter(None, map(_stored, doomed)):
        if root.ts == root.thread:
            _unquote(root, channel_id, batch)


def _in_channel(channel_id: str) -> Condition:
    return where.starts_with("artifact_ref", f"slack://{channel_id}/")


def _unquote(root: Stored, channel_id: str, batch: Batch) -> None:
    thread = _in_channel(channel_id) & where.contains("artifact_ref", f"?thread={root.ts}&")
    for reply in batch.tx.memories.find(thread):
        if (quote := _quote(root.memory)) in reply.content:
            batch.rewrite(reply, replace(reply, content=reply.content.replace(quote, "", 1)))


def _withdraw(channel_id: str, ts: str, batch: Batch) -> None:
    batch.erase(batch.tx.memories.by_id([_id(channel_id, ts)]))


def _store(message: Object, ts: str, channel: Channel, names: Mapping[str, str], source: Source, batch: Batch) -> None:
    thread = timestamp(message.get("thread_ts")) or ts
    edited = timestamp(as_object(message.get("edited")).get("ts")) or ts
    id, root_id, user = _id(channel.id, ts), _id(channel.id, thread), as_text(message.get("user"))
    known = {memory.id: memory for memory in batch.tx.memories.by_id({id, root_id})}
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


def plain_text(text: str, names: Mapping[str, str]) -> str:
    """Turn Slack's markup into plain text. `names` has those of users and channels, by id."""
    resolved = _FORM.sub(lambda form: _resolved(form[1], form[2], names), _CODE_OR_STYLE.sub(_unstyled, tidied(text)))
    return resolved.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _unstyled(found: re.Match[str]) -> str:
    # Struck text was taken back, and must not read as if it stood.
    return found[1] or (f"~~{found[3]}~~" if found[2] == "~" else found[3])


def _resolved(target: str, label: str | None, names: Mapping[str, str]) -> str:
    sigil, id = target[0], target[1:]
    if sigil in "@#":
        return sigil + (names.get(id) or label or id)
    if sigil == "!":
        kind, _, rest = id.partition("^")
        if kind == "date":
            moment = as_time(rest.partition("^")[0])
            return label or (f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "")
        return "@" + (label or rest or kind).lstrip("@")
    if label is None and ":" not in target:  # no link, so it stays, as `<private>` must
        return f"<{target}>"
    address = target.removeprefix("mailto:").removeprefix("tel:")
    if label and address.partition("//")[2].rstrip("/") != label.rstrip("/") and label != address:
        return f"{label} ({address})"
    return label or address
