"""Commands that a program itself takes for the same. Not `pip3` for `pip`: a lesson may ask for one over the other."""

_ALIASES = {
    ("npm", "i"): ("npm", "install"),
    ("npm", "add"): ("npm", "install"),
    ("npm", "t"): ("npm", "test"),
    ("npm", "run", "test"): ("npm", "test"),
    ("npm", "run", "start"): ("npm", "start"),
    ("pnpm", "i"): ("pnpm", "install"),
    ("bun", "i"): ("bun", "install"),
    ("cargo", "b"): ("cargo", "build"),
    ("cargo", "t"): ("cargo", "test"),
}


def spelled_out(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return a command's words, with its usual name in place of an alias."""
    return next(
        ((*name, *words[len(alias) :]) for alias, name in _ALIASES.items() if words[: len(alias)] == alias), words
    )


def all_spellings(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    usual = spelled_out(words)
    return [usual, *((*alias, *usual[len(name) :]) for alias, name in _ALIASES.items() if usual[: len(name)] == name)]
