"""Settings: the home's `config.toml`, overridden by the project's. An unknown key or a bad value is an error."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.text import decode
from hippo_proto.errors import InvalidInputError

FILE_NAME = "config.toml"
_SWITCHES = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


@dataclass(frozen=True)
class _Rule:
    about: str
    expected: str = "true or false"
    allows: Callable[[object], bool] = lambda value: isinstance(value, bool)
    home_only: bool = False


def _setting(default: Any, *rule: Any, home_only: bool = False) -> Any:
    """Declare a setting.

    `rule` is what it is about, then unless it is a switch, what is expected and the test for that.
    """
    return field(default=default, metadata={"rule": replace(_Rule(*rule), home_only=home_only)})


def _service(about: str, expected: str = "text", form: str = ".*") -> Any:
    """Declare a setting of text that is empty until the user sets it."""

    def allows(value: object) -> bool:
        return isinstance(value, str) and bool(not value or re.fullmatch(form, value))

    return _setting("", about, expected, allows, home_only=True)


# Plain HTTP would show memories and keys to the network, so it is for this machine alone.
LOOPBACK_URL = r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/[\w./~-]*)?"
_URL = "an https:// URL with no password or query, or http:// on localhost", rf"{LOOPBACK_URL}|https://[\w.:/~-]+"
_VARIABLE = "the name of an environment variable, in capitals", r"[A-Z_][A-Z0-9_]*"
_ON_DISK = r"hub:[\w.-]+/[\w.-]+|folder:(/|~|[A-Za-z]:).*"


@dataclass(frozen=True)
class Settings:
    decay: str = _setting(
        "use",
        "which days make a memory fade: days of use, or all",
        '"use" or "clock"',
        lambda value: value in ("use", "clock"),
    )
    learn: bool = _setting(True, "whether sleep learns from git, transcripts and Claude Code's notes")
    share: bool = _setting(True, "whether anything may leave; a project cannot turn on what its home turned off")
    mirror: bool = _setting(True, "whether a Markdown copy of the store is kept")
    idle_minutes: float = _setting(
        30,
        "how long the two nodes that were used last run without a call; others exit after 90 seconds",
        "a number above 0 and up to 10080",
        lambda value: type(value) in (int, float) and 0 < value <= 10080,
    )
    llm: str = _service(
        "the language model that extracts facts and words patterns in sleep",
        "anthropic:MODEL or openai:MODEL",
        r"(anthropic|openai):\S+",
    )
    llm_url: str = _service("where the language model is served, if not by its vendor", *_URL)
    llm_key_env: str = _service("the variable that holds the language model's key", *_VARIABLE)
    llm_tokens: int = _setting(
        30_000,
        "how many tokens one sleep may spend, in and out together",
        "a whole number from 0 up",
        lambda value: type(value) is int and value >= 0,
        home_only=True,
    )
    embedding: str = _service(
        "a second embedding model, for recall",
        "hub:OWNER/NAME, folder:ABSOLUTE_PATH or openai:MODEL",
        rf"{_ON_DISK}|openai:\S+",
    )
    embedding_url: str = _service("where the embedding model is served, if not by OpenAI", *_URL)
    embedding_key_env: str = _service("the variable that holds the embedding model's key", *_VARIABLE)
    embedding_query_prefix: str = _service("what the embedding model expects before a query")
    reranker: str = _service(
        "a model that reorders the results of recall",
        "hub:OWNER/NAME, folder:ABSOLUTE_PATH or api:MODEL",
        rf"{_ON_DISK}|api:\S+",
    )
    reranker_url: str = _service("where the reranker is served", *_URL)
    reranker_key_env: str = _service("the variable that holds the reranker's key", *_VARIABLE)


RULES: dict[str, _Rule] = {setting.name: setting.metadata["rule"] for setting in fields(Settings)}


def load_settings(home: Path, store: Path | None) -> Settings:
    machine = _read(home / FILE_NAME)
    project = _read(store / FILE_NAME) if store else {}
    merged = machine | project
    # A project's folder can arrive with a clone, so it may narrow what is sent but never widen it.
    for key in project:
        if RULES[key].home_only:
            raise InvalidInputError(
                f"A project cannot set {key!r}. Delete it from {FILE_NAME} in {store}, "
                "and use `hippo config set --global` if you want it."
            )
    if machine.get("share") is False:
        merged["share"] = False
    return Settings(**merged)


def change_setting(folder: Path, key: str, typed: str) -> tuple[Path, object]:
    """Write one value as a person typed it, and keep the file's comments."""
    import tomlkit

    value = _as_value(key, typed)
    _check(key, value, "on the command line")
    path = private_folder(folder) / FILE_NAME
    text = decode(path.read_bytes()).text if path.exists() else ""
    _load(text, path)
    document = tomlkit.parse(text)
    document[key] = value
    with atomic_file(path) as file:
        file.write(tomlkit.dumps(document).encode())
    return path, value


def sends_more(key: str, typed: str) -> bool:
    """Whether a change turns on sharing or an outside service."""
    return key in RULES and (key == "share" or RULES[key].home_only) and bool(_as_value(key, typed))


def check_key(key: str, where: str) -> None:
    if key not in RULES:
        near = get_close_matches(key.lower(), RULES, n=1)
        advice = f"Did you mean {near[0]!r}?" if near else f"The settings are {', '.join(RULES)}."
        raise InvalidInputError(f"Unknown setting {key!r} {where}. {advice}")


def _as_value(key: str, typed: str) -> object:
    word = typed.strip().lower()
    if getattr(Settings, key, None) == "":  # names and paths keep their letter case
        return "" if word == "off" else typed
    if isinstance(getattr(Settings, key, None), bool):
        return _SWITCHES.get(word, word)
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return word


def _check(key: str, value: object, where: str) -> None:
    check_key(key, where)
    if not RULES[key].allows(value):
        shown = "not valid" if key.endswith(("_url", "_key_env")) else repr(value)  # it may hold a pasted secret
        raise InvalidInputError(f"The setting {key!r} {where} is {shown}. Make it {RULES[key].expected}.")


def _read(path: Path) -> dict[str, Any]:
    return _checked(path.read_bytes(), path) if path.is_file() else {}


@lru_cache(maxsize=8)
def _checked(data: bytes, path: Path) -> dict[str, Any]:
    values = _load(decode(data).text, path)
    for key, value in values.items():
        values[key] = _as_value(key, value) if isinstance(value, str) else value  # `share = "false"` is plain enough
        _check(key, values[key], f"in {path}")
    return values


def _load(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
