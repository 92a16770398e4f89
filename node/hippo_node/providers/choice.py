"""Which optional models are on, which text they may see, and how one that fails rests for a while."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from typing import Literal

from hippo_engine.local.settings import LOOPBACK_URL, Settings
from hippo_engine.secrets import redact
from hippo_node.caller import Caller
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_node.store.where import Condition
from hippo_proto.errors import HippoError, UnavailableError

Job = Literal["llm", "embedding", "reranker"]

MAX_CHARACTERS = 2000  # of one text; even at four tokens each, within the 8,192 that embedding APIs take
_VENDORS = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
}

REST_SECONDS = 300


class ServiceError(UnavailableError):
    """A model's failure, in our own words alone, since a server's may quote a memory or a key."""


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


def chosen(store: Store, job: Job) -> Choice | None:
    """The model that does this job for a project, unless none is named or nothing may be sent to it."""
    choice = named(store.settings, job)
    return choice if choice and not obstacle(store, choice) else None


def sendable(store: Store, choice: Choice) -> Condition:
    """The memories that a model may see."""
    return (
        where.NOTHING
        if obstacle(store, choice)
        else where.PUBLIC & where.LASTING & where.belongs_in(store.project.name)
    )


def outgoing(text: str, limit: int = MAX_CHARACTERS) -> str:
    """A text as it is sent: redacted afresh, and cut only then, or the cut could hide a secret."""
    return redact(text).text[:limit]


@contextmanager
def attempt(store: Store, caller: Caller, choice: Choice) -> Iterator[None]:
    """Use a model. If it fails, note that and skip the rest of the block. Not for use inside a transaction."""
    try:
        yield
    except ServiceError as error:
        _tell(caller, choice, str(error))
        _record(store, caller, choice, meta.ProviderFailure(list(astuple(choice)), str(error), caller.now.timestamp()))
    else:
        if last_failure(store, caller, choice):
            _record(store, caller, choice, None)


def resting(store: Store, caller: Caller, choice: Choice) -> bool:
    """Whether it failed so lately that nobody should be kept waiting for it again."""
    failure = last_failure(store, caller, choice)
    if not failure or not 0 <= caller.now.timestamp() - failure.at < REST_SECONDS:
        return False
    _tell(caller, choice, failure.reason)
    return True


def last_failure(store: Store, caller: Caller, choice: Choice) -> meta.ProviderFailure | None:
    """Return a provider's last failure, unless it has worked or its settings have changed since."""
    with store.read(caller.now) as tx:
        failure = tx.get_meta(meta.provider_failure(choice.job))
    return failure if failure and tuple(failure.settings) == astuple(choice) else None


def _tell(caller: Caller, choice: Choice, why: str) -> None:
    caller.notice(f"Went on without the {choice.job} service, {choice}. {why}")


def _record(store: Store, caller: Caller, choice: Choice, failure: meta.ProviderFailure | None) -> None:
    with suppress(HippoError), store.write(caller.now) as tx:  # a sandbox may forbid all writing
        tx.set_meta(meta.provider_failure(choice.job), failure)
