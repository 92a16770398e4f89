"""Measure speed and memory, and print a Markdown table."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import commands, hook, sync
from bench.stores import Stores
from bench.timing import Row

SIZES = [1000, 10_000, 100_000]
PARTS: dict[str, Callable[[Stores, list[int]], Iterable[Row]]] = {
    "hook": hook.prompt,
    "hook-alone": hook.without_a_node,
    "warm": commands.warm,
    "cold": commands.cold,
    "sleep": commands.sleep,
    "idle": commands.idle,
    "sync": lambda stores, sizes: sync.run(quick=sizes != SIZES),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--quick", action="store_true", help="stop at 10,000 memories")
    parser.add_argument("--texts", type=Path, help='JSON Lines of {"content": ...}; default: Python\'s docstrings')
    options = parser.parse_args()
    stores = Stores(options.texts)
    print("| Work | Measured | Target |\n|---|---|---|")
    for part in options.only:
        for row in PARTS[part](stores, SIZES[:-1] if options.quick else SIZES):
            print(f"| {' | '.join(row)} |", flush=True)


main()
