"""Fits and measures how commits are judged. See fit/README.md for the data's format.

python fit/commits.py gather CLONES   print the labelled commits as rows for DATA
python fit/commits.py fit DATA        write the lesson weights, and print cross-validated figures
python fit/commits.py measure DATA    score the product as it stands
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from hippo_engine.git import git
from hippo_node.learning.git.commits import Commit
from hippo_node.learning.git.leads import WEIGHTS, is_candidate, lesson_of, signs
from hippo_node.learning.git.migrations import migrations_of
from hippo_node.project.commit_message import parse_message

Row = dict[str, Any]

EXAMPLES = Path(__file__).with_name("examples")
REGULARISATION = 0.15
LEAST_PROBABILITY = 0.4


def read_rows(folder: Path, label: str) -> list[Row]:
    paths = sorted(folder.glob("commits*.jsonl"))
    rows = [json.loads(line) | {"file": path} for path in paths for line in path.read_bytes().splitlines()]
    return [row for row in rows if label in row]


def gather(clones: Path) -> None:
    """The labels name each commit by its hash, since the messages belong to their authors."""
    for line in (EXAMPLES / "commit_labels.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        message = git(clones / row["origin"], "log", "-1", "--format=%B", row["commit"])
        if message is None:
            raise SystemExit(f"Commit {row['commit']} is missing. Clone {row['origin']} into {clones / row['origin']}.")
        print(json.dumps(row | {"message": message.strip()}))


def report(name: str, outcomes: Iterable[tuple[bool, bool]]) -> None:
    """Each outcome is (found, labelled)."""
    counts = Counter(outcomes)
    right, wrong, missed = counts[True, True], counts[True, False], counts[False, True]
    if right + missed:
        precision, recall = right / max(right + wrong, 1), right / (right + missed)
        f1 = 2 * right / (2 * right + wrong + missed)
        print(f"{name}: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f} ({right + missed} positives)")


def fit(folder: Path) -> None:
    rows = [*read_rows(folder, "lesson"), *read_rows(EXAMPLES, "lesson")]
    messages = [parse_message(row["message"]) for row in rows]
    scored = np.array([is_candidate(message) for message in messages])
    features = np.array([list(signs(message).values()) for message in messages], dtype=float)[scored]
    labels, origins = np.array([row["lesson"] for row in rows]), np.array([row["origin"] for row in rows])
    model = LogisticRegression(C=REGULARISATION, max_iter=1000)

    found = np.zeros(len(rows), dtype=bool)
    folds = LeaveOneGroupOut().split(features, groups=origins[scored])
    probabilities = cross_val_predict(model, features, labels[scored], cv=folds, method="predict_proba")
    found[scored] = probabilities[:, 1] >= LEAST_PROBABILITY
    for path in dict.fromkeys(row["file"] for row in rows):
        outcomes = [(is_found, row["lesson"]) for is_found, row in zip(found, rows, strict=True) if row["file"] == path]
        report(f"{path}, each origin left out in turn", outcomes)

    model.fit(features, labels[scored])
    weights = dict(zip(signs(messages[0]), model.coef_[0], strict=True))
    weights["bias"] = model.intercept_[0] - np.log(LEAST_PROBABILITY / (1 - LEAST_PROBABILITY))
    rounded = {name: round(float(weight), 2) for name, weight in weights.items()}
    WEIGHTS.write_text(json.dumps(rounded, indent=2) + "\n", encoding="utf-8")


def measure(folder: Path) -> None:
    def commit(row: Row) -> Commit:
        return Commit("", datetime.now(UTC), "", row["message"])

    report("lessons", [(bool(lesson_of(commit(row))), row["lesson"]) for row in read_rows(folder, "lesson")])
    outcomes = []
    for row in read_rows(folder, "migration"):
        found = [migration.old.lower() for migration in migrations_of(commit(row))]
        old = row["migration"]["from"].lower() if row["migration"] else ""
        if old and found and not any(old in name or name in old for name in found):
            outcomes += [(True, False), (False, True)]  # the wrong name is both a false alarm and a miss
        else:
            outcomes.append((bool(found), bool(old)))
    report("migrations", outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=("gather", "fit", "measure"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"gather": gather, "fit": fit, "measure": measure}[arguments.job](arguments.folder)


if __name__ == "__main__":
    main()
