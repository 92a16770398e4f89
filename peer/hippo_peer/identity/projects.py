"""How a project is known to a circle: by a salted hash of its git origin, so that ten clones are one project."""

import re
from hashlib import sha256

from hippo_engine.git import git
from hippo_engine.local.project import Project
from hippo_peer.views import ProjectRef

_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://")


def project_ref(project: Project) -> ProjectRef:
    origin = git(project.root, "config", "--get", "remote.origin.url") or ""
    return ProjectRef(project.id, project.name, normalise_origin(origin))


def normalise_origin(url: str) -> str:
    """Return a git URL as `host/path` in lower case, alike for HTTPS and SSH, with no credentials.

    Empty for a folder on this machine.
    """
    rest, is_url = _SCHEME.subn("", url.strip().lower())
    authority, _, path = rest.partition("/")
    host, colon, after_colon = authority.rpartition("@")[2].partition(":")
    if not host or not (is_url or colon):
        return ""
    if not is_url:  # as scp writes it: a path follows the colon, where a URL has a port
        path = f"{after_colon}/{path}"
    return f"{host}/{path.partition('?')[0].strip('/')}".removesuffix(".git")


def project_id(circle_id: str, project: ProjectRef) -> str:
    return salted_id(bytes.fromhex(circle_id), fingerprint(project)).hex()


def fingerprint(project: ProjectRef) -> bytes:
    return sha256((project.origin or project.id).encode()).digest()


def salted_id(circle_id: bytes, project_fingerprint: bytes) -> bytes:
    return sha256(b"hippo project" + circle_id + project_fingerprint).digest()[:16]
