"""The names of the dependencies that a package manifest declares, in any of its sections."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial

Reader = Callable[[str], Iterator[str]]

# Keys such as devDependencies, optional-dependencies, dependency-groups and require-dev.
SECTION = re.compile(r"dependenc(ies$|y-groups$)|^requires?(-dev)?$", re.IGNORECASE)
# Sections that hold named groups of requirements, where the others hold one entry for each dependency.
GROUPED_SECTIONS = ("optional-dependencies", "dependency-groups")
REQUIREMENT = re.compile(r"^[ \t]*([A-Za-z0-9][\w.-]*+)(?![:/+])", re.MULTILINE)
REQUIREMENTS_FILE = re.compile(r"(^|/)([\w-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)$")
GEM = re.compile(r"""^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)""", re.MULTILINE)
# The major version in a module's path is left out, so that raising it is a bump.
GO_MODULE = re.compile(r"^(?:require |\t)([\w.~/-]+?)(?:[/.]v\d+)? v\d\S*(?: // (indirect))?", re.MULTILINE)
MAVEN_ARTIFACT = re.compile(r"<artifactId>([\w.-]+)</artifactId>")
GRADLE_ARTIFACT = re.compile(r"""["'][\w.-]+:([A-Za-z][\w.-]*)[:"']""")
NUGET_PACKAGE = re.compile(r'<PackageReference Include="([\w.-]+)"')


def is_manifest(path: str) -> bool:
    return _reader(path) is not None


def dependencies(path: str, text: str) -> frozenset[str] | None:
    """Names in lower case. None for a file that does not parse, which must not look as if it were emptied."""
    reader = _reader(path)
    try:
        return frozenset(name.lower() for name in reader(text)) if reader else None
    except (ValueError, RecursionError):
        return None


def _sections(table: object, python: bool) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key in GROUPED_SECTIONS and isinstance(value, dict):
            for group in value.values():
                yield from _entries(group, python)
        elif SECTION.search(key):
            yield from _entries(value, python)
        else:
            yield from _sections(value, python)


def _entries(section: object, python: bool) -> Iterator[str]:
    for entry in section if isinstance(section, dict | list) else ():
        if isinstance(entry, str):
            yield from _requirements(entry) if python else [entry]


def _requirements(text: str) -> Iterator[str]:
    """Python takes hyphens and underscores in a name as the same."""
    return (name.replace("_", "-") for name in REQUIREMENT.findall(text))


def _pipfile(text: str) -> Iterator[str]:
    for key, section in tomllib.loads(text).items():
        if key.endswith("packages"):
            yield from _entries(section, python=True)


def _go_modules(text: str) -> Iterator[str]:
    return (module for module, indirect in GO_MODULE.findall(text) if not indirect)


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (match[1] for match in pattern.finditer(text))


READERS: dict[tuple[str, ...], Reader] = {
    ("/package.json", "/composer.json"): lambda text: _sections(json.loads(text), python=False),
    ("/pyproject.toml",): lambda text: _sections(tomllib.loads(text), python=True),
    ("/Pipfile",): _pipfile,
    ("/Cargo.toml",): lambda text: _sections(tomllib.loads(text), python=False),
    ("/go.mod",): _go_modules,
    ("/Gemfile", ".gemspec"): partial(_matches, GEM),
    ("/pom.xml",): partial(_matches, MAVEN_ARTIFACT),
    ("/build.gradle", "/build.gradle.kts"): partial(_matches, GRADLE_ARTIFACT),
    (".csproj",): partial(_matches, NUGET_PACKAGE),
}


def _reader(path: str) -> Reader | None:
    if "requirements" in path and REQUIREMENTS_FILE.search(path):
        return _requirements
    return next((reader for endings, reader in READERS.items() if f"/{path}".endswith(endings)), None)
