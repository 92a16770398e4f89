"""Small pieces of state, each under a typed key: `tx.get_meta(meta.LAST_SLEEP)`. They are stored as JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Key(Generic[T]):
    name: str
    default: T  # shared, so never changed in place
    load: Callable[[Any], T] = lambda stored: stored


class HostActivity(NamedTuple):
    last_fired: datetime
    events: int
    tokens: int  # injected


@dataclass(frozen=True)
class StepFailure:
    step: str
    error: str  # a sentence that says what to do, and holds none of the user's text
    sleeps: int = 1  # how many running


@dataclass(frozen=True)
class GitCursor:
    since: datetime
    tips: list[str]  # the commits up to which history has been read


class CatchUpCursor(NamedTuple):
    """How far earlier transcripts have been gone through. Files and items are named by digests."""

    positions: dict[str, int]  # the byte up to which each file is done with
    shown: list[str]  # the items of all pages but the last
    last_page: list[str]
    call: str  # that asked for the last page


class SharingConditions(NamedTuple):
    """When these change, every memory is judged again."""

    circles: list[str]
    has_model: bool
    is_alone: bool = False


class Standing(NamedTuple):
    """The fields of a memory that a person's decision can change."""

    state: str
    retired: str | None  # in ISO 8601
    superseded_by: str | None
    folded: bool
    consent: str | None
    waits: bool  # for review


class Undoable(NamedTuple):
    """How things stood before a decision. It holds ids and fixed words, never a user's text."""

    before: dict[str, Standing]  # by memory
    after: dict[str, str]  # a digest of each, which tells whether it has changed again
    conflicts: list[int]  # that were open
    shared: list[list[str]]  # the lesson id and the circle of each copy that stood


class ProviderFailure(NamedTuple):
    settings: list[str]  # it counts only while they stay the same
    reason: str
    at: float


def _activity(stored: dict[str, list[Any]]) -> dict[str, HostActivity]:
    return {host: HostActivity(datetime.fromisoformat(last), *counts) for host, (last, *counts) in stored.items()}


def _undoables(stored: dict[str, list[Any]]) -> dict[str, Undoable]:
    return {
        name: Undoable({id: Standing(*fields) for id, fields in before.items()}, *rest)
        for name, (before, *rest) in stored.items()
    }


def _cursor(stored: dict[str, Any]) -> GitCursor:
    return GitCursor(datetime.fromisoformat(stored["since"]), stored["tips"])


RECENT_CALLS = Key[dict[str, Any]]("recent_calls", {})  # the result of each, by its id
LAST_RETRIEVAL = Key[list[str]]("last_retrieval", [])
ERRORS_MET = Key[dict[str, str]]("errors_met", {})  # a signature, and the first session that met it, both as digests
TOLD_KEYWORD_ONLY = Key("told_keyword_only", False)
HOOK_ACTIVITY = Key[dict[str, HostActivity]]("hook_activity", {}, _activity)
PENDING_NOTICES = Key[list[str]]("untold_rules", [])  # the ids of saved rules that the user has not been told of
UNCONFIRMED_RULES = Key[list[str]]("unconfirmed_rules", [])  # captured by 0.1.0, and to be listed once
SCHEDULED_PROMPTS = Key[list[str]]("scheduled_prompts", [])  # digests of the prompts that a model wrote for later
OVERRIDES = Key[dict[str, list[str]]]("overrides", {})  # by lesson: keys of the sessions running that overrode it
UNDOABLE = Key[dict[str, Undoable]]("undoable", {}, _undoables)  # the latest decisions, by what each was about
SLEEP_DUE = Key[datetime | None]("sleep_due", None, datetime.fromisoformat)
LAST_SLEEP = Key[datetime | None]("last_sleep", None, datetime.fromisoformat)
SLEEP_FAILURES = Key[list[StepFailure]]("sleep_failures", [], lambda stored: [StepFailure(**row) for row in stored])
DECAY_AT_LAST_SLEEP = Key("decay", "")
GIT_CURSOR = Key[GitCursor | None]("git_cursor", None, _cursor)
CATCH_UP_CURSOR = Key("catch_up_cursor", CatchUpCursor({}, [], [], ""), CatchUpCursor._make)
TRANSCRIPT_GLOBS = Key[list[str]]("transcript_globs", [])
NOTES_FOLDER = Key("notes_folder", "")  # Claude Code's own
NOTES_IMPORTED = Key("notes_imported", "")  # a digest of that folder's listing
LESSON_FOLDERS = Key[list[str]]("lesson_folders", [])  # made by `repo init`, and perhaps not yet known to git
APPROVED_LESSONS = Key[list[str]]("approved_lessons", [])  # the keys of risky files that a person has let through
FORGOTTEN_FILES = Key[dict[str, int]]("forgotten_files", {})  # by lesson key: when, in the file system's nanoseconds
LOST_LESSONS = Key[list[str]]("lost_lessons", [])  # ids, for a notice that their file went before it was committed
CITED_THROUGH = Key("cited_through", 0)  # a doc
ASKED_ABOUT = Key[list[str]]("asked_about", [])  # digests of the stale lessons that an agent was asked to settle
EXTRACTED_THROUGH = Key("extracted_through", 0)  # a doc
SHARING_CONDITIONS = Key[SharingConditions | None](
    "sharing_circumstances", None, lambda stored: SharingConditions(*stored)
)
ARRIVALS_SEEN = Key("arrivals_seen", 0)  # a doc of the global store
# By workspace and user, then by channel: the newest message of the last whole pull.
SLACK_CURSORS = Key[dict[str, dict[str, str]]]("slack_cursors", {})


def provider_failure(job: str) -> Key[ProviderFailure | None]:
    return Key(f"{job}_failure", None, ProviderFailure._make)


def imported_setting(name: str) -> Key[bool]:
    return Key(f"hippo-memory setting {name}", False)


def as_json(value: object) -> Any:
    """A value as plain lists and dictionaries, with times as text."""

    def plain(part: Any) -> object:
        return part.isoformat() if isinstance(part, datetime) else asdict(part)

    return json.loads(json.dumps(value, default=plain))
