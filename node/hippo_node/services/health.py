"""A service that fails gives one notice, rests for a while, and shows in `status`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple

from hippo_node.services.choice import Choice, ServiceError
from hippo_node.workspace import Call
from hippo_proto.errors import HippoError

REST_SECONDS = 300


@contextmanager
def attempt(call: Call, choice: Choice) -> Iterator[None]:
    """If the service fails, the rest of the block is skipped. Not for use inside a transaction."""
    try:
        yield
    except ServiceError as error:
        _tell(call, choice, str(error))
        _record(call, choice, [astuple(choice), str(error), call.now.timestamp()])
    else:
        if last_failure(call, choice):
            _record(call, choice, None)


def resting(call: Call, choice: Choice) -> bool:
    """Whether it failed so lately that nobody should be kept waiting for it again."""
    failure = last_failure(call, choice)
    if not failure or not 0 <= call.now.timestamp() - failure[1] < REST_SECONDS:
        return False
    _tell(call, choice, failure[0])
    return True


def last_failure(call: Call, choice: Choice) -> tuple[str, float] | None:
    """Why and when, unless it has worked or its settings have changed since."""
    with call.store.read(call.now) as tx:
        noted = tx.noted(f"{choice.job}_failure")
    return (noted[1], noted[2]) if noted and tuple(noted[0]) == astuple(choice) else None


def _tell(call: Call, choice: Choice, why: str) -> None:
    call.notice(f"Went on without the {choice.job} service, {choice}. {why}")


def _record(call: Call, choice: Choice, failure: object) -> None:
    with suppress(HippoError), call.store.write(call.now) as tx:  # a sandbox may forbid all writing
        tx.note(f"{choice.job}_failure", failure)
