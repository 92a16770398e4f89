"""Fits and measures how rules are told from a user's other sentences. See fit/README.md for the data's format.

python fit/rules.py gather REPOSITORIES   print the labelled real turns as rows for DATA
python fit/rules.py fit DATA              write the weights, and print cross-validated figures
python fit/rules.py measure DATA          score the product as it stands
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GroupKFold
from transfer_passages import digest, git

from hippo_node.learning.prompts.rules import LEAST_PROBABILITY, WEIGHTS, candidates, find_rules

EXAMPLES = Path(__file__).with_name("examples") / "rules.jsonl"
LABELS = EXAMPLES.with_name("rule_labels.jsonl")
REGULARISATION = 2.0
WORDING_SCALE = 0.6  # single words are held back more than the patterns, which generalise further
LEAST_GROUPS = 3  # a rarer word would only learn its own rows
FOLDS = 10

Weights = dict[str, float]


class Turn(NamedTuple):
    text: str
    rule: bool
    file: str
    group: str  # turns of one group are never on both sides of a cross-validation
    sentences: list[set[str]]  # the signs of each candidate


def gather(repositories: Path) -> None:
    """Print the turns that the labels name by digest, from the prompts that Entire keeps with each checkpoint."""
    for row in map(json.loads, LABELS.read_bytes().splitlines()):
        clone = repositories / row["repo"].replace("/", "+")
        files = git(clone, "ls-tree", "-r", row["commit"]).splitlines()
        blobs = {file.split()[2] for file in files if file.endswith("/prompt.txt")}
        prompts = (text.strip() for blob in blobs for text in git(clone, "show", blob).split("\n\n---\n\n"))
        texts = {digest(text): text for text in prompts}
        for key in row["rules"] + row["others"]:
            if key not in texts:
                raise SystemExit(f"Turn {key} is missing. Clone every branch of {row['repo']} into {clone}.")
            print(json.dumps({"text": texts[key], "rule": key in row["rules"], "group": row["repo"]}))


def read_turns(path: Path, name: str) -> list[Turn]:
    rows = map(json.loads, path.read_bytes().splitlines())
    return [
        Turn(text := row["text"], row["rule"], name, row.get("group", text), [each.signs for each in candidates(text)])
        for row in rows
    ]


def fit(turns: list[Turn]) -> Weights:
    """A label belongs to a turn, so the sentence that earned it is taken to be the one that the last fit liked best."""
    turns = [turn for turn in turns if turn.sentences]
    # Words count only if several groups have them, so that no project's own names get a weight.
    met = {(sign, turn.group) for turn in turns for signs in turn.sentences for sign in signs}
    groups = Counter(sign for sign, _ in met)
    scales = {sign: 1.0 for sign in groups if not sign.startswith(("word ", "pair "))}
    scales |= {sign: WORDING_SCALE for sign in groups.keys() - scales.keys() if groups[sign] >= LEAST_GROUPS}
    others = [(signs, False) for turn in turns if not turn.rule for signs in turn.sentences]
    rules = [turn.sentences for turn in turns if turn.rule]
    weights = regress(others + [(signs, True) for sentences in rules for signs in sentences], scales)
    for _ in range(2):
        best = [max(sentences, key=lambda signs: log_odds(weights, signs)) for sentences in rules]
        weights = regress(others + [(signs, True) for signs in best], scales)
    return weights


def regress(rows: list[tuple[set[str], bool]], scales: Weights) -> Weights:
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform({sign: scales[sign] for sign in signs & scales.keys()} for signs, _ in rows)
    model = LogisticRegression(C=REGULARISATION, max_iter=1000).fit(table, [label for _, label in rows])
    fitted = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    return {"bias": model.intercept_[0]} | {sign: weight * scales[sign] for sign, weight in fitted}


def log_odds(weights: Weights, signs: set[str]) -> float:
    return weights["bias"] + sum(weights.get(sign, 0.0) for sign in signs)


def cross_validated(turns: list[Turn]) -> np.ndarray:
    """Each turn's probability, by a fit that left it out."""
    odds = np.zeros(len(turns))
    folds = GroupKFold(FOLDS, shuffle=True, random_state=0)
    for fitted, left_out in folds.split(turns, groups=[turn.group for turn in turns]):
        weights = fit([turns[row] for row in fitted])
        odds[left_out] = [max((log_odds(weights, s) for s in turns[row].sentences), default=-30) for row in left_out]
    return 1 / (1 + np.exp(-odds))


def report(turns: list[Turn], found: list[bool]) -> None:
    for file in dict.fromkeys(turn.file for turn in turns):
        pairs = [(turn.rule, said) for turn, said in zip(turns, found, strict=True) if turn.file == file]
        precision, recall, f1, _ = precision_recall_fscore_support(*zip(*pairs, strict=True), average="binary")
        print(
            f"{file}: {len(pairs)} turns, {sum(rule for rule, _ in pairs)} rules, {pairs.count((True, True))} found,"
            f" {pairs.count((False, True))} false; precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["gather", "fit", "measure"])
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    if args.action == "gather":
        gather(args.data)
        return
    turns = [turn for path in sorted(args.data.glob("rules*.jsonl")) for turn in read_turns(path, path.name)]
    if args.action == "measure":
        report(turns, [bool(find_rules(turn.text)) for turn in turns])
        return
    turns += read_turns(EXAMPLES, "examples")
    report(turns, list(cross_validated(turns) >= LEAST_PROBABILITY))
    weights = {sign: round(weight, 3) for sign, weight in sorted(fit(turns).items()) if abs(weight) >= 0.01}
    WEIGHTS.write_text(json.dumps(weights, indent=0, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
