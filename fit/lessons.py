"""Gathers the labelled lessons and their projects from clones, for the other scripts. See fit/README.md."""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import transfer_passages as clones
from transfer_data import EXAMPLES, SAMPLED_PATHS, rows

Row = dict[str, Any]


def plain(document: str) -> str:
    """Return the text that spans count characters in: one line, without link targets or bold marks."""
    return " ".join(clones.LINK.sub(r"\1", document).replace("**", "").split())


def lesson(clone: Path, pointer: Row) -> Row:
    """Join a pointer's parts. Each is a span of its source, or a string such as a full stop or a replaced name."""
    repo, commit, path = pointer["repo"], pointer["commit"], pointer["path"]
    command = ("show", f"{commit}:{path}") if path else ("log", "-1", "--format=%B", commit)
    source = plain(clones.git(clone, *command))
    text = "".join(part if isinstance(part, str) else source[slice(*part)] for part in pointer["parts"])
    if clones.digest(text) != pointer["digest"]:
        raise SystemExit(f"Lesson {pointer['digest']} is not at commit {commit}. Clone all of {repo} into {clone}.")
    return {"repo": repo, "text": text} | {field: pointer[field] for field in ("label", "stack", "kind")}


def project(clone: Path, repo: str, commit: str) -> Row:
    paths = clones.paths(clone, commit)
    if not paths:
        raise SystemExit(f"Commit {commit} is missing. Clone all of {repo} into {clone}.")
    return {
        "repo": repo,
        "name": repo.partition("/")[2],
        "files": sorted(random.Random(0).sample(paths, min(len(paths), SAMPLED_PATHS))),
        "dependencies": sorted(clones.dependencies(clone, commit)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, help="a folder of git clones named OWNER+NAME")
    parser.add_argument("folder", type=Path, help="where to write items.jsonl and projects.jsonl")
    arguments = parser.parse_args()

    def clone(row: Row) -> Path:
        return Path(arguments.repositories, row["repo"].replace("/", "+"))

    projects = [project(clone(row), row["repo"], row["commit"]) for row in rows(EXAMPLES / "lesson_projects.jsonl")]
    items = [lesson(clone(row), row) for row in rows(EXAMPLES / "lesson_pointers.jsonl")]
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, found in (("items.jsonl", items), ("projects.jsonl", projects)):
        (arguments.folder / name).write_text("".join(json.dumps(row) + "\n" for row in found), "utf-8")
    print(f"Wrote {len(items)} lessons of {len(projects)} projects")


if __name__ == "__main__":
    main()
