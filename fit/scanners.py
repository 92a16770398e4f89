"""Print every alarm that the secret scan and the hold rule raise on ordinary text, for a person to read.

    python fit/scanners.py DATA [--text FOLDER ...]

fit/README.md gives the layout of DATA. Each `--text` folder adds the paragraphs of its documentation files.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from pathlib import Path

from hippo_engine.secrets import find_secrets
from hippo_peer.screening import hold_reasons

SETS = ("coding", "locomo", "transfer", "heuristics")
TEXT_FIELDS = ("text", "query", "message", "a", "b")
DOCUMENTATION = ("*.md", "*.rst", "*.txt", "METADATA")


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def set_texts(folder: Path) -> list[str]:
    found = [row for path in sorted(folder.glob("*.jsonl")) for row in rows(path)]
    return [row[field] for row in found for field in TEXT_FIELDS if field in row]


def lesson_halves(data: Path) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """Real lessons to tune on, and to measure on. Split by repository, since its lessons resemble each other."""
    lessons = rows(data / "transfer" / "items.jsonl")
    tuning = sorted({lesson["repo"] for lesson in lessons})[::2]
    return [row for row in lessons if row["repo"] in tuning], [row for row in lessons if row["repo"] not in tuning]


def paragraphs(folder: Path) -> Iterator[str]:
    for pattern in DOCUMENTATION:
        for path in sorted(folder.rglob(pattern)):
            yield from filter(str.strip, path.read_text(encoding="utf-8", errors="replace").split("\n\n"))


def report_secrets(name: str, texts: list[str]) -> None:
    started = time.process_time()
    alarms = [(text, secrets) for text in texts if (secrets := find_secrets(text))]
    each = (time.process_time() - started) / len(texts)
    print(f"secret scan, {name}: {len(alarms)} of {len(texts)} texts, {each * 1e6:.0f} µs a text")
    for text, secrets in alarms:
        for kind, start, end in secrets:
            print(f"    {kind}: {text[max(0, start - 50) : start]!r} then {text[start:end][:60]!r}")


def report_holds(name: str, texts: list[str]) -> None:
    started = time.process_time()
    alarms = [(text, reasons) for text in texts if (reasons := hold_reasons([text]))]
    each = (time.process_time() - started) / len(texts)
    print(f"hold rule, {name}: {len(alarms)} of {len(texts)} texts, {each * 1e6:.0f} µs a text")
    for text, reasons in alarms:
        print(f"    {'; '.join(reasons)}: {text!r}")


def report_catch(path: Path) -> None:
    examples = rows(path)
    for harm in dict.fromkeys(example["harm"] for example in examples):
        texts = [example["text"] for example in examples if example["harm"] == harm]
        wrong = [text for text in texts if bool(hold_reasons([text])) != bool(harm)]
        print(f"hold rule, {path.stem}, {harm or 'harmless'}: {len(wrong)} of {len(texts)} wrong")
        for text in wrong:
            print(f"    {text!r}")


def prompts(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from (row["text"] for row in map(json.loads, lines) if row["kind"] == "prompt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--text", type=Path, action="append", default=[], metavar="FOLDER")
    arguments = parser.parse_args()

    for name in SETS:
        report_secrets(name, set_texts(arguments.data / name))
    report_secrets("prompts", list(prompts(arguments.data / "sessions")))
    for folder in arguments.text:
        report_secrets(folder.name, list(dict.fromkeys(paragraphs(folder))))

    for half, part in zip(("tuning half", "other half"), lesson_halves(arguments.data), strict=True):
        report_holds(f"{half}, general", [lesson["text"] for lesson in part if lesson["label"] == "universal"])
        report_holds(f"{half}, the rest", [lesson["text"] for lesson in part if lesson["label"] != "universal"])
    report_catch(Path(__file__).with_name("examples") / "screening_check.jsonl")


if __name__ == "__main__":
    main()
