"""ChatGPT and Claude.ai exports: what the assistant had saved, and what the user said that lasts.

Neither vendor publishes a schema, so any key may be missing or of another type.
"""

import re
from collections.abc import Iterator
from typing import Any

from hippo_node.importers.batch import Fail, Item, Keep, Skip
from hippo_node.importers.documents import read_pasted
from hippo_node.importers.files import File
from hippo_node.importers.forgotten import Forgotten
from hippo_node.importers.json_stream import Object, as_list, as_object, as_text, as_time, elements
from hippo_node.importers.source import Source
from hippo_node.learning.prompts.notes import lasting_facts
from hippo_node.learning.prompts.outline import items_of
from hippo_node.model import PROGRAM

_CLAUDES_NOTES = {"conversations_memory", "project_memories", "memory_files", "prompt_template"}
CLAUDE_KEYS = {"chat_messages", *_CLAUDES_NOTES}
CHATGPT_KEYS = {"mapping"}
_EXPORT_FILE = re.compile(r"(conversations|memories|projects)(-\d+| ?\(\d+\))?\.json")
_VENDORS_WORDS = re.compile(
    r"(?m)^(?:Follow the instructions below naturally|All the following instructions should guide)[^!.\n]*+[!.]?"
)
_SAVED = ("saved-memory",)


def is_export_file(file: File) -> bool:
    in_folder = file.suffix == ".json" and file.path.parent.name.lower() in ("memories", "projects")
    return in_folder or bool(_EXPORT_FILE.fullmatch(file.name))


def loose_files(source: Source) -> list[File]:
    """The files of a folder that may each hold one conversation, as a browser's exporter saves them."""
    return [file for file in source.files if file.suffix == ".json" and not file.name.startswith(".")]


def read_chatgpt(source: Source) -> Iterator[Item]:
    return _Export(source, "chatgpt").items()


def read_claude(source: Source) -> Iterator[Item]:
    return _Export(source, "claude").items()


class _Export:
    def __init__(self, source: Source, origin: str) -> None:
        self._source = source
        self._origin = origin
        self._seen: set[int] = set()  # ChatGPT repeats what it has saved in every conversation
        self._forgotten = Forgotten(source)
        self._conversations = 0
        self._turns = 0

    def items(self) -> Iterator[Item]:
        named = [file for file in self._source.files if self._source.single or is_export_file(file)]
        files = named or loose_files(self._source)
        self._source.total = sum(file.size for file in files)
        for file in files:
            for where, element in elements(file, self._source):
                if named or isinstance(element, Fail) or as_object(element).keys() & (CHATGPT_KEYS | CLAUDE_KEYS):
                    yield from self._element(element, where)
                else:
                    yield Skip("JSON that is no conversation")
        if self._conversations and not self._turns:
            self._source.caller.notice("No conversation has a turn of yours. The export's format may have changed.")

    def _element(self, element: object, where: str) -> Iterator[Item]:
        record = as_object(element)
        if isinstance(element, Fail):
            yield element
        elif record.get("is_do_not_remember"):
            yield Skip("conversations marked not to be remembered")
        elif isinstance(record.get("mapping"), dict):
            yield from self._conversation(self._chatgpt(record, where))
        elif isinstance(record.get("chat_messages"), list):
            yield from self._conversation(self._claude(record, where))
        elif record.keys() & {*_CLAUDES_NOTES, "docs", "account_uuid"}:
            yield from self._claudes_notes(record)
        elif isinstance(record.get("memories"), list):
            for entry in record["memories"]:
                yield from self._listed(entry, where)
        else:
            yield from self._listed(element, where)

    def _conversation(self, found: Iterator[Item]) -> Iterator[Item]:
        self._conversations += 1
        yield next(found, Skip("conversations with nothing lasting"))
        yield from found

    def _listed(self, entry: object, where: str) -> Iterator[Item]:
        record = as_object(entry)
        if text := as_text(entry) or as_text(record.get("content")) or as_text(record.get("text")):
            created = as_time(record.get("created_at"))
            yield Keep(where, self._source.memory(text, self._origin, tags=_SAVED, created=created))
        else:
            yield Fail(where, "It is neither a conversation nor a saved memory.")

    def _chatgpt(self, conversation: Object, where: str) -> Iterator[Item]:
        reference = f"chatgpt://{as_text(conversation.get('conversation_id') or conversation.get('id'))}"
        for message in _chatgpt_branch(conversation):
            content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
            role, recipient = _role(as_object(message.get("author")).get("role")), message.get("recipient") or "all"
            when = as_time(message.get("create_time") or conversation.get("create_time"))
            given = {"artifact_ref": reference, "created": when}
            parts = (as_text(part) or as_text(as_object(part).get("text")) for part in as_list(content.get("parts")))
            text = "\n".join(filter(None, parts))
            yield from self._saved(content.get("model_set_context"), **given)
            for instructions in _custom_instructions(content, metadata):
                yield from self._saved(instructions, **given)
            if role == "assistant" and recipient == "bio" and not text.lower().startswith("forget"):
                yield from self._saved(text, **given)
            elif role == "user" and recipient == "all" and not metadata.get("is_visually_hidden_from_conversation"):
                yield from self._said(text, where, **given)

    def _claude(self, conversation: Object, where: str) -> Iterator[Item]:
        reference = f"claude://{as_text(conversation.get('uuid'))}"
        for message in _claude_branch(conversation):
            if _role(message.get("sender")) == "human":
                blocks = (as_object(block) for block in as_list(message.get("content")))
                text = "\n".join(as_text(block.get("text")) for block in blocks if block.get("type") == "text")
                when = as_time(message.get("created_at") or conversation.get("created_at"))
                text = text.strip() or as_text(message.get("text"))
                yield from self._said(text, where, artifact_ref=reference, created=when)

    def _claudes_notes(self, record: Object) -> Iterator[Item]:
        yield from self._saved(record.get("conversations_memory"))
        for project, text in as_object(record.get("project_memories")).items():
            yield from self._saved(text, artifact_ref=f"claude://project/{project}")
        for file in map(as_object, as_list(record.get("memory_files"))):
            given = {"artifact_ref": as_text(file.get("path")), "created": as_time(file.get("updated_at"))}
            yield from self._saved(file.get("content"), **given)
        if (instructions := as_text(record.get("prompt_template"))) and not record.get("is_starter_project"):
            title = " ".join(as_text(record.get("name")).split())
            reference = f"claude://project/{as_text(record.get('uuid'))}"
            yield from self._saved(f"# {title}\n\n{instructions}", artifact_ref=reference)
        yield Skip("documents uploaded to projects", len(as_list(record.get("docs"))))

    def _said(self, text: str, where: str, **given: Any) -> Iterator[Item]:
        self._turns += bool(text)
        for fact in lasting_facts(text):
            if any(map(self._forgotten.holds, items_of(fact))):
                yield Skip("forgotten before")
            else:
                yield Keep(where, self._source.memory(fact, self._origin, written_by=PROGRAM, **given))

    def _saved(self, text: object, **given: Any) -> Iterator[Item]:
        if isinstance(text, str) and text and hash(text) not in self._seen:
            self._seen.add(hash(text))
            yield from read_pasted(text, self._source, self._origin, self._forgotten, tags=_SAVED, **given)


def _role(value: object) -> str:
    return as_text(value).strip().lower()


def _custom_instructions(content: Object, metadata: Object) -> list[str]:
    """The user's own words. The metadata has them bare, and the content among ChatGPT's words to its model."""
    own = as_object(metadata.get("user_context_message_data"))
    fields = {"about_user_message": "user_profile", "about_model_message": "user_instructions"}
    return [as_text(own.get(bare)) or _unwrapped(as_text(content.get(wrapped))) for bare, wrapped in fields.items()]


def _unwrapped(instructions: str) -> str:
    preamble, fence, rest = instructions.partition("```")
    inside = rest.rpartition("```")[0] if fence and preamble.startswith("The user provided") else instructions
    return _VENDORS_WORDS.sub("", inside)


def _chatgpt_branch(conversation: Object) -> list[Object]:
    nodes = {id: as_object(node) for id, node in conversation["mapping"].items()}
    parents = {id: as_text(node.get("parent")) for id, node in nodes.items()}

    def age(id: str) -> float:
        written = as_time(as_object(nodes[id].get("message")).get("create_time"))
        return written.timestamp() if written else 0

    if (last := as_text(conversation.get("current_node"))) not in nodes:
        inner = set(parents.values())
        last = max((id for id in reversed(nodes) if id not in inner), key=age, default="")
    return [as_object(nodes[id].get("message")) for id in _path_to(last, parents)]


def _claude_branch(conversation: Object) -> list[Object]:
    messages = [as_object(message) for message in conversation["chat_messages"]]
    by_id = {as_text(message.get("uuid")): message for message in messages}
    parents = {id: as_text(message.get("parent_message_uuid")) for id, message in by_id.items()}
    if len(by_id) < len(messages) or not any(parent in by_id for parent in parents.values() if parent):
        return messages
    if (last := as_text(conversation.get("current_leaf_message_uuid"))) not in by_id:
        last = max(reversed(by_id), key=lambda id: as_text(by_id[id].get("created_at")))
    return [by_id[id] for id in _path_to(last, parents)]


def _path_to(last: str, parents: dict[str, str]) -> list[str]:
    """The branch that the user ended on, from its root. Edits and regenerations left the others behind."""
    path: dict[str, None] = {}
    while last in parents and last not in path:
        path[last] = None
        last = parents[last]
    return list(reversed(path))
