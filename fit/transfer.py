"""Cross-validates the transfer score, and with --write refits its weights. See fit/README.md."""

import argparse
import gzip
import json
import math
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import transfer_data
from scipy import sparse, special
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from sklearn.model_selection import GroupKFold
from transfer_data import Example

from hippo_engine.embedding import Model
from hippo_node.sharing import transfer
from hippo_node.sharing.transfer.features import Vocabulary, read
from hippo_node.sharing.transfer.score import SHARE_THRESHOLD
from hippo_node.sharing.transfer.wording import WEIGHTS_FILE, Weights, term_values

FOLDS = 5
FEWEST_OWNERS_OF_A_TERM = 3
INVERSE_PENALTY = 0.4
# One penalty covers all features, so the scale of each block sets how freely it is fitted.
TERM_SCALE, SIGN_SCALE, VECTOR_SCALE = 3.3, 0.5, 1.5
DOUBTFUL_WEIGHT = 0.5  # doubtful texts are fitted as universal, and never measured
WRITTEN_WEIGHT = 1.5  # they are the only short notes and chat turns, which are much of real input
VIEWS = ("sampled paths", "all paths", "no project")
ALL_SOURCES = ("benchmark", "pointers", "written")


class Problem:
    """The examples as matrices, one for each view of their projects."""

    def __init__(self, examples: list[Example], vocabulary: Vocabulary, model: Model) -> None:
        self.labels = np.array([example.label for example in examples])
        self.sources = np.array([example.source for example in examples])
        self.owners = np.array([example.owner for example in examples])
        self.vectors = np.array([model.embed(example.text) for example in examples])

        readings = [[read(e.text, e.views[view], vocabulary) for e in examples] for view in range(len(VIEWS))]
        self.rarity = rarity([reading.terms for reading in readings[0]], examples)
        terms = DictVectorizer().fit([self.rarity])
        self.terms = [terms.transform([term_values(r.terms, self.rarity) for r in view]) for view in readings]
        signs = DictVectorizer().fit([reading.signs for view in readings for reading in view])
        self.sign_names = signs.feature_names_
        self.signs = [signs.transform([reading.signs for reading in view]) for view in readings]

    def matrices(self, with_vector: bool) -> list[sparse.csr_array]:
        vectors = [sparse.csr_array(self.vectors * VECTOR_SCALE)] if with_vector else []
        return [
            sparse.hstack([terms * TERM_SCALE, signs * SIGN_SCALE, *vectors], format="csr")
            for terms, signs in zip(self.terms, self.signs, strict=True)
        ]

    def fit(self, matrices: list[sparse.csr_array], rows: np.ndarray) -> LogisticRegression:
        labels, sources = (np.tile(column[rows], len(matrices)) for column in (self.labels, self.sources))
        weights = np.select([labels == "doubtful", sources == "written"], [DOUBTFUL_WEIGHT, WRITTEN_WEIGHT], 1)
        stacked = sparse.vstack([matrix[rows] for matrix in matrices])
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
        return regression.fit(stacked, labels != "local", weights / len(matrices))

    def cross_validate(self, with_vector: bool, sources: tuple[str, ...]) -> np.ndarray:
        """Each example's score in each view, from weights fitted without any text of its owner."""
        matrices = self.matrices(with_vector)
        scores = np.zeros((len(VIEWS), len(self.labels)))
        for train, test in GroupKFold(FOLDS).split(self.labels, groups=self.owners):
            fitted = self.fit(matrices, train[np.isin(self.sources[train], sources)])
            scores[:, test] = [special.expit(fitted.decision_function(matrix[test])) for matrix in matrices]
        return scores

    def figures(self, scores: np.ndarray, source: str) -> str:
        rows = (self.sources == source) & (self.labels != "doubtful")
        truth, shared = self.labels[rows] == "universal", scores[rows] >= SHARE_THRESHOLD
        return (
            f"{source}: AUC {roc_auc_score(truth, scores[rows]):.3f}, "
            f"precision {precision_score(truth, shared):.2f}, recall {recall_score(truth, shared):.2f}"
        )

    def weights(self, with_vector: bool) -> Weights:
        fitted = self.fit(self.matrices(with_vector), np.arange(len(self.labels)))
        terms, signs, vector = np.split(fitted.coef_[0], np.cumsum([len(self.rarity), len(self.sign_names)]))
        terms, signs, vector = terms * TERM_SCALE, signs * SIGN_SCALE, vector * VECTOR_SCALE
        return Weights(
            bias=round(fitted.intercept_[0], 3),
            signs=dict(zip(self.sign_names, signs.round(3).tolist(), strict=True)),
            terms=terms.round(2).tolist(),
            vector=vector.round(2).tolist(),
            usual_terms=round((self.terms[0] @ terms).mean(), 3),
            usual_vector=round((self.vectors @ vector).mean(), 3) if with_vector else 0.0,
        )


def rarity(terms: list[frozenset[str]], examples: list[Example]) -> dict[str, float]:
    """Inverse document frequency, in the sorted order that DictVectorizer gives its columns."""
    owners = defaultdict(set)
    for found, example in zip(terms, examples, strict=True):
        for term in found:
            owners[term].add(example.owner)
    texts = Counter(term for found in terms for term in found)
    kept = sorted(term for term in owners if len(owners[term]) >= FEWEST_OWNERS_OF_A_TERM)
    return {term: round(1 + math.log(len(examples) / texts[term]), 1) for term in kept}


def report(problem: Problem) -> None:
    print(*sorted(Counter(zip(problem.sources.tolist(), problem.labels.tolist(), strict=True)).items()), sep="\n")
    for sources in (("benchmark",), ("benchmark", "written"), ("benchmark", "pointers")):
        scores = problem.cross_validate(True, sources)[0]
        print(f"Fitted on {' and '.join(sources)}", *(problem.figures(scores, s) for s in ALL_SOURCES), sep="\n  ")
    for with_vector in (True, False):
        for view, scores in zip(VIEWS, problem.cross_validate(with_vector, ALL_SOURCES), strict=True):
            title = f"Fitted on all, {'with' if with_vector else 'without'} the vector, {view}"
            print(title, *(problem.figures(scores, source) for source in ALL_SOURCES), sep="\n  ")


def write(problem: Problem, vocabulary: Vocabulary) -> None:
    data = {
        "words": sorted(vocabulary.words),
        "identifiers": sorted(vocabulary.identifiers),
        "terms": list(problem.rarity),
        "rarity": list(problem.rarity.values()),
        "with_vector": asdict(problem.weights(with_vector=True)),
        "without_vector": asdict(problem.weights(with_vector=False)),
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), mtime=0)
    Path(transfer.__file__).with_name(WEIGHTS_FILE).write_bytes(packed)
    print(f"Wrote {len(packed):,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=Path, help="a folder with items.jsonl and projects.jsonl")
    parser.add_argument("repositories", type=Path, help="a folder of git clones named OWNER+NAME")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()

    pointed_at, vocabulary = transfer_data.pointed_at(arguments.repositories)
    real = transfer_data.benchmark(arguments.benchmark) + pointed_at
    model = Model()
    model.download()
    problem = Problem(real + transfer_data.written(real), vocabulary, model)
    if arguments.write:
        write(problem, vocabulary)
    report(problem)


if __name__ == "__main__":
    main()
