"""Fit the weights by which the gate scores a clause, and cross-validate them. See fit/README.md.

    python fit/gate_clauses.py DATA [--vectors FILE] [--write]

It learns from the tuning part of `gate_particulars.py` and the universal lessons of `examples/transfer_written.jsonl`.
A text is as particular as its worst clause. A word's weight is partly a function of its embedding, so that words which
no example has get one too, and the gate needs no model to run.
"""

import argparse
import gzip
import json
import re
from pathlib import Path

import numpy as np
from gate import read_rows
from gate_particulars import EXAMPLES, Case, draft_of, real, written
from huggingface_hub import hf_hub_download
from scipy import optimize, sparse, special

from hippo_engine.embedding import DIMENSIONS, FILES, REPOSITORY, REVISION, Model
from hippo_engine.words.spelling import fold
from hippo_engine.words.vocabulary import english, is_ordinary, vocabulary
from hippo_node.sharing.gate.clauses import PARTICULAR, WEIGHTS_FILE, clauses
from hippo_node.sharing.gate.examine import examine

FOLDS = 10
PENALTY = 1.0
VECTOR_SCALE = 2.0
REAL_WEIGHT = 2.0  # real lessons are few, and longer than the written ones
SHARPNESS = 2.0  # of the smooth maximum over a text's clauses
THRESHOLD = -0.8
THRESHOLDS = (-1.4, -1.2, -1.0, -0.8, -0.6, -0.4, -0.2, 0)

ADVICE = re.compile(
    r"(?:Always|Never|Use|Avoid|Prefer|Keep|Set|Add|Check|Make|Don't|Do not) [^,.;:(]+(?=, because|[.;] )"
)


def word_vectors(cache: Path | None) -> dict[str, np.ndarray]:
    """Embed the everyday words, and the dictionary's words that the model knows whole. It takes two minutes."""
    if cache and cache.exists():
        words, vectors = np.load(cache).values()
    else:
        model = Model()
        model.download()
        whole = json.loads(Path(hf_hub_download(REPOSITORY, FILES[0], revision=REVISION)).read_bytes())["model"][
            "vocab"
        ]
        known = sorted(filter(str.isalpha, vocabulary().ordinary | english().plain | english().namesakes))
        words = [word for word in known if is_ordinary(word) or word in whole or word.removesuffix("s") in whole]
        vectors = np.array([model.embed(word) for word in words])
        if cache:
            np.savez(cache, words, vectors)
    return dict(zip(map(str, words), vectors - vectors.mean(axis=0), strict=True))


class Problem:
    """The clauses of all texts as a matrix, in the order of their texts."""

    def __init__(self, cases: list[Case], vectors: dict[str, np.ndarray]) -> None:
        texts = [[clause.features for clause in clauses(fold(text).text)] for _, text, _ in cases]
        for (label, text, _), features in zip(cases, texts, strict=True):
            if label == "confidential" and ADVICE.match(text) and len(features) > 1:
                del features[0]  # the advice is harmless, and its reason is to blame
        rows = [features for text in texts for features in text]
        self.labels = np.array([label == "confidential" for label, _, _ in cases])
        self.owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        self.starts = np.searchsorted(self.owners, np.arange(len(texts)))
        # A word of the examples that is no English word would be somebody's name.
        self.names = sorted({name for row in rows for name in row if not name.isalpha()} | vectors.keys())
        columns = {name: column for column, name in enumerate(self.names)}
        cells = [(value, at, columns[n]) for at, row in enumerate(rows) for n, value in row.items() if n in columns]
        values, *places = zip(*cells, strict=True)
        self.matrix = sparse.csr_array((values, places), shape=(len(rows), len(columns)))
        nothing = np.zeros(DIMENSIONS)
        self.vectors = VECTOR_SCALE * np.array([vectors.get(name, nothing) for name in self.names])
        self.features = sparse.hstack([self.matrix, sparse.csr_array(self.matrix @ self.vectors)], format="csr")

    def fit(self, importance: np.ndarray) -> np.ndarray:
        """A weight for each name, by logistic regression on the smooth maximum of each text's clauses."""

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            powers = np.exp(SHARPNESS * (self.features @ weights).clip(-100, 100))
            totals = np.add.reduceat(powers, self.starts)
            scores = np.log(totals) / SHARPNESS
            errors = (importance * (special.expit(scores) - self.labels) / totals)[self.owners] * powers
            value = importance @ (np.logaddexp(0, scores) - self.labels * scores) + PENALTY / 2 * weights @ weights
            return value, self.features.T @ errors + PENALTY * weights

        found = optimize.minimize(loss, np.zeros(self.features.shape[1]), jac=True, method="L-BFGS-B", tol=1e-5).x
        return found[: len(self.names)] + self.vectors @ found[len(self.names) :]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(self.matrix @ weights, self.starts)


def cross_validate(problem: Problem, cases: list[Case], importance: np.ndarray) -> None:
    """The rules beside the score were tuned on these texts, so the shares are too kind to the whole gate."""
    folds, scores = np.arange(len(cases)) % FOLDS, np.zeros(len(cases))
    for left_out in (folds == number for number in range(FOLDS)):
        scores[left_out] = problem.scores(problem.fit(importance * ~left_out))[left_out]
    verdicts = [examine(draft_of(text), profiles) for _, text, profiles in cases]
    passes_rules = np.array([all(found.sort == PARTICULAR for found in verdict.findings) for verdict in verdicts])
    sets = np.array([label for label, _, _ in cases])
    for threshold in THRESHOLDS:
        leaves = passes_rules & (scores <= threshold)
        print(threshold, *(f"{name}: {leaves[sets == name].mean():.0%}" for name in np.unique(sets)), sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, help="an .npz file that keeps the words' embeddings between runs")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    args = parser.parse_args()

    notes = (row for row in read_rows(EXAMPLES / "transfer_written.jsonl") if row["label"] == "universal")
    cases: list[Case] = [*written("tuning"), *real("tuning", args.data), *(("notes", n["text"], []) for n in notes)]
    advice = (ADVICE.match(text) for label, text, _ in cases if label == "confidential")
    cases += [("bare advice", found[0], []) for found in advice if found]
    cases = [case for case in cases if any(clauses(fold(case[1]).text))]
    importance = np.array([REAL_WEIGHT if label.startswith("real") else 1 for label, _, _ in cases])
    problem = Problem(cases, word_vectors(args.vectors))
    if args.write:
        weights = dict(zip(problem.names, problem.fit(importance).round(2).tolist(), strict=True))
        weights["bias"] -= THRESHOLD
        WEIGHTS_FILE.write_bytes(gzip.compress(json.dumps(weights).encode(), mtime=0))
    cross_validate(problem, cases, importance)


if __name__ == "__main__":
    main()
