"""Which technologies a project uses, which a lesson needs, and whether the two fit."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from hippo_engine.words.technologies import bases, technologies
from hippo_engine.words.vocabulary import is_ordinary

_PLATFORMS = {"linux": "linux", "darwin": "macos", "win32": "windows"}
_RUNS_ON_LINUX = {"docker", "kubernetes", "github-actions", "gitlab-ci"}
_TERM = re.compile(r"[.@]?\w(?:[\w+#]|[-./](?=[\w.]))*")
_PACKAGE_PART = re.compile(r"[^-_./:@]+")
_VERB_USE = re.compile(r"\b(?:Go|React|Express|Spring) (?:to|through|back|ahead|for|with|into|over|the|an?|it)\b")
_LIBRARY_USE = re.compile(r"(?:`|\bimport )([\w-]+)|\b([\w-]+)(?:\.\w+\(| (?:library|package|module|crate|gem)\b)")


def project_stack(paths: Iterable[str], dependencies: Mapping[str, str]) -> frozenset[str]:
    """Name the technologies that a project uses. `dependencies` maps each to the technology whose manifest lists it."""
    folders, signs = set(), set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.add(folder)
        signs.update(_file_signs(name))
    for folder in folders:
        signs.update(sign for name in folder.split("/") for sign in _file_signs(name))
    found = {name for sign in signs | folders for name in _by_file().get(sign, ())}
    for dependency in dependencies:
        parts = [part for part in _PACKAGE_PART.findall(dependency) if part != "next"]  # alone it is Next.js
        runs = (dependency, *parts, *map("-".join, pairwise(parts)))
        found.update(name for run in runs for name in _by_package().get(run, ()))
    found.update(name for name in ("macos", "windows") if dependencies.get(name) == "github-actions")
    found.add(_PLATFORMS.get(sys.platform, "linux"))
    found |= bases(found)
    return frozenset(found | {"linux"} if found & _RUNS_ON_LINUX else found)


def lesson_stack(text: str, tags: Sequence[str] = (), ecosystems: Mapping[str, str] | None = None) -> tuple[str, ...]:
    """The public technologies that a lesson needs, or () if it suits any project.

    Every name comes from our own table, so none is private. A dependency outside it stands for its language,
    which `ecosystems` gives.
    """
    terms = set(_terms(_VERB_USE.sub(" ", text)))
    labels = {tag.lower() for tag in tags}
    found = {name for term in terms | labels for name in _by_word().get(term, ())} | (labels & technologies().keys())
    if ecosystems and not found:
        as_code = {name.lower() for pair in _LIBRARY_USE.findall(text) for name in pair}
        named = (terms | labels) & ecosystems.keys()
        found = {ecosystems[name] for name in named if name in as_code or not is_ordinary(name)}
    return tuple(sorted(found | bases(found)))


def stack_applies(lesson: Sequence[str], project: frozenset[str]) -> bool:
    """Whether a lesson fits a project: the project must have one of the lesson's languages, one of its platforms and
    one of its tools.

    One of each is enough, since a lesson often names a second for contrast or as an example. A tool counts only
    in its most specific form: a lesson on Next.js is not for every React project.
    """
    table, implied = technologies(), bases(lesson)
    groups: dict[str, set[str]] = defaultdict(set)
    for name in lesson:
        group = table[name].group if name in table else "tools"
        if group != "tools" or name not in implied:
            groups[group].add(name)
    return all(names & project for names in groups.values())


def _file_signs(name: str) -> list[str]:
    """Return what a file's name tells: only what the table knows, so that a large tree costs no memory.

    `Dockerfile.dev` is a Dockerfile.
    """
    stem, _, extension = name.rpartition(".")
    signs = ("Dockerfile" if stem == "Dockerfile" else name, f".{extension}" if stem else name)
    return [sign for sign in signs if sign in _by_file()]


def _terms(text: str) -> Iterator[str]:
    """Yield words, their parts, file extensions and word pairs, as written and in lower case."""
    previous = ""
    for word in _TERM.findall(text):
        stem, _, extension = word.rpartition(".")
        parts = [*_PACKAGE_PART.findall(stem), f".{extension}"] if stem else _PACKAGE_PART.findall(word)
        for term in (word, f"{previous}_{word}", *parts):
            yield term
            yield term.lower()
        previous = word


@cache
def _by_word() -> dict[str, set[str]]:
    table = technologies().values()
    specific = ((file, t.name) for t in table if t.group != "platforms" for file in t.files)
    return _grouped([*((word, t.name) for t in table for word in t.words), *specific])


@cache
def _by_file() -> dict[str, set[str]]:
    """A folder that is named after a tool shows its use too, unless the name is also a plain word."""
    table = technologies().values()
    folders = ((t.name, t.name) for t in table if t.group == "tools" and t.name in t.words)
    return _grouped([*((file, t.name) for t in table for file in t.files), *folders])


@cache
def _by_package() -> dict[str, set[str]]:
    return _grouped((package, t.name) for t in technologies().values() for package in t.packages)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for sign, name in pairs:
        groups.setdefault(sign, set()).add(name)
    return groups
