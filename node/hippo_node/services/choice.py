"""Which services are on, and which text they may see. Every other module here asks this one."""

import re
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, false

from hippo_engine.secrets import redact
from hippo_node.store.schema import belongs_in, is_lasting, is_public
from hippo_node.store.store import Store
from hippo_node.workspace import Call
from hippo_proto.errors import UnavailableError
from hippo_proto.settings import LOOPBACK_URL, Settings

Job = Literal["llm", "embedding", "reranker"]

MAX_CHARACTERS = 2000  # of one text; even at four tokens each, within the 8,192 that embedding APIs take
_VENDORS = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
}


class ServiceError(UnavailableError):
    """In our own words alone, since a server's may quote a memory or a key."""


@dataclass(frozen=True)
class Choice:
    job: Job
    provider: str
    model: str
    url: str
    key_variable: str

    @property
    def on_disk(self) -> bool:
        return self.provider in ("hub", "folder")

    @property
    def local(self) -> bool:
        return self.on_disk or bool(re.fullmatch(LOOPBACK_URL, self.url))

    def __str__(self) -> str:
        return f"{self.model} in this process" if self.on_disk else f"{self.model} at {self.url or 'no address'}"


def named(settings: Settings, job: Job) -> Choice | None:
    provider, _, model = getattr(settings, job).partition(":")
    if not provider:
        return None
    url, variable = getattr(settings, f"{job}_url"), getattr(settings, f"{job}_key_env")
    if not url and provider in _VENDORS:  # a vendor's key goes to no other server, unless the user names it
        url, usual_variable = _VENDORS[provider]
        variable = variable or usual_variable
    return Choice(job, provider, model, url, variable)


def obstacle(store: Store, choice: Choice) -> str | None:
    """Why nothing of a store may go to a service."""
    if not store.adopted:
        return "this store came from elsewhere"
    return None if choice.local or store.settings.share else "sharing is off, so nothing leaves this machine"


def chosen(call: Call, job: Job) -> Choice | None:
    choice = named(call.store.settings, job)
    return choice if choice and not obstacle(call.store, choice) else None


def sendable(store: Store, choice: Choice) -> ColumnElement[bool]:
    return false() if obstacle(store, choice) else is_public & is_lasting & belongs_in(store.project.name)


def outgoing(text: str, limit: int = MAX_CHARACTERS) -> str:
    """A query was never redacted, and a newer scanner knows more. The cut comes last, or it could hide a secret."""
    return redact(text).text[:limit]
