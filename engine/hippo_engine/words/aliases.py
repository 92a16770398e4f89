"""Commands that a program itself takes for the same."""

import re

SCRIPT_RUNNERS = ("pnpm", "yarn")  # they run a script with or without `run`, and a package's program without `exec`
_ALIASES = {
    ("npm", "i"): ("npm", "install"),
    ("npm", "add"): ("npm", "install"),
    ("npm", "t"): ("npm", "test"),
    ("npm", "run", "test"): ("npm", "test"),
    ("npm", "run", "start"): ("npm", "start"),
    ("pnpm", "i"): ("pnpm", "install"),
    ("pnpm", "t"): ("pnpm", "test"),
    ("bun", "i"): ("bun", "install"),
    ("cargo", "b"): ("cargo", "build"),
    ("cargo", "t"): ("cargo", "test"),
}
_SHORT_OPTIONS = {
    "git": {"--force": "-f", "--all": "-A"},
    "rm": {"--force": "-f", "--recursive": "-r", "-R": "-r"},
    "docker": {"--volumes": "-v"},
}


def spelled_out(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return a command's words in one spelling: with its usual name for an alias, and each option on its own."""
    program, *arguments = next(
        ((*name, *words[len(alias) :]) for alias, name in _ALIASES.items() if words[: len(alias)] == alias), words
    )
    if program in SCRIPT_RUNNERS and "run" in arguments and (arguments[0] == "run" or arguments[0].startswith("-")):
        arguments.remove("run")
    short = _SHORT_OPTIONS.get(program, {})
    return program, *(short.get(part, part) for word in arguments for part in _parts(word))


def all_spellings(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    usual = spelled_out(words)
    return [usual, *((*alias, *usual[len(name) :]) for alias, name in _ALIASES.items() if usual[: len(name)] == name)]


def _parts(word: str) -> list[str]:
    """Split `-rf` and `--name=value`. A longer word after one dash, such as `-race`, is one option."""
    if re.fullmatch("-[a-zA-Z]{2,3}", word):
        return [f"-{letter}" for letter in word[1:]]
    return word.split("=", 1) if word.startswith("--") else [word]
