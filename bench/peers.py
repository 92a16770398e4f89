"""Hippo Mesh, hippo-memory and Basic Memory as an agent meets them: over MCP, on labelled issues and fixes."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import psutil

from bench.other import FILL_SECONDS, Tool, filled
from bench.processes import cpu_seconds, megabytes
from bench.stores import Stores
from bench.timing import Row

TOP = 5
WRITES = 10
SETTLE_SECONDS = 0.3  # so that the work that follows an answer counts as CPU time too


class Server:
    """An MCP server on standard input and output."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        self._calls = 0
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: object) -> str:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result['content']}")
        return result["content"][0]["text"]

    def _ask(self, method: str, **params: object) -> Any:
        self._calls += 1
        self._send(id=self._calls, method=method, params=params)
        return next(reply for reply in map(json.loads, self._process.stdout) if reply.get("id") == self._calls)[
            "result"
        ]

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)


class Peer(Protocol):
    def holding(self, texts: list[str]) -> AbstractContextManager[Tool]:
        """A new store with these texts, fully indexed, and with no process running."""

    def search(self, server: Server, query: str, texts: list[str]) -> list[int]:
        """The places in `texts` of what it finds, best first."""

    def write(self, server: Server, text: str, number: int) -> None: ...


class Hippo:
    """Hippo Mesh or hippo-memory, which have the same commands and tools."""

    def __init__(self, program: Path) -> None:
        self._program = program

    @contextmanager
    def holding(self, texts: list[str]) -> Iterator[Tool]:
        with filled(self._program, texts) as tool:
            tool.stop_nodes()
            yield tool

    def search(self, server: Server, query: str, texts: list[str]) -> list[int]:
        return _in_order_of_mention(server.call("hippo_recall", query=query), texts)

    def write(self, server: Server, text: str, number: int) -> None:
        server.call("hippo_remember", text=text)


class BasicMemory:
    """One note for each text. Its own settings are taken from the environment."""

    def __init__(self, program: Path) -> None:
        self._program = program

    @contextmanager
    def holding(self, texts: list[str]) -> Iterator[Tool]:
        with tempfile.TemporaryDirectory() as home:
            passed = ("PATH", "HF_", "LANG", "BASIC_MEMORY_", "FASTEMBED_")
            env = {name: value for name, value in os.environ.items() if name.startswith(passed)}
            offline = {"BASIC_MEMORY_NO_PROMOS": "1", "BASIC_MEMORY_AUTO_UPDATE": "false"}
            (notes := Path(home, "basic-memory")).mkdir()
            for place, text in enumerate(texts):
                (notes / f"{place}.md").write_text(f"---\ntitle: {json.dumps(_title(text))}\n---\n\n{text}\n")
            tool = Tool(self._program, Path(home), env | offline | {"HOME": home})
            tool.run("reindex", seconds=FILL_SECONDS)
            yield tool

    def search(self, server: Server, query: str, texts: list[str]) -> list[int]:
        found = json.loads(server.call("search_notes", query=query, output_format="json"))["results"]
        return list(dict.fromkeys(int(Path(each["file_path"]).stem) for each in found))

    def write(self, server: Server, text: str, number: int) -> None:
        server.call("write_note", title=f"{_title(text)} {number}", content=text, directory="new")


def compare(stores: Stores, sizes: list[int], *, peers: Mapping[str, Peer], data: Path, every: int) -> Iterator[Row]:
    """`data` is the coding set. Each of its repositories is one store, which is asked one in `every` of its queries."""
    corpus, queries = _by_group(data / "corpus.jsonl"), _by_group(data / "queries.jsonl")
    for name, peer in peers.items():
        figures: dict[str, list[float]] = defaultdict(list)
        for group, rows in corpus.items():
            _measure(peer, rows, queries[group][::every], stores.spare[:WRITES], figures)
        recall = f"{statistics.mean(figures['recall']):.3f}, over {len(figures['recall'])} queries"
        yield f"{name}: recall@{TOP}", recall, ""
        for what in ("start and first search", "search", "write"):
            clock, cpu = statistics.median(figures[what]), statistics.mean(figures[f"{what}, CPU"])
            yield f"{name}: {what}", f"{clock * 1000:,.0f} ms (median), {cpu * 1000:,.0f} ms of CPU (mean)", ""
        yield f"{name}: memory, at its most in any store", f"{max(figures['memory']):,.0f} MB", ""


def _measure(peer: Peer, rows: list[Any], queries: list[Any], new: list[str], figures: dict[str, list[float]]) -> None:
    @contextmanager
    def timed(what: str) -> Iterator[None]:
        used, started = sum(map(cpu_seconds, _family(process))), time.perf_counter()
        yield
        figures[what].append(time.perf_counter() - started)
        time.sleep(SETTLE_SECONDS)
        figures[f"{what}, CPU"].append(sum(map(cpu_seconds, _family(process))) - used)

    texts = [row["text"] for row in rows]
    with peer.holding(texts) as tool, _process(tool) as process:
        with timed("start and first search"):
            peer.search(server := Server(process), "warm up", texts)
        for query in queries:
            with timed("search"):
                found = {rows[place]["id"] for place in peer.search(server, query["query"], texts)[:TOP]}
            figures["recall"].append(len(found.intersection(query["relevant"])) / len(query["relevant"]))
        for number, text in enumerate(new):
            with timed("write"):
                peer.write(server, text, number)
        figures["memory"].append(sum(megabytes(pid, "VmRSS") for pid in _family(process)))


@contextmanager
def _process(tool: Tool) -> Iterator[subprocess.Popen[str]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([tool.program, "mcp"], cwd=tool.folder, env=tool.env, encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def _family(process: subprocess.Popen[str]) -> list[int]:
    """A server and the processes that it has started, such as our node."""
    return [process.pid, *(child.pid for child in psutil.Process(process.pid).children())]


def _in_order_of_mention(answer: str, texts: list[str]) -> list[int]:
    """The texts that an answer quotes. One that is only part of a longer one does not count."""
    spots = {}
    for place in sorted(range(len(texts)), key=lambda place: -len(texts[place])):
        if (spot := answer.find(texts[place])) >= 0:
            spots[spot] = place
            answer = answer.replace(texts[place], "\0" * len(texts[place]), 1)
    return [spots[spot] for spot in sorted(spots)]


def _title(text: str) -> str:
    return " ".join(text.split()[:8])


def _by_group(path: Path) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        groups[row["group"]].append(row)
    return groups
