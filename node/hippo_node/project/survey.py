"""A project as its file names, manifests and git history describe it, before any source file is read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hippo_engine.git import git
from hippo_engine.words.spelling import key
from hippo_node.project import manifests, names, tree
from hippo_node.project.manifests import Manifest, ManifestError
from hippo_node.project.names import Kind, Name
from hippo_node.project.stack import project_stack

RECENT_COMMITS = 5000

_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+(?=/))?[:/](?P<path>.+)")
_CONTACT = re.compile(r"(?P<name>[^<(]*)(?:<(?P<account>[^@>]*)@(?P<host>[^>]*))?")

Parsed = Manifest | str  # or the warning that takes its place


@dataclass(frozen=True)
class Survey:
    listing: tree.Listing
    manifests: Mapping[str, tuple[int, Parsed]]  # by path, each with the stamp that it was read at
    ecosystems: Mapping[str, str]
    stack: frozenset[str]

    @property
    def warnings(self) -> list[str]:
        return [parsed for _, parsed in self.manifests.values() if isinstance(parsed, str)]

    def declared_names(self) -> Iterator[Name]:
        for path, (_, manifest) in self.manifests.items():
            if isinstance(manifest, str):
                continue
            for own in manifest.owners + (manifest.packages[:1] if "/" not in path else []):
                yield from names.of_project(own.rpartition("/")[2])
            for package in manifest.packages:
                yield from names.of_identifier(package, Kind.PACKAGE)
                yield from names.of_identifier(package.rpartition("/")[2], Kind.PACKAGE)
            for contact in manifest.people:
                yield from _of_contact(contact)

    def sibling_packages(self, own: set[Name]) -> Iterator[Name]:
        """Yield the dependencies that the project's own owner publishes, such as `@owner/kit` or `com.owner/kit`."""
        for dependency in self.ecosystems:
            publisher, _, package = dependency.rpartition("/")
            if any((key(part), Kind.PROJECT) in own for part in re.split("[./]", publisher)):
                yield from names.of_identifier(package, Kind.PACKAGE)


def survey(root: Path, last: Survey | None) -> Survey:
    """Look again, and read only the manifests that changed since `last`."""
    listing, known = tree.list_files(root), last.manifests if last else {}
    if last and listing == last.listing:
        listing, paths = last.listing, list(known)
    else:
        paths = [path for path in listing.paths if manifests.is_manifest(path)]
    stamps = {path: tree.stamp(root, path) for path in paths}
    found = {p: known[p] if p in known and known[p][0] == s else (s, _parse(root, p)) for p, s in stamps.items()}
    if last and listing is last.listing and found == known:
        return last
    ecosystems = _ecosystems([parsed for _, parsed in found.values() if isinstance(parsed, Manifest)])
    return Survey(listing, found, ecosystems, project_stack(listing.paths, ecosystems))


def git_state(root: Path) -> str:
    """Return all that `git_names` depends on, which is quick to ask for."""
    settings = git(root, "config", "--get-regexp", r"^(remote\..*url|user\.name|user\.email)$")
    return f"{git(root, 'rev-parse', '--verify', '--quiet', 'HEAD')}\n{settings}"


def git_problems(root: Path) -> Iterator[str]:
    """A repository that git will not read has authors and remotes that the gate cannot know."""
    if (root / ".git").exists() and git(root, "rev-parse", "--git-dir") is None:
        yield "Git cannot read the repository. Install git, or see what `git status` says."
    elif git(root, "rev-parse", "--verify", "--quiet", "HEAD") and git(root, "log", "-1", "--format=") is None:
        yield "Git cannot read the history. See what `git log` says."


def git_names(root: Path) -> Iterator[Name]:
    """The repository's folder and remotes, and its authors."""
    if common := git(root, "rev-parse", "--path-format=absolute", "--git-common-dir"):
        folder = Path(common.strip())
        yield from names.of_project(folder.parent.name if folder.name.startswith(".") else folder.stem)
    for setting in (git(root, "config", "--get-regexp", r"^remote\..*url$") or "").splitlines():
        if remote := _REMOTE.fullmatch(setting.partition(" ")[2]):
            yield from names.of_host(remote["host"])
            for part in remote["path"].removesuffix(".git").split("/"):
                yield from names.of_project(part)
    user, address = ((git(root, "config", f"user.{what}") or "").strip() for what in ("name", "email"))
    log = git(root, "log", f"--max-count={RECENT_COMMITS}", "--format=%an <%ae>%n%cn <%ce>") or ""
    for contact in {f"{user} <{address}>", *log.splitlines()}:
        yield from _of_contact(contact)


def _of_contact(contact: str) -> Iterator[Name]:
    """Yield the names from `Name <account@host>`."""
    if parts := _CONTACT.match(contact):
        yield from names.of_person(parts["name"])
        yield from names.of_person(parts["account"] or "")
        yield from names.of_host(parts["host"] or "")


def _parse(root: Path, path: str) -> Parsed:
    try:
        data = tree.read(root, path, manifests.MAX_MANIFEST_BYTES + 1)
        return manifests.parse(path, data) if data.strip() else Manifest("")
    except OSError as error:
        return f"Skipped the manifest {path}: {error.strerror}."
    except ManifestError as error:
        return f"Skipped the manifest {path}: {error}."


def _ecosystems(found: list[Manifest]) -> dict[str, str]:
    """Return other people's packages, by lower-case name. One that the project itself defines is not a dependency."""
    own = {key(package) for manifest in found for package in manifest.packages}
    return {
        name.lower().replace(":", "/"): manifest.ecosystem
        for manifest in found
        for name in manifest.dependencies
        if key(name) not in own
    }
