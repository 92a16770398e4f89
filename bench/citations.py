"""Write lessons about an old commit of real repositories, move forward, and count those that are called stale.

    python -m bench.citations FOLDER [NAME...]

FOLDER holds git repositories with their history. Whether a lesson's code went is decided apart from the product, by
Universal Ctags and git's renames. The lessons are model-written patterns, filled with names that are drawn at random.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from hippo_engine.embedding import Model
from hippo_engine.local.project import create_project
from hippo_node.server.node import Node
from hippo_node.server.rpc.memories import inspect, remember
from hippo_proto.v1 import node_pb2 as pb
from tests.machines import git

LESSONS, COMMITS = 30, 300
KINDS = {"function", "func", "method", "member", "singletonMethod", "class", "struct", "interface", "enum"}
SOURCES = ("*.py", "*.js", "*.ts", "*.go", "*.rs", "*.rb", "*.php")
NOT_NAMES = ("__", "anonymous", "exports")  # what Ctags calls a function that has none
LANGUAGES = "Python,JavaScript,TypeScript,Go,Rust,Java,Ruby,C,PHP"
ABOUT_A_FILE = (
    "{path} is partly generated, so run the formatter after you edit it.",
    "When a test fails on Windows with ENOENT, look at `{path}` first; os.path.join is not used there.",
    "Keep {path} in step with the release notes (see https://example.com/docs/release.md).",
)
ABOUT_A_SYMBOL = (
    "{name} in {path} must not be called twice, since it keeps state.",
    "In {path}, `{name}` swallows errors. Check its result, as with JSON.parse or read_to_string.",
    "Don't log from {name}() ({path}): it runs in a hot loop.",
)
ABOUT_A_SYMBOL_ALONE = ("`{name}` is slow on large input, so cache what it returns.", "Never mock {name}() in tests.")

Definitions = dict[str, set[str]]  # the files, by name


class Subject(NamedTuple):
    path: str
    name: str  # "" for the file itself
    fate: str  # went, moved, edited or untouched


def definitions(folder: Path) -> Definitions:
    command = ["ctags", "-R", "-x", f"--languages={LANGUAGES}", "--_xformat=%N\t%F\t%K\t%{language}", "."]
    found = defaultdict(set)
    for line in subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.splitlines():
        name, path, kind, language = line.rsplit("\t", 3)
        is_a_field = kind == "member" and language != "Python"
        if kind in KINDS and not is_a_field and name.isidentifier() and not name.lower().startswith(NOT_NAMES):
            found[name].add(path.removeprefix("./"))
    # Ctags gives up on a file whose syntax is newer than it is.
    grep = ["git", "grep", "-IoE", r"^\s*(pub )?(fn|def|func|function) \w+", "--", *SOURCES]
    for line in subprocess.run(grep, cwd=folder, capture_output=True, text=True, check=False).stdout.splitlines():
        path, _, words = line.partition(":")
        found[words.split()[-1]] |= set() if words.endswith(("__", " self")) else {path}
    return found


def later_names(folder: Path, old: str, new: str) -> dict[str, str]:
    """Follow each file of the old commit through every rename. A file that is gone is left out."""
    now = {path: path for path in git(folder, "ls-tree", "-r", "--name-only", old).splitlines()}
    log = git(
        folder,
        "log",
        "--reverse",
        "--topo-order",
        "-M",
        "--diff-filter=R",
        "--name-status",
        f"{old}..{new}",
        "--format=",
    )
    present = set(git(folder, "ls-tree", "-r", "--name-only", new).splitlines())
    for _, before, after in (line.split("\t") for line in log.splitlines() if line):
        now = {first: after if last == before else last for first, last in now.items()}
    return {first: first if first in present else last for first, last in now.items() if {first, last} & present}


def subjects(folder: Path, old: str, new: str, before: Definitions, after: Definitions) -> Iterator[Subject]:
    now, edited = later_names(folder, old, new), set(git(folder, "diff", "--name-only", old, new).splitlines())

    def fate(path: str) -> str:
        return (
            "went" if path not in now else "moved" if now[path] != path else "edited" if path in edited else "untouched"
        )

    yield from (Subject(path, "", fate(path)) for path in git(folder, "ls-tree", "-r", "--name-only", old).splitlines())
    for name, paths in before.items():
        new_homes = after.get(name, set()) - {now.get(path) for path in paths}
        for path in paths:
            stayed = now.get(path) in after.get(name, ())
            yield Subject(path, name, fate(path) if stayed else "moved" if new_homes else "went")


def drawn(found: list[Subject], rng: random.Random) -> list[Subject]:
    """Draw half from what went and half from the rest, taking turns between files and symbols, and between fates."""
    pools = defaultdict(list)
    for subject in rng.sample(sorted(found), len(found)):
        if not any(word in subject.path.lower() for word in ("test", "spec", "example", "dist/", " ")):
            pools[subject.fate, bool(subject.name)].append(subject)

    def in_turn(*fates: str) -> list[Subject]:
        ranked = [(at, each) for (fate, _), pool in pools.items() if fate in fates for at, each in enumerate(pool)]
        return [subject for _, subject in sorted(ranked)]

    went = in_turn("went")[: LESSONS // 2]
    return went + in_turn("moved", "edited", "untouched")[: LESSONS - len(went)]


def measure(source: Path, scratch: Path, rng: random.Random) -> Iterator[tuple[Subject, str, pb.Memory]]:
    git(scratch, "clone", "-q", "--shared", str(source), str(folder := scratch / "work"))
    new, old = git(folder, "rev-parse", "HEAD", f"HEAD~{COMMITS}").split()
    after = definitions(folder)
    git(folder, "checkout", "-qf", old)
    before, written = definitions(folder), []
    project, _ = create_project(folder, scratch / "home")
    with closing(Node(project, scratch / "home", Model(cache=scratch / "no-model"))) as node:
        for subject in drawn(list(subjects(folder, old, new, before, after)), rng):
            is_unique = len(before.get(subject.name, ())) == 1
            patterns = ABOUT_A_SYMBOL + ABOUT_A_SYMBOL_ALONE * is_unique if subject.name else ABOUT_A_FILE
            text = rng.choice(patterns).format(**subject._asdict())
            written.append((subject, text, remember(node, node.own_caller(), pb.RememberRequest(content=text)).id))
        git(folder, "checkout", "-qf", new)
        for subject, text, id in written:
            yield subject, text, inspect(node, node.own_caller(), pb.MemoryId(id=id)).memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the repositories in it; default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mistakes", action="store_true", help="print each lesson that was misjudged")
    options = parser.parse_args()
    total = Counter[tuple[bool, bool]]()
    print("| Repository | Stale, of those whose code went | Stale, of the others |\n|---|---|---|")
    for name in options.names or sorted(path.name for path in options.folder.iterdir()):
        counts = Counter[tuple[bool, bool]]()
        with tempfile.TemporaryDirectory() as scratch:
            for subject, text, memory in measure(
                options.folder.resolve() / name, Path(scratch), random.Random(options.seed)
            ):
                went, is_stale = subject.fate == "went", memory.confidence == "stale"
                counts[went, is_stale] += 1
                if options.mistakes and went != is_stale:
                    print(f"  {subject}: {text} {list(memory.cites)} {memory.stale_reason}")
        print(_row(name, counts), flush=True)
        total += counts
    print(_row("All", total))


def _row(name: str, counts: Counter[tuple[bool, bool]]) -> str:
    cells = (f"{counts[went, True]} of {counts[went, True] + counts[went, False]}" for went in (True, False))
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    main()
