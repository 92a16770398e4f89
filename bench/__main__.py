"""Measure speed and memory, print a Markdown table, and draw a plot."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from bench import commands, first_sleep, global_store, growth, hook, imports, listing, other, peers, plot, repo, sync
from bench.stores import Stores
from bench.timing import Row
from tests.machines import HIPPO

SIZES = [1000, 10_000, 100_000]

Part = Callable[[Stores, list[int]], Iterable[Row]]


def own_parts(curves: plot.Curves) -> dict[str, Part]:
    return {
        "hook": partial(hook.prompt, curves=curves),
        "before-tool": hook.before_a_tool,
        "hook-alone": hook.without_a_node,
        "repo": repo.run,
        "warm": partial(commands.warm, curves=curves),
        "cold": commands.cold,
        "sleep": partial(commands.sleep, curves=curves),
        "first-sleep": first_sleep.run,
        "list": listing.run,
        "idle": commands.idle,
        "global": global_store.large,
        "growth": growth.run,
        "imports": imports.run,
        "sync": lambda stores, sizes: sync.run(quick=sizes != SIZES),
        "hub": lambda stores, sizes: sync.run_hub(),
    }


def main() -> None:
    tools: dict[str, plot.Curves] = {"Hippo Mesh": defaultdict(dict)}
    parts = own_parts(tools["Hippo Mesh"])
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=[*parts, "other", "peers"], help="the parts to run")
    parser.add_argument("--quick", action="store_true", help="stop at 10,000 memories")
    parser.add_argument("--texts", type=Path, help='JSON Lines of {"content": ...}; default: Python\'s docstrings')
    parser.add_argument("--other", type=Path, metavar="HIPPO", help="another executable to give the same work")
    parser.add_argument("--other-name", default="Other tool", metavar="NAME", help="what the plot calls it")
    parser.add_argument("--basic-memory", type=Path, metavar="PROGRAM", help="Basic Memory's executable")
    parser.add_argument(
        "--coding", type=Path, metavar="FOLDER", help="the coding set, on which to compare tools over MCP"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only one in N of its queries")
    parser.add_argument("--plot", type=Path, default=Path("build/bench.png"), help="default: %(default)s")
    options = parser.parse_args()

    compared: dict[str, peers.Peer] = {"Hippo Mesh": peers.Hippo(HIPPO)}
    if options.other:
        curves = tools[options.other_name] = defaultdict(dict)
        parts["other"] = partial(other.compare, program=options.other.absolute(), curves=curves)
        compared[options.other_name] = peers.Hippo(options.other.absolute())
    if options.basic_memory:
        compared["Basic Memory"] = peers.BasicMemory(options.basic_memory.absolute())
    if options.coding:
        parts["peers"] = partial(peers.compare, peers=compared, data=options.coding, every=options.every)
    if missing := set(options.only or ()) - parts.keys():
        parser.error(f"The part {missing.pop()!r} lacks its input: `other` needs --other, and `peers` --coding.")
    chosen = [parts[name] for name in options.only or parts]
    stores = Stores(options.texts)
    print("| Work | Measured | Target |\n|---|---|---|")
    for part in chosen:
        for row in part(stores, SIZES[:-1] if options.quick else SIZES):
            print(f"| {' | '.join(row)} |", flush=True)
    if any(tools.values()):
        plot.draw(tools, options.plot)


if __name__ == "__main__":  # the sync benchmark's workers import this module again
    main()
