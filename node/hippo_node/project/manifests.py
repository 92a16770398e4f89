"""What a project's manifests declare: its own packages and people, and what it depends on."""

import ast
import configparser
import fnmatch
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hippo_engine.local.text import decode

MAX_MANIFEST_BYTES = 1024**2

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*+)\s*(?:$|[\[<>=!~;@(#,\\])")
_LINE_NUMBER = re.compile(r"\bline \d{1,7}\b")
_OWN_SOURCE = re.compile(r"workspace:|file:|link:|git\+ssh:|git@")
_OWN_SOURCE_KEYS = {"path", "registry", "index"}


class ManifestError(Exception):
    """The file is not what its name promises."""


@dataclass
class Manifest:
    ecosystem: str
    packages: list[str] = field(default_factory=list)  # its own name first, then its own packages that it uses
    owners: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)


def is_manifest(path: str) -> bool:
    return _MANIFEST_PATH.match(f"/{path}") is not None


def parse(path: str, data: bytes) -> Manifest:
    if len(data) > MAX_MANIFEST_BYTES:
        raise ManifestError("it is over 1 MiB")
    text = decode(data).text
    if "\0" in text:
        raise ManifestError("it is not text")
    ecosystem, reader = next(row for glob, row in _READERS.items() if fnmatch.fnmatchcase(f"/{path}", f"*/{glob}"))
    manifest = Manifest(ecosystem)
    try:
        reader("\n".join(map(str.rstrip, text.splitlines())), manifest)
    except (ValueError, SyntaxError, RecursionError, configparser.Error) as error:
        line = _LINE_NUMBER.search(str(error))  # the rest of the parser's message could quote a secret
        raise ManifestError(f"its syntax is wrong at {line[0]}" if line else "its syntax is wrong") from error
    except (AttributeError, TypeError, KeyError) as error:
        raise ManifestError("a field has the wrong type") from error
    return manifest


def _requirements(lines: Iterable[Any]) -> list[str]:
    found = (_REQUIREMENT.match(line) for line in lines if isinstance(line, str))
    return [match[1].replace("_", "-") for match in found if match]


def _strings(*values: Any) -> list[str]:
    """Gather names, whether each is given as text or as a table with a `name`."""
    names = (value.get("name") if isinstance(value, dict) else value for value in values)
    return [name for name in names if isinstance(name, str)]


def _add_table(manifest: Manifest, table: dict[str, Any]) -> None:
    """A dependency that comes from a folder or a private registry is one of the team's own packages."""
    for name, source in table.items():
        is_own = _OWN_SOURCE_KEYS & source.keys() if isinstance(source, dict) else _OWN_SOURCE.match(str(source))
        (manifest.packages if is_own else manifest.dependencies).append(name)


def _pyproject(text: str, manifest: Manifest) -> None:
    document = tomllib.loads(text)
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry = tools.get("poetry", {})
    for table in (project, poetry):
        manifest.packages += _strings(table)
        manifest.people += _strings(*table.get("authors", ()), *table.get("maintainers", ()))
    groups = [*project.get("optional-dependencies", {}).values(), *document.get("dependency-groups", {}).values()]
    for group in (project.get("dependencies", ()), *groups):
        manifest.dependencies += _requirements(group)
    for group in (poetry, *poetry.get("group", {}).values()):
        _add_table(manifest, group.get("dependencies", {}))
    for table in (
        tools.get("uv", {}).get("sources", {}),
        document.get("packages", {}),
        document.get("dev-packages", {}),
    ):
        _add_table(manifest, table)


def _requirements_txt(text: str, manifest: Manifest) -> None:
    manifest.dependencies += _requirements(line.partition(" --")[0] for line in text.splitlines())


def _setup_cfg(text: str, manifest: Manifest) -> None:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read_string(text)
    manifest.packages += _strings(settings.get("metadata", "name", fallback=None))
    manifest.people += _strings(settings.get("metadata", "author", fallback=None))
    _requirements_txt(settings.get("options", "install_requires", fallback=""), manifest)


def _setup_py(text: str, manifest: Manifest) -> None:
    fields = {"name": manifest.packages, "author": manifest.people, "install_requires": manifest.dependencies}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg in fields:
            values = _strings(*(part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant)))
            fields[node.arg] += _requirements(values) if node.arg == "install_requires" else values


def _package_json(text: str, manifest: Manifest) -> None:
    document = json.loads(text)
    manifest.packages += _strings(document)
    manifest.owners += [name.partition("/")[0] for name in manifest.packages if "/" in name]
    manifest.people += _strings(document.get("author"), *document.get("contributors", ()), *document.get("authors", ()))
    for section in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "require"):
        _add_table(manifest, document.get(section) or {})


def _cargo(text: str, manifest: Manifest) -> None:
    document = tomllib.loads(text)
    package = document.get("package", {})
    manifest.packages += _strings(package, *document.get("bin", ()))
    if isinstance(authors := package.get("authors"), list):  # otherwise inherited from the workspace
        manifest.people += _strings(*authors)
    for table in (document, document.get("workspace", {}), *document.get("target", {}).values()):
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            _add_table(manifest, table.get(section, {}))


def _pom(text: str, manifest: Manifest) -> None:
    project = ElementTree.fromstring(text.strip())
    manifest.packages += _strings(project.findtext("{*}artifactId"))
    manifest.owners += (project.findtext("{*}groupId") or "").split(".")[1:]
    manifest.people += _strings(*(name.text for name in project.iterfind(".//{*}developer/{*}name")))
    for tag in ("parent", "dependency", "plugin"):
        for used in project.iterfind(f".//{{*}}{tag}"):
            manifest.dependencies.append(f"{used.findtext('{*}groupId', '')}/{used.findtext('{*}artifactId', '')}")


def _by_line(**patterns: str) -> Callable[[str, Manifest], None]:
    """A reader for a format that the standard library cannot parse. Each pattern fills the field it is named for."""
    compiled = {name: re.compile(pattern, re.MULTILINE) for name, pattern in patterns.items()}

    def read(text: str, manifest: Manifest) -> None:
        for name, pattern in compiled.items():
            getattr(manifest, name).extend(found[found.lastindex or 0] for found in pattern.finditer(text))

    return read


_INDENT = r"^[ \t-]*+"
_QUOTED = r"""["']([\w./@-]++)"""
_IMAGE = r"""["']?(?:[\w.:-]++/){0,4}([\w.-]++)"""  # without its registry and owner

_go_mod = _by_line(
    packages=r"^module \S*?([\w.-]+?)(?:/v\d+)?$",
    owners=r"^module [\w.-]++/([\w.-]++)/",
    dependencies=rf"{_INDENT}(?:require )?[\w.-]++/(\S++) v\d\S*+$",  # an indirect one ends in a comment
)
_gradle = _by_line(
    packages=rf"^rootProject\.name *= *{_QUOTED}",
    owners=r"""^[ \t]*+(?:group|namespace|applicationId)[ =]++["'](?:\w++\.(?:github\.)?)(\w++)""",
    dependencies=rf"""["']([\w-]++\.[\w.-]++:[\w.-]++)|\b(?:id|group =)[ (=]++{_QUOTED}""",
)
_gems = _by_line(
    packages=rf"\.name *= *{_QUOTED}",
    people=r"""\.authors? *= *\[?["']([^"'\n]++)""",
    dependencies=rf"(?:^[ \t]*+gem|_dependency)[ (]++{_QUOTED}",
)
_compose = _by_line(dependencies=rf"{_INDENT}image: *+{_IMAGE}")
_workflow = _by_line(
    dependencies=rf"{_INDENT}uses: *+(\w[\w./-]++)|\b(windows|macos)-(?:latest|\d)|{_INDENT}image: *+{_IMAGE}"
)
_dockerfile = _by_line(dependencies=rf"(?i)^FROM (?:--\S++ )?{_IMAGE}[:@]")

_READERS: dict[str, tuple[str, Callable[[str, Manifest], None]]] = {
    "pyproject.toml": ("python", _pyproject),
    "Pipfile": ("python", _pyproject),
    "requirements*.txt": ("python", _requirements_txt),
    "setup.cfg": ("python", _setup_cfg),
    "setup.py": ("python", _setup_py),
    "environment.yml": ("python", _by_line(dependencies=r"^ *+- ([\w.-]++)")),
    "package.json": ("javascript", _package_json),
    ".npmrc": ("javascript", _by_line(owners=r"^@([\w.-]++):registry")),
    "composer.json": ("php", _package_json),
    "Cargo.toml": ("rust", _cargo),
    "go.mod": ("go", _go_mod),
    "pom.xml": ("java", _pom),
    "*.gradle": ("java", _gradle),
    "*.gradle.kts": ("java", _gradle),
    "*.versions.toml": ("java", _gradle),
    "Gemfile": ("ruby", _gems),
    "*.gemspec": ("ruby", _gems),
    "*.csproj": ("dotnet", _by_line(dependencies=rf"<PackageReference Include={_QUOTED}")),
    "Directory.Packages.props": ("dotnet", _by_line(dependencies=rf"<PackageVersion Include={_QUOTED}")),
    "pubspec.yaml": ("dart", _by_line(packages=r"^name: *+(\w++)", dependencies=r"^  (\w++):")),
    ".github/workflows/*.y*ml": ("github-actions", _workflow),
    "Dockerfile*": ("docker", _dockerfile),
    "Containerfile": ("docker", _dockerfile),
    "compose*.y*ml": ("docker", _compose),
    "docker-compose*.y*ml": ("docker", _compose),
    "Chart.yaml": ("helm", _by_line(packages=r"^name: *+([\w.-]++)", dependencies=r"^ *+- name: *+([\w.-]++)")),
    "helmrelease.yaml": ("helm", _by_line(dependencies=rf"{_INDENT}(?:chart:|url: oci:/)[ /]++{_IMAGE}")),
    "*.tf": (
        "terraform",
        _by_line(dependencies=r'^[ \t]*+source *= *"(\w[\w/-]++)"|^(?:provider|resource) "([a-z]++)'),
    ),
}
_MANIFEST_PATH = re.compile(".*/(?:" + "|".join(map(fnmatch.translate, _READERS)) + ")")


def scripts_in(text: str) -> list[str]:
    """Name the scripts of a package.json. One that cannot be read has none."""
    try:
        return list(json.loads(text.removeprefix("\ufeff"))["scripts"].keys())
    except (ValueError, RecursionError, AttributeError, TypeError, KeyError):
        return []


def package_of(checkout: Path, folder: str) -> str:
    """Return the nearest folder at or above this one that has a manifest of its own. "" is the top of the project."""
    while folder and not any(is_manifest(path.name) for path in (checkout / folder).glob("*")):
        folder = folder.rpartition("/")[0]
    return folder
