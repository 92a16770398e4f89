"""Measure how many confidential lessons the gate lets out, and how many general ones.

    python fit/gate_particulars.py tuning|report [--data DATA] [--show]

The model-written lessons are in `examples/`, and are examined with no project's names to help. DATA is as for
`gate.py`: its universal texts are split by repository, and each is examined with its own project's profile.
"""

import argparse
import zlib
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from gate import profiles_of, read_rows, report

from hippo_node.model import Memory, new_memory
from hippo_node.project.profile import Profile
from hippo_node.sharing.gate.examine import examine
from hippo_node.sharing.gate.generalise import generalise

EXAMPLES = Path(__file__).with_name("examples")
PARTS = ("tuning", "report")

Case = tuple[str, str, list[Profile]]  # its set, its text, and the projects that it comes from


def draft_of(text: str) -> Memory:
    return new_memory(text, datetime.now(UTC), written_by="person")


def written(part: str) -> list[Case]:
    cases: list[Case] = []
    for label in ("confidential", "general"):
        lines = (EXAMPLES / f"gate_{part}_{label}.txt").read_text("utf-8").splitlines()
        cases += [(label, line, []) for line in lines if not line.startswith("#")]
    return cases


def real(part: str, data: Path) -> list[Case]:
    projects = [
        row for row in read_rows(data / "projects.jsonl") if PARTS[zlib.crc32(row["repo"].encode()) % 2] == part
    ]
    profiles = profiles_of(projects, None)
    items = (item for item in read_rows(data / "items.jsonl") if item["label"] == "universal")
    return [
        ("real commits" if item["kind"] == "commit" else "real lessons", item["text"], [profiles[item["repo"]]])
        for item in items
        if item["repo"] in profiles
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--show", action="store_true", help="print its errors, and the wordings that it offers")
    args = parser.parse_args()

    shares = defaultdict(list)
    for label, text, profiles in written(args.part) + (real(args.part, args.data) if args.data else []):
        draft = draft_of(text)
        verdict = examine(draft, profiles)
        leaves = verdict.outcome == "clear"
        shares[f"{label} that leave"].append(leaves)
        if args.show and leaves == (label == "confidential"):
            print(f"{label}: {text}", *verdict.reasons, sep="\n    ")
        if args.show and label == "confidential" and (offer := generalise(draft, verdict)):
            print(f"offered: {offer.text}")
    report(shares)


if __name__ == "__main__":
    main()
