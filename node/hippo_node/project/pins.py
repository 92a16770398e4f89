"""Pinned versions: those that a text names, and whether a checkout still agrees with one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_node.project.code import Code

Version = tuple[int, ...]

MAX_LOCK_BYTES = 16 * 1024**2
LOCK_FILES = (
    "uv.lock",
    "poetry.lock",
    "Cargo.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "Gemfile.lock",
)

_PACKAGE = r"(?<![\w./@-])(@?[A-Za-z][\w./-]{0,100}+)"
_NUMBER = r"v?(\d{1,9}(?:\.\d{1,9}){0,3})"
_PIN = re.compile(rf"{_PACKAGE}`? ?(<=|>=|==|~=|~>|<|>|@[~^]?) ?{_NUMBER}")
_IN_WORDS = re.compile(
    rf"(?i:\b(?:pin|keep|hold|lock) `?{_PACKAGE}`?(?: pinned)?|{_PACKAGE}`? (?:is |stays )?(?:pinned|held|locked))"
    rf" (to|at|on|below|under) (?:version )?`?{_NUMBER}"
)
_BOUND = re.compile(rf"(?<![\w.])(<=|>=|==|~=|~>|!=|[<>^~=]|) ?{_NUMBER}")
_ENDLESS = (10**9,)


class Pin(NamedTuple):
    package: str
    operator: str
    number: str

    def __str__(self) -> str:
        return "".join(self)


def pins_in(text: str) -> Iterator[Pin]:
    """Yield such as `pytest<8.3`, `react@18` and "pin numpy to 1.26"."""
    for package, operator, number in _PIN.findall(text):
        yield Pin(package, "==" if operator == "@" else operator, number)
    for first, second, word, number in _IN_WORDS.findall(text):
        yield Pin(first or second, "<" if word in ("below", "under") else "==", number)


def declaration(code: Code, manifest: str, package: str) -> str | None:
    """Return what a manifest says of a package's version, which may be "". None if it does not name the package."""
    after = r"""(?:\[[\w, -]*+\])?["']?(?:, ["']| ?[:=] ?(?:\{ ?version ?= ?)?["']| ?)((?:[<>=~^!v ,]*+\d[\w.*]*+)*+)"""
    pattern = rf"(?im)^[^#\n]{{0,2000}}?(?<![\w./@-]){_spellings(package)}(?![\w./-]){after}"
    found = re.findall(pattern, code.text(manifest))
    return max(found, key=len, default=None)


def departure(code: Code, manifest: str, pin: Pin) -> str | None:
    """Say how the checkout has left a pin behind, if it has."""
    if (declared := declaration(code, manifest, pin.package)) is None:
        return f"{pin.package} is no longer in {manifest}"
    low, high = _range(pin.operator.removeprefix("@"), pin.number)
    bounds = [_range(*bound) for bound in _BOUND.findall(declared) if bound[0] != "!="]
    lowest, highest = max((each[0] for each in bounds), default=()), min((each[1] for each in bounds), default=_ENDLESS)
    if lowest >= high or highest <= low:
        return f"{manifest} now asks for {pin.package} {declared.strip()}"
    if (low <= lowest and highest <= high) or not (versions := _in_use(code, manifest, pin.package)):
        return None
    is_kept = any(low <= _version(each) < high for each in versions)
    return None if is_kept else f"{pin.package} is now at {versions[0]}"


def files_behind(manifest: str) -> list[str]:
    """Name what `departure` reads, beside the manifest and at the top of the project."""
    folders = dict.fromkeys([manifest[: manifest.rfind("/") + 1], ""])
    return [folder + name for folder in folders for name in LOCK_FILES]


def _in_use(code: Code, manifest: str, package: str) -> list[str]:
    """Find the versions in a lock file, or else in the project's virtual environment."""
    name = _spellings(package)
    starts = (
        rf'name = "{name}"\r?\nversion = "',
        rf'"node_modules/{name}": \{{\s++"version": "',
        rf"""\n  ['"/]?{name}@""",
        rf"""\n"?{name}@[^\n]*+\n  version:? "?""",
        rf"\n    {name} \(",
    )
    locked = re.compile(rf"(?i)(?:{'|'.join(starts)}){_NUMBER}")
    for lock in files_behind(manifest):
        if found := locked.findall(code.text(lock, MAX_LOCK_BYTES)):
            return found
    installed = (code.checkout / manifest).parent.glob("*venv/lib/*/site-packages/*.dist-info")
    return [match[1] for each in installed if (match := re.match(rf"(?i){name}-{_NUMBER}", each.name))]


def _range(operator: str, number: str) -> tuple[Version, Version]:
    """Return the first version that a bound allows, and the first above those."""
    given = tuple(map(int, number.split(".")))
    kept = {"^": 1 if given[0] else 2, "~": 2, "~=": len(given) - 1, "~>": len(given) - 1}.get(operator, len(given))
    start = given[: max(kept, 1)]
    this, next_one = _version(number), (*start[:-1], start[-1] + 1)
    ranges = {"<": ((), this), "<=": ((), next_one), ">": ((*this, 0), _ENDLESS), ">=": (this, _ENDLESS)}
    return ranges.get(operator, (this, next_one))


def _version(number: str) -> Version:
    return tuple(map(int, re.sub(r"(?:\.0)+$", "", number).split(".")))


def _spellings(package: str) -> str:
    return "[-_.]".join(map(re.escape, re.split("[-_.]", package)))
