"""What a record says. Each body mirrors its message in records.proto, and refuses values that are out of bounds."""

import re
from dataclasses import dataclass
from enum import IntEnum

from hippo_proto.limits import MAX_LESSON_BYTES

KEY_BYTES = 32
ID_BYTES = 16
MAX_NAME_CHARACTERS = 64
MAX_ADDRESSES = 4
MAX_VOUCHED_IDS = 400
MAX_REVISION = 2**62
LAST_MILLISECOND = 253_402_300_799_000  # of the year 9999

# A host name or IP address, and a port. Nothing else may reach gRPC, which would also dial `unix:` paths.
_ADDRESS = re.compile(r"([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\]):(?P<port>[0-9]{1,5})")


class Role(IntEnum):
    """Each role includes those below it."""

    NONE = 0
    READER = 1
    MEMBER = 2
    INVITER = 3
    ADMIN = 4
    OWNER = 5

    @property
    def label(self) -> str:
        return self.name.lower() if self else ""


def is_address(text: str) -> bool:
    match = _ADDRESS.fullmatch(text)
    return match is not None and 0 < int(match["port"]) < 2**16


def _require(*conditions: bool) -> None:
    if not all(conditions):
        raise ValueError("a field is out of bounds")


@dataclass(frozen=True, slots=True)
class Lesson:
    lesson_id: bytes
    salt: bytes
    text: str
    tags: tuple[str, ...]
    stack: tuple[str, ...]
    kind: str
    error_signature: str
    project_id: bytes
    project_name: str
    created_ms: int

    def __post_init__(self) -> None:
        _require(
            len(self.lesson_id) == len(self.salt) == len(self.project_id) == ID_BYTES,
            0 < len(self.text.encode()) <= MAX_LESSON_BYTES,
            0 <= self.created_ms <= LAST_MILLISECOND,
        )


@dataclass(frozen=True, slots=True)
class Feedback:
    author: bytes
    lesson_id: bytes
    project_id: bytes
    helped: bool
    revision: int

    def __post_init__(self) -> None:
        _require(len(self.author) == KEY_BYTES, len(self.lesson_id) == len(self.project_id) == ID_BYTES)


@dataclass(frozen=True, slots=True)
class Retract:
    author: bytes
    lesson_id: bytes  # empty for the author's Profile

    def __post_init__(self) -> None:
        _require(len(self.author) == KEY_BYTES, len(self.lesson_id) in (0, ID_BYTES))


@dataclass(frozen=True, slots=True)
class Profile:
    person: str
    machine: str
    addresses: tuple[str, ...]
    certificate: bytes
    revision: int
    salt: bytes

    def __post_init__(self) -> None:
        _require(
            max(len(self.person), len(self.machine)) <= MAX_NAME_CHARACTERS,
            len(self.addresses) <= MAX_ADDRESSES,
            all(map(is_address, self.addresses)),
            self.revision <= MAX_REVISION,
        )

    @property
    def name(self) -> str:
        """The name, on one line and free of control characters, since it ends up in terminals and prompts."""
        name = f"{self.person} ({self.machine})" if self.person else self.machine
        return "".join(filter(str.isprintable, name))


@dataclass(frozen=True, slots=True)
class Grant:
    key: bytes
    role: int
    replaces: bytes = b""

    def __post_init__(self) -> None:
        _require(len(self.key) == KEY_BYTES, Role.NONE < self.role < Role.OWNER, len(self.replaces) in (0, KEY_BYTES))


@dataclass(frozen=True, slots=True)
class Revoke:
    key: bytes

    def __post_init__(self) -> None:
        _require(len(self.key) == KEY_BYTES)


@dataclass(frozen=True, slots=True)
class Vouch:
    record_ids: tuple[bytes, ...]

    def __post_init__(self) -> None:
        _require(len(self.record_ids) <= MAX_VOUCHED_IDS)


@dataclass(frozen=True, slots=True)
class Unknown:
    """A type from a later version: stored and relayed, and otherwise ignored."""


@dataclass(frozen=True, slots=True)
class Malformed:
    """A record that is validly signed, but not what its type requires: kept aside, and never relayed."""


Known = Lesson | Feedback | Retract | Profile | Grant | Revoke | Vouch
Body = Known | Unknown | Malformed
