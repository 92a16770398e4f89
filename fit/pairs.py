"""Fit and measure the comparison of two texts.

    python fit/pairs.py fit             # rewrites the weights from examples/pairs.jsonl, and scores pairs_check.jsonl
    python fit/pairs.py measure DATA    # figures on DATA/heuristics/pairs.jsonl, which the fit never sees
    python fit/pairs.py alarms DATA     # every pair of neighbours in ordinary text that is not called distinct

fit/README.md gives the layout of DATA.
"""

import argparse
import json
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support

from hippo_engine.compare import CANDIDATE_COSINE, Relation, compare, same_lesson
from hippo_engine.compare.difference import difference
from hippo_engine.compare.judge import WEIGHTS, Odds, features
from hippo_engine.compare.statement import read
from hippo_engine.embedding import Model, Vector

EXAMPLES = Path(__file__).parent / "examples" / "pairs.jsonl"
CHECK = EXAMPLES.with_name("pairs_check.jsonl")
ORDINARY_TEXT = ("transfer/items.jsonl", "coding/corpus.jsonl", "locomo/corpus.jsonl")
NEIGHBOURS = 8
MODEL = Model()

Row = dict[str, str]


def rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def vector(text: str) -> Vector:
    found = MODEL.embed(text)
    if found is None:
        raise SystemExit("The embedding model is damaged. Run `hippo embed`.")
    return found


def cosine(row: Row) -> float:
    return float(vector(row["a"]) @ vector(row["b"]))


def fit() -> None:
    examples = rows(EXAMPLES)
    labels = [
        {"conflict": "conflict", "duplicate": "duplicate", "lesson": "duplicate"}.get(row["label"], "other")
        for row in examples
    ]
    table = [features(difference(read(row["a"]), read(row["b"])), cosine(row)) for row in examples]
    model = LogisticRegression(C=1, max_iter=1000).fit([list(found.values()) for found in table], labels)
    fitted = dict(zip(model.classes_, np.c_[model.intercept_, model.coef_], strict=True))
    weights = {
        label: dict(zip(["bias", *table[0]], (fitted[label] - fitted["other"]).round(2).tolist(), strict=True))
        for label in Odds._fields
    }
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


def judged(row: Row, with_model: bool) -> str:
    """What sleep would find: with the model, it compares only texts that are close enough."""
    if with_model and cosine(row) < CANDIDATE_COSINE:
        return Relation.DISTINCT.value
    return compare(row["a"], row["b"], cosine(row) if with_model else None).relation.value


def measure(pairs: list[Row]) -> None:
    labels = np.array([row["label"].replace("lesson", "duplicate") for row in pairs])
    for with_model in (True, False):
        print("with the model" if with_model else "without the model")
        found = np.array([judged(row, with_model) for row in pairs])
        for label in sorted({"conflict", "duplicate", "recurrence"} & set(labels)):
            figures = precision_recall_fscore_support(labels == label, found == label, average="binary")
            print("  {:<10} precision {:.2f}  recall {:.2f}  F1 {:.2f}".format(label, *figures))
        print(f"  conflicts kept {np.isin(found[labels == 'conflict'], ['conflict', 'distinct']).mean():.3f}")
    joined = np.array([same_lesson(row["a"], row["b"], cosine(row)) for row in pairs])
    shares = (f"{joined[labels == label].sum()} of {(labels == label).sum()} {label}" for label in sorted(set(labels)))
    print("one lesson:", ", ".join(shares))


def neighbours(texts: list[str]) -> list[tuple[str, str, float]]:
    vectors = np.array([vector(text) for text in texts])
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    nearest = np.argsort(-cosines)[:, :NEIGHBOURS]
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(nearest) for j in row if cosines[i, j] >= CANDIDATE_COSINE}
    return [(texts[i], texts[j], float(cosines[i, j])) for i, j in sorted(pairs)]


def alarms(path: Path) -> None:
    pairs = neighbours(list(dict.fromkeys(row["text"] for row in rows(path))))
    start = time.process_time()
    comparisons = [compare(*pair) for pair in pairs]
    seconds = time.process_time() - start
    for (a, b, _), comparison in zip(pairs, comparisons, strict=True):
        if comparison.relation is not Relation.DISTINCT:
            print(f"{comparison.relation.value} ({comparison.reason})\n  {a!r}\n  {b!r}")
    counts = Counter(comparison.relation.value for comparison in comparisons)
    print(f"{path}: {len(pairs)} pairs, {dict(counts)}, {1000 * seconds / max(1, len(pairs)):.2f} ms of CPU a pair\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("fit")
    for command in ("measure", "alarms"):
        commands.add_parser(command).add_argument("data", type=Path)
    args = parser.parse_args()
    MODEL.download()
    if args.command == "fit":
        fit()
        measure(rows(CHECK))
    elif args.command == "measure":
        measure(rows(args.data / "heuristics" / "pairs.jsonl"))
    else:
        for name in ORDINARY_TEXT:
            alarms(args.data / name)


if __name__ == "__main__":
    main()
