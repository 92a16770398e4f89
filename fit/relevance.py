"""Measure search on labelled queries, or fit its weights. docs/search.md gives the data's format and sources.

python fit/relevance.py measure DATA
python fit/relevance.py fit DATA
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sqlalchemy import Column, Integer, MetaData, Table, Text, insert, true

from hippo_engine.database import SqliteDatabase, Time
from hippo_engine.embedding import Model, Vector
from hippo_engine.search import SearchIndex, Source, create_search_tables, search
from hippo_engine.search.candidates import Candidate
from hippo_engine.search.features import describe
from hippo_engine.search.fusion import WEIGHTS, WEIGHTS_FILE, gather, rank
from hippo_engine.search.query import Query, read_query

SETS = ("coding", "locomo")
LIMIT = 30
RIDGE = 0.3
# The size of a near-perfect match's fitted score. Dividing by it puts relevance between 0 and 1.
FULL_SCORE = 20
SMALL_STORE = 20

documents = Table(
    "documents",
    MetaData(),
    Column("doc", Integer, primary_key=True),
    Column("content", Text),
    Column("created", Time),
)


class RememberingModel(Model):
    """Embeds each text once, however many stores and queries use it."""

    @cache  # noqa: B019
    def embed(self, text: str) -> Vector | None:
        return super().embed(text)


@dataclass(frozen=True)
class Group:
    """One store, and the queries that it can answer, each with its relevant docs."""

    set: str
    name: str
    source: Source
    questions: list[tuple[str, frozenset[int]]]


@dataclass(frozen=True)
class Case:
    group: Group
    query: Query
    candidates: list[Candidate]
    relevant: frozenset[int]


def read_groups(path: Path) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        groups[row["group"]].append(row)
    return groups


def build_store(texts: list[str], model: Model, cleanup: ExitStack) -> Source:
    folder = Path(cleanup.enter_context(TemporaryDirectory()))
    (folder / "0001_empty.py").write_text("revision, down_revision = '0001', None\ndef upgrade(): pass\n")
    db = cleanup.enter_context(closing(SqliteDatabase(folder / "store.db", folder)))
    index = SearchIndex(db, documents, model)
    with db.write() as connection:
        documents.create(connection)
        create_search_tables(connection)
        connection.execute(insert(documents), [{"content": text, "created": datetime.now(UTC)} for text in texts])
        index.add(connection, list(enumerate(texts, 1)))
    index.catch_up(len(texts))
    index.maintain()
    return Source(index, cleanup.enter_context(db.read()), true(), sequential=True)


def load_groups(data: Path, model: Model, cleanup: ExitStack) -> Iterator[Group]:
    for name in SETS:
        queries = read_groups(data / name / "queries.jsonl")
        for group, rows in read_groups(data / name / "corpus.jsonl").items():
            docs = {row["id"]: doc for doc, row in enumerate(rows, 1)}
            questions = [(row["query"], frozenset(docs[key] for key in row["relevant"])) for row in queries[group]]
            yield Group(name, group, build_store([row["text"] for row in rows], model, cleanup), questions)


def load_cases(groups: list[Group], model: Model) -> Iterator[Case]:
    for group in groups:
        for text, relevant in group.questions:
            query = read_query(text, model, [group.source])
            yield Case(group, query, gather(query, [group.source], LIMIT), relevant)


def fit(cases: list[Case]) -> dict[str, float]:
    """The weights under which a softmax over each query's candidates gives most to the relevant ones."""
    examples = []
    for case in filter(lambda case: case.candidates, cases):
        features = describe(case.query, case.candidates)
        labels = np.array([each.doc in case.relevant for each in case.candidates]) / len(case.relevant)
        examples.append((np.column_stack([features[name] for name in WEIGHTS]), labels))

    def loss(weights: Any) -> tuple[float, Any]:
        total, gradient = RIDGE * weights @ weights / 2, RIDGE * weights
        for features, labels in examples:
            log_chances = log_softmax(features @ weights)
            total -= labels @ log_chances
            gradient += (labels.sum() * np.exp(log_chances) - labels) @ features
        return total, gradient

    fitted = minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(weight / FULL_SCORE, 3) for name, weight in zip(WEIGHTS, fitted.tolist(), strict=True)}


def report_ranking(title: str, cases: list[Case], weights: Mapping[str, Mapping[str, float]]) -> None:
    """`weights` holds the weights to use for each group."""
    rows = defaultdict(list)
    for case in cases:
        matches = rank(case.query, case.candidates, LIMIT, weights[case.group.name])
        right = [match.doc in case.relevant for match in matches]
        reciprocal = 1 / (right.index(True) + 1) if any(right[:10]) else 0
        hit = any(match.confident and match.doc in case.relevant for match in matches)
        recalls = [sum(right[:count]) / len(case.relevant) for count in (5, 10)]
        rows[case.group.set].append((*recalls, reciprocal, hit))
    for name, figures in rows.items():
        line = "recall@5 {:.3f}, recall@10 {:.3f}, MRR {:.3f}, confident hits {:.3f}".format(*np.mean(figures, axis=0))
        print(f"{title}, {name}: {line}")


def report_false_alarms(title: str, groups: list[Group], model: Model, small: Source) -> None:
    """How often a coding query finds a confident match in a store that was not written for it."""
    coding = [group for group in groups if group.set == "coding"]
    others = [group for group in groups if group.set != "coding"]
    alarms = defaultdict(list)
    for number, group in enumerate(coding):
        stores = {
            "a conversation": others[number % len(others)].source,
            "another project": coding[number - 1].source,
        } | ({f"{SMALL_STORE} rows of another project": small} if number else {})
        for name, source in stores.items():
            for text, _ in group.questions:
                alarms[name].append(any(match.confident for match in search(text, model, [source], LIMIT)))
    print(f"{title}, false alarms:", ", ".join(f"{mean(raised):.3f} in {name}" for name, raised in alarms.items()))


def measure(groups: list[Group], model: Model, no_model: Model, small: Source) -> None:
    shipped = {group.name: WEIGHTS for group in groups}
    for title, embedder in (("Shipped weights", model), ("Keyword only", no_model)):
        report_ranking(title, list(load_cases(groups, embedder)), shipped)
        report_false_alarms(title, groups, embedder, small)


def refit(groups: list[Group], model: Model) -> None:
    cases = list(load_cases(groups, model))
    unseen = {group.name: fit([case for case in cases if case.group is not group]) for group in groups}
    report_ranking("Each group left out of its fit", cases, unseen)
    WEIGHTS_FILE.write_text(json.dumps(fit(cases), indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("measure", "fit"))
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    model = RememberingModel()
    model.download()
    with ExitStack() as cleanup:
        groups = list(load_groups(arguments.data, model, cleanup))
        if arguments.action == "fit":
            refit(groups, model)
        else:
            first = next(iter(read_groups(arguments.data / "coding" / "corpus.jsonl").values()))
            small = build_store([row["text"] for row in first[:SMALL_STORE]], model, cleanup)
            measure(groups, model, Model(cache=Path(cleanup.enter_context(TemporaryDirectory()))), small)


if __name__ == "__main__":
    main()
