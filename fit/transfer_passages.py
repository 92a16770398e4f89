"""Turns labelled pointers into texts, from clones of the public repositories that they point into."""

import hashlib
import json
import random
import re
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path

SHORTEST, LONGEST = 50, 400
SAMPLED_SOURCES = 700
SOURCE = re.compile(r"\.(?:py|[jt]sx?|rs|go|java|kts?|swift|sh|rb|cs|cpp|[ch]|tf|ya?ml|dart|sql|md|exs?|php|vue|css)$")

CODE_BLOCK = re.compile(r"^\s*```.*?^\s*```", re.DOTALL | re.MULTILINE)
BLOCK_START = re.compile(r"\n\s*\n|\n\s*(?:[-*+]|\d+[.)])\s+|\n(?=\s*[#|])")
LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
LABEL = re.compile(
    r"^\W*(?:problem|lesson|fix|solution|rule|cause|root cause|why|note|symptom|gotcha|important|critical):\s*",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
TRAILER = re.compile(r"^(?:[\w-]+-by|closes|fixes|refs|resolves)\b.*$", re.IGNORECASE | re.MULTILINE)

# The start of a requirement in each kind of manifest. It is rough, and only has to resemble a project's profile.
REQUIREMENT = {
    "go.mod": r"^\s+(\S+) v",
    "Gemfile": r"^\s*gem ['\"]([\w-]+)",
    "requirements.txt": r"^([\w.-]+)",
    "pyproject.toml": r"^\s*\"([\w.-]+)[\[<>=~\"]",
    "pom.xml": r"<artifactId>([^<]+)",
    "build.gradle": r"[\"'][\w.-]+:([\w.-]+)[:\"']",
    "build.gradle.kts": r"\"[\w.-]+:([\w.-]+)[:\"]",
    "libs.versions.toml": r"\"[\w.-]+:([\w.-]+)[:\"]",
    "helmrelease.yaml": r"^  name: (?:&\w+ )?([\w-]+)",
    "versions.tf": r"source\s*=\s*\"\w+/(\w+)",
}


def git(clone: Path, *arguments: str, stdin: str = "") -> str:
    """The output, or nothing if the commit or the file is missing."""
    command = ["git", "-C", str(clone), *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, check=False, encoding="utf-8", errors="replace"
    ).stdout


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def passages(clone: Path, commit: str, path: str | None) -> dict[str, str]:
    """The list items and paragraphs of a file, or with no path the fix commits up to `commit`, by digest."""
    blocks = _markdown_blocks(git(clone, "show", f"{commit}:{path}")) if path else _fix_messages(clone, commit)
    return {digest(text): text for text in map(_shortened, blocks) if len(text) >= SHORTEST}


def paths(clone: Path, commit: str) -> list[str]:
    return git(clone, "ls-tree", "-rz", "--name-only", commit).split("\0")[:-1]


def source_words(clone: Path, commit: str) -> set[str]:
    sources = [path for path in paths(clone, commit) if SOURCE.search(path) and "node_modules/" not in path]
    sample = random.Random(0).sample(sources, min(len(sources), SAMPLED_SOURCES))
    contents = git(clone, "cat-file", "--batch", stdin="\n".join(f"{commit}:{path}" for path in sample))
    return set(re.findall(r"\b[A-Za-z]\w{3,40}\b", contents, re.ASCII))


def dependencies(clone: Path, commit: str) -> set[str]:
    found: set[str] = set()
    for path in paths(clone, commit):
        name = path.rpartition("/")[2]
        if "node_modules/" in path or name not in {"package.json", "Cargo.toml", *REQUIREMENT}:
            continue
        manifest = git(clone, "show", f"{commit}:{path}")
        if name in REQUIREMENT:
            found.update(re.findall(REQUIREMENT[name], manifest, re.MULTILINE))
            continue
        try:
            tables = json.loads(manifest) if name == "package.json" else tomllib.loads(manifest)
        except ValueError:  # templates and test fixtures
            continue
        found.update(*(tables.get(key, ()) for key in ("dependencies", "devDependencies", "dev-dependencies")))
    return found


def _markdown_blocks(document: str) -> Iterator[str]:
    for block in BLOCK_START.split(CODE_BLOCK.sub("", document)):
        if not block.lstrip().startswith(("#", "|", "<", "---")):
            yield LABEL.sub("", LINK.sub(r"\1", block).replace("**", "").lstrip("->* \n"))


def _fix_messages(clone: Path, commit: str) -> Iterator[str]:
    for message in git(clone, "log", "-z", "--no-merges", "--max-count=3000", "--format=%B", commit).split("\0"):
        subject, _, body = TRAILER.sub("", message).partition("\n")
        if subject.lower().startswith("fix") and body.strip():
            subject = re.sub(r"\s*\(#\d+\)", "", subject).rstrip(".")
            yield subject + ". " + body.strip().split("\n\n")[0]


def _shortened(block: str) -> str:
    """As many whole sentences as fit."""
    text = ""
    for sentence in SENTENCE_END.split(" ".join(block.split())):
        if len(text) + len(sentence) > LONGEST:
            break
        text = f"{text} {sentence}".lstrip()
    return text
