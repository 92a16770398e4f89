"""Loads the labelled texts that the transfer score is fitted on, each with its project."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transfer_passages as clones

from hippo_node.sharing.transfer.features import IDENTIFIERS, TOKEN, Surroundings, Vocabulary, shape_of

EXAMPLES = Path(__file__).parent / "examples"
SAMPLED_PATHS = 300
FEWEST_OWNERS = 4  # a word that so many unrelated people write is nobody's private name
ADDRESS = re.compile(r"\.(?:com|org|io|dev)\b")  # links are not words
WRITTEN_GROUPS = 20
LABELS = ("universal", "doubtful", "local")


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    source: str  # benchmark, pointers or written
    owner: str  # one owner's repositories resemble each other, so they stay in one fold
    views: tuple[Surroundings, ...]  # its project with a sample of its paths, with all of them, and no project


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def benchmark(folder: Path) -> list[Example]:
    """The benchmark gives only a sample of each project's paths, so that stands for all of them too."""
    views = {
        project["repo"]: _views(project["name"], project["files"], project["files"], project["dependencies"])
        for project in rows(folder / "projects.jsonl")
    }
    return [
        Example(row["text"], row["label"], "benchmark", row["repo"].partition("/")[0], views[row["repo"]])
        for row in rows(folder / "items.jsonl")
    ]


def pointed_at(repositories: Path) -> tuple[list[Example], Vocabulary]:
    """The texts that the pointers name, and the vocabulary of their repositories, which uses no labels."""
    examples: list[Example] = []
    words, identifiers = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for row in rows(EXAMPLES / "transfer_pointers.jsonl"):
        clone, commit = repositories / row["repo"].replace("/", "+"), row["commit"]
        paths = clones.paths(clone, commit) if clone.is_dir() else []
        if not paths:
            print(f"Skipping {row['repo']}: no clone with commit {commit[:12]}")
            continue
        owner, name = row["repo"].split("/")
        sample = random.Random(0).sample(paths, min(len(paths), SAMPLED_PATHS))
        views = _views(name, sample, paths, clones.dependencies(clone, commit))
        for file in row["files"]:
            texts = clones.passages(clone, commit, file["path"])
            examples += [Example(texts[d], label, "pointers", owner, views) for label in LABELS for d in file[label]]
            words[owner].update(TOKEN.findall(" ".join(texts.values()).lower()))
        identifiers[owner].update(word for word in clones.source_words(clone, commit) if shape_of(word) in IDENTIFIERS)
    return examples, Vocabulary(_widespread(words.values()), _widespread(identifiers.values()))


def written(hosts: list[Example]) -> list[Example]:
    """These have no project, so each borrows one: a note shares some words with any project's paths by chance."""
    pick = random.Random(0).choice
    return [
        Example(row["text"], row["label"], "written", f"written {number % WRITTEN_GROUPS}", pick(hosts).views)
        for number, row in enumerate(rows(EXAMPLES / "transfer_written.jsonl"))
    ]


def _views(name: str, sample: list[str], paths: list[str], dependencies: Iterable[str]) -> tuple[Surroundings, ...]:
    return Surroundings.of(name, sample, dependencies), Surroundings.of(name, paths, dependencies), Surroundings()


def _widespread(by_owner: Iterable[set[str]]) -> frozenset[str]:
    owners = Counter(word for words in by_owner for word in words)
    widespread = (word for word, count in owners.items() if count >= FEWEST_OWNERS)
    return frozenset(word for word in widespread if word.isascii() and not ADDRESS.search(word))
