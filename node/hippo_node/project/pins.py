"""Pinned versions: those that a text names, and whether a checkout still agrees with one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_node.project.code import Code
from hippo_node.project.unwanted import NEGATION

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
    rf"(?i)(?:\b(?:pin|keep|hold|lock|(?:stay|remain|stick) (?:on|at|with|to)) `?{_PACKAGE}`?(?: pinned)?"
    rf"|{_PACKAGE}`? (?:is |stays |must (?:be|stay) )?(?:pinned|held|locked|stays?|must stay))"
    rf"(?: (to|at|on|below|under))? (?:version )?`?([~^]|<=?|==|){_NUMBER}"
)
_CLAUSE_END = re.compile(r"[.;:!?,]\s|\n| (?:because|since|but|until|as|so|or else) ")
_ASKS = re.compile(
    r"(?i)\b(?:pin(?:s|ned)?|keep|hold|held|lock(?:ed)?|stays?|stick|remain|use|install|add|needs?|needed"
    r"|require[sd]?|cap(?:ped)?|constrain|downgrade[sd]?|must|only|fix(?:e[sd])?)\b"
)
_WARNS = re.compile(rf"(?i){NEGATION}|\b(?:break|broke|fail|crash|bug|instead of|rather than|incompatible|from\b)")
_XML_VERSION = re.compile(
    r"""(?:<artifactId>|<Package\w++ \w++=")([\w.-]++)(?:</artifactId>|")>?\s*+(?:<[Vv]ersion>|Version=")([^<"]++)"""
)
_GRADLE_VERSION = re.compile(
    r"""(?::|\bname ?[:=] ?["']|\bid[ (]["'])([\w.-]++)(?::|["'][,)]? version(?:\.ref)?[ :=]++["'])([^\s"']++)"""
)
_BOUND = re.compile(rf"(?<![\w.])(<=|>=|==|~=|~>|!=|[<>^~=]|) ?{_NUMBER}")
_ENDLESS = (10**9,)


class Pin(NamedTuple):
    package: str
    operator: str
    number: str

    def __str__(self) -> str:
        return "".join(self)


def parse_pin(name: str) -> Pin | None:
    """Read the name in a citation, such as `pytest<8.3`. None if it is no pin."""
    found = _PIN.search(name)
    return _pin(*found.groups()) if found else None


def pins_asked_for(text: str) -> Iterator[Pin]:
    """Yield the versions that a text says to have: "use pytest<8.3", "stay on react@18", "pin numpy to 1.26".

    A version that it warns of, or only mentions, is none of them.
    """
    for clause in _CLAUSE_END.split(text):
        if not (asks := _ASKS.search(clause)):
            continue
        warns = _WARNS.search(clause)
        for found in (*_PIN.finditer(clause), *_IN_WORDS.finditer(clause)):
            if not warns or asks.start() < found.end() <= warns.start():  # "pin a<2 to avoid a crash"
                yield _pin(*found.groups()) if found.re is _PIN else _pin_in_words(*found.groups(""))


def declaration(code: Code, manifest: str, package: str) -> str | None:
    """Return what a manifest says of a package's version, which may be "". None if it does not name the package."""
    name, text = _spellings(package), code.text(manifest)
    if manifest.endswith("go.mod"):  # a module is known by its last name
        name = rf"(?:[\w.-]++/)*{name}(?:/v\d++)?"
    after = r"""(?:\[[\w, -]*+\])?["']?(?:, ["']| ?[:=] ?(?:\{ ?version ?= ?)?["']| ?)((?:[<>=~^!v ,]*+\d[\w.*]*+)*+)"""
    found = re.findall(rf"(?im)^[^#\n]{{0,2000}}?(?<![\w./@-]){name}(?![\w./-]){after}", text)
    if found and (pattern := _version_pattern(manifest)):
        named = (version for artifact, version in pattern.findall(text) if re.fullmatch(f"(?i){name}", artifact))
        found = [_resolved(version, text) for version in named] or found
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


def _pin(package: str, operator: str, number: str) -> Pin:
    return Pin(package, "==" if operator == "@" else operator, number)


def _pin_in_words(as_object: str, as_subject: str, word: str, sign: str, number: str) -> Pin:
    operator = "<" if word.lower() in ("below", "under") else f"@{sign}" if sign in ("", "^", "~") else sign
    return _pin(as_object or as_subject, operator, number)


def _version_pattern(manifest: str) -> re.Pattern[str] | None:
    """Return how to find packages with their versions, in a manifest where the one does not just follow the other."""
    if manifest.endswith((".xml", ".csproj", ".props")):
        return _XML_VERSION
    return _GRADLE_VERSION if manifest.endswith((".gradle", ".gradle.kts", ".versions.toml")) else None


def _resolved(version: str, text: str) -> str:
    """Look up a version that is given by a variable of the same file. "" if it is not there, or is a range."""
    if variable := re.fullmatch(r"\$?[{(]?([A-Za-z][\w.-]*+)[)}]?", version):
        value = re.search(rf"""(?<![\w.-]){re.escape(variable[1])}(?:>| *= *["'])(\d[\w.]*+)""", text)
        return value[1] if value else ""
    number = re.match(r"\[?(\d[\w.]*+)(?!,)", version)
    return number[1] if number else ""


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
