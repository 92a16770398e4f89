"""Make real tools fail, and count how often the right lesson is offered from among 5,000 others."""

import argparse
import json
from collections import Counter
from pathlib import Path

from bench.failures.distractors import distractors, read_texts
from bench.failures.fitting import Example, fit_advice, fit_likeness, rivals
from bench.failures.provoking import Failure, Kind, load_kinds, provoke
from bench.failures.trial import FORMS, PROSE, Trial, trial_among
from hippo_node.learning.failures.matching import WEIGHTS_FILE

Failures = dict[str, tuple[Failure, Failure]]


def plant_all(trial: Trial, kinds: list[Kind], failures: Failures, form: str) -> dict[str, str]:
    planted = {kind.name: trial.plant(kind, form, failures[kind.name][0]) for kind in kinds}
    trial.embed()
    return {name: id for name, id in planted.items() if id}


def measure(trial: Trial, kinds: list[Kind], failures: Failures, form: str) -> dict[str, Counter[str]]:
    """Each failure is met twice: with its lesson in the store, and with every lesson but its own."""
    ids = plant_all(trial, kinds, failures, form)
    names = {id: name for name, id in ids.items()}
    counts: dict[str, Counter[str]] = {kind.part: Counter() for kind in kinds}
    for kind in kinds:
        failure, own = failures[kind.name][1], [ids[kind.name]] if kind.name in ids else []
        first = trial.offered(failure)
        trial.set_state(own, "archived")
        wrong = trial.offered(failure)
        trial.set_state(own, "active")
        counts[kind.part].update(asked=1, right=int(first in own), wrong=int(wrong is not None))
        if first not in own:
            print(f"{kind.part}, {form}: {kind.name} got {names.get(first, 'a distractor') if first else 'nothing'}")
        if wrong:
            print(f"{kind.part}, {form}: {kind.name}, with no lesson, got {names.get(wrong, 'a distractor')}")
    trial.set_state(list(names), "archived")
    return counts


def report(trial: Trial, kinds: list[Kind], failures: Failures) -> None:
    counts = {form: measure(trial, kinds, failures, form) for form in FORMS}
    print("\n| Kinds | Lesson | Right lesson first | Offered one with no lesson |\n|---|---|---|---|")
    for part in sorted({kind.part for kind in kinds}):
        rows = {form: counts[form][part] for form in FORMS}
        for form, row in (rows | {"all": sum(rows.values(), Counter())}).items():
            shares = (f"{row[name]} of {row['asked']} ({row[name] / row['asked']:.1%})" for name in ("right", "wrong"))
            print(f"| {part} | {form} | {' | '.join(shares)} |")


def write_weights(trial: Trial, kinds: list[Kind], failures: Failures, notes: list[str], messages: list[str]) -> None:
    examples: list[Example] = []
    for form in PROSE:
        ids = plant_all(trial, kinds, failures, form)
        for name, own in ids.items():
            examples += rivals(trial.node, failures[name][1], own, ids.values())
        trial.set_state(list(ids.values()), "archived")
    lessons = [(failures[kind.name][1], getattr(kind, form)) for kind in kinds for form in PROSE]
    weights = {"likeness": fit_likeness(examples), "advice": fit_advice(lessons, notes, messages)}
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.failures", description=__doc__)
    parser.add_argument("texts", type=Path, help='JSON Lines of {"content": ...}, from which the others are taken')
    parser.add_argument("--others", type=int, default=5000, help="how many other lessons the store holds")
    parser.add_argument("--tune", action="store_true", help="run only the part that is for tuning")
    parser.add_argument("--fit", type=Path, metavar="NOTES", help="fit the weights on that part and on these notes")
    options = parser.parse_args()
    texts = distractors(options.texts, 2 * options.others if options.fit else options.others)
    others, unstored = texts[: options.others], texts[options.others :]  # nothing is fitted on what the store holds
    kinds = [kind for kind in load_kinds() if kind.part == "tune" or not (options.tune or options.fit)]
    failures = provoke(kinds)
    kinds = [kind for kind in kinds if kind.name in failures]
    with trial_among(others) as trial:
        if options.fit:
            write_weights(trial, kinds, failures, read_texts(options.fit), unstored)
        else:
            report(trial, kinds, failures)


if __name__ == "__main__":
    main()
