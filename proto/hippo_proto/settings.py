"""Settings: the home's `config.toml`, overridden by the project's. An unknown key or a bad value is an error."""

import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from hippo_proto.errors import InvalidInputError
from hippo_proto.files import atomic_file, private_folder
from hippo_proto.text import detect

FILE_NAME = "config.toml"


@dataclass(frozen=True)
class _Rule:
    about: str
    expected: str = "true or false"
    allows: Callable[[object], bool] = lambda value: isinstance(value, bool)


def _setting(default: Any, *rule: Any) -> Any:
    return field(default=default, metadata={"rule": _Rule(*rule)})


@dataclass(frozen=True)
class Settings:
    decay: str = _setting(
        "use",
        "which days make a memory fade: days of use, or all",
        '"use" or "clock"',
        lambda value: value in ("use", "clock"),
    )
    learn: bool = _setting(True, "whether sleep learns from git")
    share: bool = _setting(True, "whether anything may leave; a project cannot turn on what its home turned off")
    mirror: bool = _setting(True, "whether a Markdown copy of the store is kept")
    idle_minutes: float = _setting(
        30,
        "how long a node runs without a call",
        "a number above 0 and up to 10080",
        lambda value: type(value) in (int, float) and 0 < value <= 10080,
    )


RULES: dict[str, _Rule] = {setting.name: setting.metadata["rule"] for setting in fields(Settings)}


def load_settings(home: Path, store: Path | None) -> Settings:
    machine = _read(home / FILE_NAME)
    merged = machine | (_read(store / FILE_NAME) if store else {})
    # A project's folder can arrive with a clone, so it may narrow what is sent but never widen it.
    if machine.get("share") is False:
        merged["share"] = False
    return Settings(**merged)


def change_setting(folder: Path, key: str, typed: str) -> tuple[Path, object]:
    """Write one value as a person typed it, and keep the file's comments."""
    import tomlkit

    word = typed.strip().lower()
    value: object = {"true": True, "on": True, "false": False, "off": False}.get(word, word)
    with suppress(ValueError):
        value = float(word)
    _check(key, value, "on the command line")
    path = private_folder(folder) / FILE_NAME
    text = str(detect(path.read_bytes(), str(path))) if path.exists() else ""
    _load(text, path)
    document = tomlkit.parse(text)
    document[key] = value
    with atomic_file(path) as file:
        file.write(tomlkit.dumps(document).encode())
    return path, value


def check_key(key: str, where: str) -> None:
    if key not in RULES:
        near = get_close_matches(key.lower(), RULES, n=1)
        advice = f"Did you mean {near[0]!r}?" if near else f"The settings are {', '.join(RULES)}."
        raise InvalidInputError(f"Unknown setting {key!r} {where}. {advice}")


def _check(key: str, value: object, where: str) -> None:
    check_key(key, where)
    if not RULES[key].allows(value):
        raise InvalidInputError(f"The setting {key!r} {where} is {value!r}. Make it {RULES[key].expected}.")


def _read(path: Path) -> dict[str, Any]:
    return _checked(path.read_bytes(), path) if path.is_file() else {}


@lru_cache(maxsize=8)
def _checked(data: bytes, path: Path) -> dict[str, Any]:
    values = _load(str(detect(data, str(path))), path)
    for key, value in values.items():
        _check(key, value, f"in {path}")
    return values


def _load(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InvalidInputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
