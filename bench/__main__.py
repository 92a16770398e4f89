"""Measure speed and memory, print a Markdown table, and draw a plot."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from bench import commands, global_store, hook, imports, sync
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
    "global": global_store.large,
    "imports": imports.run,
    "sync": lambda stores, sizes: sync.run(quick=sizes != SIZES),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--quick", action="store_true", help="stop at 10,000 memories")
    parser.add_argument("--texts", type=Path, help='JSON Lines of {"content": ...}; default: Python\'s docstrings')
    parser.add_argument("--other", type=Path, metavar="HIPPO", help="another executable to give the same commands")
    parser.add_argument("--plot", type=Path, default=Path("build/bench.png"), help="default: %(default)s")
    options = parser.parse_args()
    parts = PARTS | {
        "warm": partial(commands.warm, other=options.other and options.other.absolute(), plot=options.plot)
    }
    stores = Stores(options.texts)
    print("| Work | Measured | Target |\n|---|---|---|")
    for name in options.only:
        for row in parts[name](stores, SIZES[:-1] if options.quick else SIZES):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":  # the sync benchmark's workers import this module again
    main()
