"""Measure the privacy gate and the stack of a lesson on labelled texts.

    python fit/gate.py DATA [--repos FOLDER] [--show universal|local|stack|offers]

DATA holds `items.jsonl` (repo, text, label, stack) and `projects.jsonl` (repo, name, files, dependencies). Each project
is rebuilt from its file names and dependencies or, with --repos, is the checkout FOLDER/OWNER/NAME if there is one.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from typing import Any

from hippo_engine.words.technologies import bases, technologies
from hippo_node.model import new_memory
from hippo_node.project.profile import Profile, Profiler
from hippo_node.project.stack import lesson_stack, stack_applies
from hippo_node.sharing.gate.examine import examine
from hippo_node.sharing.gate.generalise import generalise

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def rebuild(project: Row, folder: Path) -> Path:
    for path in project["files"]:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    manifest = {"name": project["name"], "dependencies": dict.fromkeys(project["dependencies"], "*")}
    (folder / "package.json").write_text(json.dumps(manifest))
    return folder


def profiles_of(projects: list[Row], repos: Path | None) -> dict[str, Profile]:
    profiles = {}
    for project in projects:
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Path(scratch, project["name"])
            if repos is None:
                rebuild(project, checkout)
            elif (source := repos / project["repo"]).exists():
                checkout = source
            else:
                continue
            profiles[project["repo"]] = Profiler(checkout, Path(scratch, ".cache")).current()
    return profiles


def measure_gate(items: list[Row], profiles: dict[str, Profile], show: str | None) -> None:
    shares, seconds = defaultdict(list), []
    for item in items:
        draft, profile = (
            new_memory(item["text"], datetime.now(UTC), written_by="person"),
            profiles[item["repo"]],
        )
        started = time.process_time()
        verdict = examine(draft, [profile])
        seconds.append(time.process_time() - started)
        shares[f"{item['label']} texts stopped"].append(verdict.outcome != "clear")
        if verdict.outcome == "held" and (offer := generalise(draft, verdict)):
            shares["generalised wordings that pass"].append(examine(offer, [profile]).outcome == "clear")
            if show == "offers":
                print(item["text"], offer.text, sep="\n -> ")
        if item["label"] == show and (verdict.outcome == "clear") == (show == "local"):
            print(item["repo"], item["text"], *verdict.reasons, sep="\n    ")
    report(shares)
    print(f"median CPU time: {median(seconds) * 1000:.2f} ms")


def measure_stacks(items: list[Row], profiles: dict[str, Profile], show: str | None) -> None:
    """Offer each universal text to each project. It belongs where all the labels that our table knows are in use."""
    shares = defaultdict(list)
    for item in (item for item in items if item["label"] == "universal"):
        stack = lesson_stack(item["text"], (), profiles[item["repo"]].ecosystems)
        labels = set(item["stack"]) & technologies().keys()
        shares["stack labels found"] += [label in stack for label in labels]
        if not item["stack"]:
            shares["texts for any project left unrestricted"].append(not stack)
        if labels or not item["stack"]:
            for profile in profiles.values():
                where = "offered where it belongs" if labels <= profile.stack else "offered where it does not"
                shares[where].append(stack_applies(stack, profile.stack))
        if show == "stack" and set(stack) != labels | bases(labels):
            print(item["stack"], stack, item["text"])
    report(shares)


def report(shares: dict[str, list[bool]]) -> None:
    for name, outcomes in sorted(shares.items()):
        print(f"{name}: {sum(outcomes)} of {len(outcomes)} ({mean(outcomes):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repos", type=Path)
    parser.add_argument(
        "--show", choices=("universal", "local", "stack", "offers"), help="print its errors or wordings"
    )
    args = parser.parse_args()
    profiles = profiles_of(read_rows(args.data / "projects.jsonl"), args.repos)
    items = [item for item in read_rows(args.data / "items.jsonl") if item["repo"] in profiles]
    print(f"{len(items)} texts of {len(profiles)} projects")
    measure_gate(items, profiles, args.show)
    measure_stacks(items, profiles, args.show)


if __name__ == "__main__":
    main()
