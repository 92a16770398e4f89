"""Measure search on labelled queries, or fit its weights. fit/README.md gives the data's format and sources.

python fit/relevance.py measure DATA
python fit/relevance.py fit DATA
"""

import argparse
import json
import re
import runpy
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sqlalchemy import Column, Integer, MetaData, Table, Text, insert, true

from hippo_engine.database import SqliteDatabase, Time
from hippo_engine.embedding import Model, Vector
from hippo_engine.search import SearchIndex, Source, search
from hippo_engine.search.analysis import STOP_WORDS
from hippo_engine.search.candidates import Candidate
from hippo_engine.search.features import describe
from hippo_engine.search.fusion import WEIGHTS, WEIGHTS_FILE, gather, rank
from hippo_engine.search.query import Numbers, Query, read_query
from hippo_node.store.store import MIGRATIONS

# How much each set counts in a fit, whatever its size. The product is for code.
SETS = {"coding": 2, "locomo": 0.25}
PROMPTS = Path(__file__).with_name("examples") / "rules.jsonl"  # everyday ones, which should match nothing
LIMIT = 30
RIDGE = 0.0005
# The size of a near-perfect match's fitted score. Dividing by it puts relevance between 0 and 1.
FULL_SCORE = 20
SMALL_SIZES = (1, 5, 20)
QUESTIONS_PER_SIZE = 80  # for each group

Question = tuple[str, frozenset[int]]  # a query and its relevant docs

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
    """One store, and the queries that it can answer."""

    set: str
    name: str
    source: Source
    texts: list[str]
    questions: list[Question]


@dataclass(frozen=True)
class Case:
    group: Group
    query: Query
    candidates: list[Candidate]
    relevant: frozenset[int]

    @cached_property
    def features(self) -> Numbers:
        described = describe(self.query, self.candidates)
        return np.column_stack([described[name] for name in WEIGHTS])

    @cached_property
    def labels(self) -> Numbers:
        return np.array([each.doc in self.relevant for each in self.candidates]) / len(self.relevant)


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_groups(path: Path) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in read_rows(path):
        groups[row["group"]].append(row)
    return groups


def build_store(texts: list[str], model: Model, cleanup: ExitStack) -> Source:
    folder = Path(cleanup.enter_context(TemporaryDirectory()))
    (folder / "0001_empty.py").write_text("revision, down_revision = '0001', None\ndef upgrade(): pass\n")
    db = cleanup.enter_context(closing(SqliteDatabase(folder / "store.db", folder)))
    index = SearchIndex(db, documents, model)
    with db.write() as connection:
        documents.create(connection)
        for statement in runpy.run_path(str(MIGRATIONS / "0001_memories.py"))["_SEARCH_TABLES"]:
            connection.exec_driver_sql(statement)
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
            texts = [row["text"] for row in rows]
            yield Group(name, group, build_store(texts, model, cleanup), texts, questions)


def load_cases(groups: list[Group], model: Model) -> Iterator[Case]:
    for group in groups:
        for text, relevant in group.questions:
            query = read_query(text, model, [group.source])
            yield Case(group, query, gather(query, [group.source], LIMIT), relevant)


def fit(cases: list[Case]) -> dict[str, float]:
    """The weights under which a softmax over each query's candidates gives most to the relevant ones."""
    sizes = Counter(case.group.set for case in cases)
    cases = [case for case in cases if case.candidates]
    features = np.concatenate([case.features for case in cases])
    labels = np.concatenate([case.labels * SETS[case.group.set] / sizes[case.group.set] for case in cases])
    case_of = np.repeat(np.arange(len(cases)), [len(case.candidates) for case in cases])
    worth = np.bincount(case_of, labels)[case_of]

    def loss(weights: Any) -> tuple[float, Any]:
        odds = np.exp(features @ weights)
        chances = odds / np.bincount(case_of, odds)[case_of]
        total = RIDGE * weights @ weights / 2 - labels @ np.log(chances)
        return total, RIDGE * weights + (worth * chances - labels) @ features

    fitted = minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(weight / FULL_SCORE, 3) for name, weight in zip(WEIGHTS, fitted.tolist(), strict=True)}


def report_ranking(title: str, cases: list[Case], weights: Mapping[str, Mapping[str, float]]) -> None:
    """`weights` holds the weights to use for each group."""
    rows = defaultdict(list)
    for case in cases:
        matches = rank(case.query, case.candidates, LIMIT, weights[case.group.name])
        right = [match.doc in case.relevant for match in matches]
        reciprocal = 1 / (right.index(True) + 1) if any(right[:10]) else 0
        recalls = [sum(right[:count]) / len(case.relevant) for count in (5, 10)]
        rows[case.group.set].append((*recalls, reciprocal))
    for name, figures in rows.items():
        line = "recall@5 {:.3f}, recall@10 {:.3f}, MRR {:.3f}".format(*np.mean(figures, axis=0))
        print(f"{title}, {name}: {line}")


def report_plain_fusion(groups: list[Group], model: Model) -> None:
    """The usual hybrid: 0.6 of the cosine, scaled from least to greatest, and 0.4 of BM25 over its greatest."""
    recalls = defaultdict(list)
    for group in groups:
        vectors = np.array([model.embed(text) for text in group.texts])
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = porter)")
            db.executemany("INSERT INTO texts VALUES (?)", [(text,) for text in group.texts])
            for text, relevant in group.questions:
                words = [f'"{word}"' for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]
                bm25 = np.zeros(len(vectors))
                for doc, score in db.execute("SELECT rowid, -rank FROM texts(?)", [" OR ".join(words) or '""']):
                    bm25[doc - 1] = score
                cosines = vectors @ model.embed(text)
                scores = 0.6 * cosines / np.ptp(cosines) + 0.4 * bm25 / (bm25.max() or 1)
                recalls[group.set].append(len(relevant.intersection(np.argsort(-scores)[:5] + 1)) / len(relevant))
    for name, figures in recalls.items():
        print(f"Plain fusion, {name}: recall@5 {mean(figures):.3f}")


def samples(group: Group, size: int, model: Model, random: Random) -> Iterator[tuple[Source, list[Question]]]:
    """Stores of this size, each with the questions that it answers."""
    for _ in range(QUESTIONS_PER_SIZE // size):
        asked = random.sample(group.questions, size)
        kept = list({min(relevant) for _, relevant in asked})
        with ExitStack() as cleanup:
            store = build_store([group.texts[doc - 1] for doc in kept], model, cleanup)
            yield store, [(text, frozenset({kept.index(min(relevant)) + 1})) for text, relevant in asked]


def report_confidence(groups: list[Group], prompts: list[str], models: Mapping[str, Model], size: int | None) -> None:
    """How often the answer is confident, and how often anything is for a query that the store was not written for."""
    random, outcomes = Random(0), defaultdict(list)
    for group in groups:
        foreign = [text for other in groups if other is not group for text, _ in other.questions]
        stores = samples(group, size, models["Hybrid"], random) if size else [(group.source, group.questions[::3])]
        for store, questions in stores:
            for text, relevant in questions:
                trials = {
                    "answer shown": (text, relevant),
                    "another project's query": (random.choice(foreign), None),
                    "an everyday prompt": (random.choice(prompts), None),
                }
                for (mode, model), (trial, (query, wanted)) in product(models.items(), trials.items()):
                    shown = {match.doc for match in search(query, model, [store], LIMIT) if match.confident}
                    outcomes[mode, trial].append(bool(shown & wanted if wanted else shown))
    for mode in models:
        figures = ", ".join(f"{trial} {mean(outcomes[mode, trial]):.3f}" for trial in trials)
        print(f"{mode}, {f'stores of {size}' if size else 'whole stores'}: {figures}", flush=True)


def measure(groups: list[Group], prompts: list[str], models: Mapping[str, Model]) -> None:
    report_plain_fusion(groups, models["Hybrid"])
    for mode, model in models.items():
        report_ranking(mode, list(load_cases(groups, model)), {group.name: WEIGHTS for group in groups})
    for size in (*SMALL_SIZES, None):
        report_confidence([group for group in groups if group.set == "coding"], prompts, models, size)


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
            prompts = [row["text"] for row in read_rows(PROMPTS) if not row["rule"]]
            no_model = Model(cache=Path(cleanup.enter_context(TemporaryDirectory())))
            measure(groups, prompts, {"Hybrid": model, "Keyword only": no_model})


if __name__ == "__main__":
    main()
