"""Plant the real names of real repositories in a harmless lesson, and count how many the gate lets through.

    python fit/gate_planted.py FOLDER [--show]

FOLDER holds checkouts as OWNER/NAME. Symbols come from Universal Ctags, and files and authors from git, so the names
do not depend on how the profile reads a project. Each goes into a field, and takes a spelling, drawn by chance.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from gate import report

from hippo_node.model import Memory, new_memory
from hippo_node.project.profile import Profiler
from hippo_node.sharing.gate.examine import examine

NAMES_PER_SORT = 60
LESSON = "Always flush {} before the process exits, or the last batch is lost."
LANGUAGES = "Python,JavaScript,TypeScript,Go,Rust,Java,Kotlin,Ruby,C,C++,Sh"
DEFINITIONS = {"class", "interface", "struct", "enum", "function", "func", "method"}
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def output(checkout: Path, *command: str, stdin: str = "") -> list[str]:
    done = subprocess.run(command, cwd=checkout, input=stdin, capture_output=True, errors="replace", check=True)
    return done.stdout.splitlines()


def real_names(checkout: Path) -> dict[str, set[str]]:
    paths = output(checkout, "git", "ls-files")
    ctags = ("ctags", f"--languages={LANGUAGES}", "--extras=-{anonymous}", "--output-format=json", "-L", "-")
    tags = map(json.loads, output(checkout, *ctags, stdin="\n".join(paths)))
    symbols = {tag["name"] for tag in tags if tag.get("kind") in DEFINITIONS and tag["name"].isidentifier()}
    files = {Path(path).name for path in paths}
    return {
        "repository and owner": {checkout.name, checkout.parent.name},
        "authors": {name for name in output(checkout, "git", "log", "--format=%an") if "bot" not in name.lower()},
        "symbols of several words": {name for name in symbols if len(WORD.findall(name)) > 1},
        "symbols of one word": {name for name in symbols if len(WORD.findall(name)) == 1},
        "file names": files,
        "paths": set(paths) - files,
    }


def planted(name: str, chance: random.Random) -> tuple[str, Memory]:
    spellings = [name, name.lower(), name.upper()]
    if name.isidentifier() and (words := WORD.findall(name)):
        spellings += ["_".join(words).lower(), "-".join(words).lower(), "".join(map(str.title, words))]
    spelled, field = chance.choice(spellings), chance.choice(["text", "tag", "signature"])
    text = LESSON.format(spelled if field == "text" else "the buffer")
    tags, signature = (spelled,) * (field == "tag"), f"KeyError: {spelled}" * (field == "signature")
    return f"{spelled} in the {field}", new_memory(
        text, datetime.now(UTC), written_by="person", tags=tags, error_signature=signature
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print the names that get through")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance, through = random.Random(args.seed), defaultdict(list)
    for checkout in sorted(args.folder.glob("*/*")):
        with tempfile.TemporaryDirectory() as cache:
            profiles = [Profiler(checkout, Path(cache)).current()]
        if examine(planted("buffer", random.Random(0))[1], profiles).outcome != "clear":
            raise SystemExit(f"The lesson is stopped in {checkout} with no name in it, so it would prove nothing.")
        for sort, names in real_names(checkout).items():
            for name in chance.sample(sorted(names), min(len(names), NAMES_PER_SORT)):
                description, draft = planted(name, chance)
                passes = examine(draft, profiles).outcome == "clear"
                through[f"{sort} let through"].append(passes)
                if passes and args.show:
                    print(sort, checkout.name, description, sep="\t")
    report(through)


if __name__ == "__main__":
    main()
