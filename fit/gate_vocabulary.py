"""Count the gate's public vocabulary: what many unrelated public projects have in common is nobody's secret.

    python fit/gate_vocabulary.py SOURCES [--descriptions FILE]

SOURCES holds a git clone of each project, named OWNER+NAME; an owner counts once however many projects it has.
FILE has the one-line description of a published package on each line. The projects that were counted, with their
commits, are written to `gate_sources.txt`.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from hippo_engine.words.spelling import PIECE, key
from hippo_node.project import symbols
from hippo_node.project.names import KEY_LENGTH

OUTPUT = Path(__file__).parent.parent / "engine/hippo_engine/words/vocabulary.json.gz"
CREDITS = Path(__file__).with_name("gate_sources.txt")
FILES_PER_PROJECT, BYTES_PER_PROJECT = 150, 1_500_000

# How many owners, or how many descriptions, must have a name.
PUBLIC_WORD_OWNERS, PUBLIC_WORD_DESCRIPTIONS = 3, 3
PUBLIC_NAME_OWNERS, WIDESPREAD_OWNERS = 4, 8
CONVENTIONAL_OWNERS = 4
ORDINARY_SHARE_OF_OWNERS, ORDINARY_DESCRIPTIONS = 0.05, 20

DOTTED = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./-]*")
PROSE_WORD = re.compile(r"(?<= )[a-z]{2,}(?=[ ,.] )|(?<= )[a-z]{2,}(?= [a-z])")
HOST = re.compile(r"://(?:www\.)?([a-z0-9.-]+)")


def names_in(token: str) -> Iterator[str]:
    """Of `docs/api.v2-beta`: the path's steps, its pairs of steps, and each name between the dots."""
    steps = token.split("/")
    yield from steps
    yield from map("".join, pairwise(steps))
    for step in steps:
        yield from step.split(".")


def git(clone: Path, *args: str, stdin: str = "") -> str:
    done = subprocess.run(["git", *args], cwd=clone, input=stdin.encode(), capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def read_project(clone: Path) -> tuple[list[str], str]:
    """Every path, and the text of a fixed sample of the files, so that a large project weighs no more than a small."""
    entries = (entry.partition("\t") for entry in git(clone, "ls-tree", "-rz", "HEAD").split("\0") if entry)
    blobs = {path: about.split()[2] for about, _, path in entries if about.startswith("100")}
    readable = [blob for path, blob in blobs.items() if symbols.is_source(path) or path.endswith("ignore")]
    sample = random.Random(0).sample(readable, min(len(readable), FILES_PER_PROJECT))
    return list(blobs), git(clone, "cat-file", "--batch=", stdin="\n".join(sample))[:BYTES_PER_PROJECT]


def count_owner(clones: list[Path]) -> dict[str, set[str]]:
    tokens, prose, files, hosts = set(), set(), set(), set()
    for paths, text in map(read_project, clones):
        files.update(step for path in paths for step in path.split("/"))
        tokens.update(DOTTED.findall(text))
        prose.update(PROSE_WORD.findall(text))
        hosts.update(HOST.findall(text))
    tokens |= files
    names = {name for token in tokens for name in names_in(token)}
    names.update(".".join(host.split(".")[-2:]) for host in hosts)
    return {
        "words": {piece.lower() for piece in PIECE.findall(" ".join(tokens))},
        "names": set(map(key, names)),
        "prose": prose,
        "files": set(map(key, files)),
    }


def count_descriptions(file: Path) -> tuple[Counter[str], Counter[str]]:
    """Words in any case, and words in lower case, which leaves out proper names."""
    words, prose = Counter(), Counter()
    for line in set(file.read_text("utf-8").splitlines()):
        words.update(set(re.findall(r"[a-z]+", line.lower())))
        prose.update(set(PROSE_WORD.findall(line)))
    return words, prose


def at_least(counts: Counter[str], floor: float) -> set[str]:
    usable = (name for name, count in counts.items() if count >= floor and name.isascii() and len(name) <= KEY_LENGTH)
    return {name for name in usable if name and sum(map(str.isdigit, name)) <= 4 and not name.isdigit()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--descriptions", type=Path)
    parser.add_argument("--output", type=Path, default=OUTPUT)
    args = parser.parse_args()

    owners, counts = defaultdict(list), defaultdict(Counter)
    for clone in (clones := sorted(args.sources.iterdir())):
        owners[clone.name.partition("+")[0].lower()].append(clone)
    for owned in owners.values():
        for what, found in count_owner(owned).items():
            counts[what].update(found)
    described, in_lower_case = count_descriptions(args.descriptions) if args.descriptions else (Counter(), Counter())

    ordinary = at_least(counts["prose"], ORDINARY_SHARE_OF_OWNERS * len(owners))
    ordinary |= at_least(in_lower_case, ORDINARY_DESCRIPTIONS)
    conventional = at_least(counts["files"], CONVENTIONAL_OWNERS)
    public = at_least(counts["words"], PUBLIC_WORD_OWNERS) | at_least(counts["names"], PUBLIC_NAME_OWNERS)
    public |= at_least(described, PUBLIC_WORD_DESCRIPTIONS)
    widespread = at_least(counts["names"], WIDESPREAD_OWNERS)
    lists = {"ordinary": ordinary, "conventional": conventional, "widespread": widespread}
    lists["public"] = public.difference(*lists.values())
    args.output.write_bytes(gzip.compress(json.dumps({k: sorted(v) for k, v in lists.items()}).encode(), mtime=0))
    commits = ((clone.name.replace("+", "/"), git(clone, "rev-parse", "--short=12", "HEAD")) for clone in clones)
    CREDITS.write_text("".join(map(" ".join, commits)))
    print(f"{len(owners)} owners:", {name: len(found) for name, found in lists.items()})


if __name__ == "__main__":
    main()
