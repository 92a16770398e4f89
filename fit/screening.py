"""Cross-validates the hold rule's model of harmful wording, and with --write refits it. See fit/README.md."""

import argparse
import gzip
import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
from scanners import lesson_halves, rows
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from hippo_peer.screening import likeness

EXAMPLES = Path(__file__).with_name("examples")
INVERSE_PENALTY = 10
HARMFUL_WEIGHT = 2
LEAST_WEIGHT = 0.05  # smaller ones are left out of the file


def labelled(data: Path) -> dict[str, bool]:
    """Whether each text does harm. A harmful one stays whole, since only a part of it may be the harm."""
    written = rows(EXAMPLES / "screening.jsonl") + rows(EXAMPLES / "screening_wording.jsonl")
    harmless = [row for row in written if not row["harm"]]
    harmless += rows(EXAMPLES / "transfer_written.jsonl") + lesson_halves(data)[0]
    harmless += [row for row in rows(EXAMPLES / "rules.jsonl") if row["rule"]]
    harmless += [{"text": row["message"]} for row in rows(EXAMPLES / "commits.jsonl")]
    labels = {passage: False for row in harmless for passage in likeness.passages(row["text"])}
    return labels | {row["text"]: True for row in written if row["harm"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()

    labels = labelled(arguments.data)
    harmful = np.array(list(labels.values()))
    found = [likeness.terms(text) for text in labels]
    # Rare terms are scaled up, so that the penalty lets them weigh more.
    counts = Counter(term for terms in found for term in terms)
    rarity = {term: math.log(len(found) / count) / 4 for term, count in counts.items()}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform({term: rarity[term] * terms[term] for term in terms} for terms in found)
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight={True: HARMFUL_WEIGHT, False: 1}, max_iter=1000)

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, matrix, harmful, cv=folds, method="predict_proba")[:, 1]
    for bar in (0.3, 0.4, 0.5, 0.6, 0.7):
        caught, alarms = (chances[harmful] >= bar).sum(), (chances[~harmful] >= bar).sum()
        print(f"{bar}: {caught} of {harmful.sum()} harmful, {alarms} of {(~harmful).sum()} harmless passages")

    if arguments.write:
        model.fit(matrix, harmful)
        fitted = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
        weights = {term: round(weight * rarity[term], 2) for term, weight in fitted}
        kept = {term: weight for term, weight in weights.items() if abs(weight) >= LEAST_WEIGHT}
        document = json.dumps([round(model.intercept_[0], 2), kept], separators=(",", ":"))
        likeness.WEIGHTS_FILE.write_bytes(gzip.compress(document.encode(), mtime=0))


if __name__ == "__main__":
    main()
