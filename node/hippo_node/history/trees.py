"""Questions about a repository's files at any commit, answered by one `git cat-file --batch`."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from subprocess import Popen

from hippo_engine.git import git
from hippo_node.profile.manifests import MAX_MANIFEST_BYTES, ManifestError, is_manifest, parse

# A runner or an image that leaves one of these files says little about what the project uses.
DEPLOYMENT = ("github-actions", "docker", "helm", "terraform")
MAX_NAME_CHARACTERS = 256
UNDECODED = "\ufffd"
GO_MAJOR_VERSION = re.compile(r"[/.]v\d+$")


class Trees:
    def __init__(self, checkout: Path, prefix: str, tip: str, objects: Popen[bytes]) -> None:
        self._checkout = checkout
        self._prefix = prefix
        self._tip = tip
        self._objects = objects
        # One commit's new manifest is the old one of the next commit to change it.
        self.declared = lru_cache(maxsize=256)(self._declared)

    def is_gone(self, path: str, commit: str) -> bool:
        """Whether the path is absent after the commit, and has not come back since."""
        names = [f"{at}:{self._prefix}{path}" for at in (commit, self._tip)]
        can_ask = names[0].isprintable() and UNDECODED not in path  # git would not find a path that was garbled
        return can_ask and all(self._read(name)[0] == "missing" for name in names)

    @cached_property
    def current_dependencies(self) -> frozenset[str]:
        """What any manifest of the project declares today."""
        names: set[str] = set()
        for entry in (git(self._checkout, "ls-tree", "-r", "-z", self._tip) or "").split("\0"):
            summary, _, path = entry.partition("\t")
            if is_manifest(path):
                names |= self.declared(path, summary.split()[-1]) or set()
        return frozenset(names)

    def _declared(self, path: str, blob: str) -> frozenset[str] | None:
        """The dependencies in one version of a manifest, or None if that cannot be read."""
        if not is_manifest(path):  # the old name of a file that was renamed to a manifest
            return None
        kind, content = self._read(blob)
        if kind != "blob":
            return None
        try:
            manifest = parse(path, content)
        except ManifestError:  # a broken file must not look as if it were emptied
            return None
        if manifest.ecosystem in DEPLOYMENT:
            return None
        names = (_common_name(name, manifest.ecosystem) for name in manifest.dependencies)
        return frozenset(name for name in names if 0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable())

    def _read(self, name: str) -> tuple[str, bytes]:
        """An object's kind and its content, cut just past the largest manifest. The kind is "" if git gave up."""
        requests, replies = self._objects.stdin, self._objects.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(f"{name}\n".encode())
            requests.flush()
        header = replies.readline().decode(errors="replace").split() or [""]
        if not header[-1].isdigit():
            return header[-1], b""
        _, kind, size = header
        content = replies.read(min(int(size), MAX_MANIFEST_BYTES + 1))
        unread = int(size) + len("\n") - len(content)
        while unread and (skipped := replies.read(min(unread, MAX_MANIFEST_BYTES))):
            unread -= len(skipped)
        return kind, content


def _common_name(dependency: str, ecosystem: str) -> str:
    """Without a Java artifact's group, or a Go module's major version, since raising that is only a bump."""
    if ecosystem == "java":
        dependency = re.split("[/:]", dependency)[-1]
    return GO_MAJOR_VERSION.sub("", dependency).lower()
