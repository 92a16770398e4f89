"""Fits and measures how commits are judged. See docs/git-learning.md for the data's format.

python fit/commits.py gather CLONES   print the labelled commits as rows for DATA
python fit/commits.py fit DATA        write the lesson weights, and print cross-validated figures
python fit/commits.py measure DATA    score the product as it stands
python fit/commits.py words CLONE...  write the list of ordinary words
"""

import argparse
import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from hippo_engine import embedding
from hippo_engine.git import git
from hippo_node.history import Commit, lesson_of, migrations_of, read_commits
from hippo_node.history.lessons import WEIGHTS, is_candidate, signs
from hippo_node.history.message import parse_message
from hippo_node.history.names import stems, word_list

Row = dict[str, Any]

EXAMPLES = Path(__file__).with_name("examples")
DATA = Path(str(WEIGHTS)).parent
REGULARISATION = 0.15
LEAST_PROBABILITY = 0.4
VOCABULARY_ENTRIES = 22_000  # the vocabulary is ordered by frequency, and its tail is mostly proper names
WORDS_HEADER = """\
# Ordinary words, without their regular forms. Written by `fit/commits.py words`: the commoner whole words in the
# vocabulary of all-MiniLM-L6-v2 (Apache-2.0), and words that the commit messages of many projects share.
"""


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
    weights["threshold"] = np.log(LEAST_PROBABILITY / (1 - LEAST_PROBABILITY)) - model.intercept_[0]
    rounded = {name: round(float(weight), 2) for name, weight in weights.items()}
    (DATA / WEIGHTS.name).write_text(json.dumps(rounded, indent=2) + "\n", encoding="utf-8")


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


def write_words(clones: list[Path]) -> None:
    tokenizer = hf_hub_download(embedding.REPOSITORY, "tokenizer.json", revision=embedding.REVISION)
    vocabulary = json.loads(Path(tokenizer).read_bytes())["model"]["vocab"]
    words = {word for word, rank in vocabulary.items() if rank < VOCABULARY_ENTRIES and re.fullmatch("[a-z]{2,}", word)}

    projects: Counter[str] = Counter()
    for clone in clones:
        messages = (parse_message(commit.message) for commit in read_commits(clone, since=None))
        prose = " ".join(sentence for message in messages for sentence in (message.subject, *message.body))
        projects.update(set(re.findall(r"(?<![\w./`@-])[a-z]{2,}(?![\w/`-])", prose)))
    words |= {word for word, count in projects.items() if count >= len(clones) / 2}

    words -= word_list("tools")
    roots = {word for word in words if stems(word) & words == {word}}
    kept = sorted(roots | {word for word in words if stems(word).isdisjoint(roots)})
    (DATA / "ordinary.txt").write_text(WORDS_HEADER + textwrap.fill(" ".join(kept), 120) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=("gather", "fit", "measure", "words"))
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    if arguments.job == "words":
        write_words(arguments.folders)
    else:
        {"gather": gather, "fit": fit, "measure": measure}[arguments.job](arguments.folders[0])


if __name__ == "__main__":
    main()
