"""Draws the labelled queries for `relevance.py` from public clones. See fit/README.md."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from transfer_passages import SENTENCE_END, digest, git

Row = dict[str, Any]

# Each project's commit, and where it lists the titles of closed issues.
PROJECTS = {
    "ipython+ipython": ("7f0ee55684f08f5af18190aa58d4bb3018fb20d2", "docs/source/whatsnew"),
    "scipy+scipy": ("3dbf660a919b1479cdf30d533176053b428d08d3", "doc/source/release"),
    "bokeh+bokeh": ("8fbd227bd4bfbec550c064def50a35fd8db7934f", "docs/CHANGELOG"),
}
LOCOMO = ("snap-research+LoCoMo", "3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376:data/locomo10.json")
CONVERSATIONS = 5
QUERIES, TEXTS = 400, 1500  # at most, for each project
SENTENCES, FEWEST_WORDS, MOST_WORDS = 4, 7, 70
FEWEST_TITLE_WORDS, MOST_FIXES, COPIED_SHARE = 4, 3, 0.7

LISTED_ISSUE = re.compile(r"^\s*[-*] (?::ghissue:`|`#?|#)(\d+)(?:`:| <\S+/issues/\d+>`_+:)? (?!<)(.+)", re.MULTILINE)
CLOSES = re.compile(r"(?i)\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? (?:issue )?(?:#|gh-)(\d+)")
NOT_PROSE = re.compile(r"(?im)^(?:merge |[\w-]+-by:|conflicts:).*|https?://\S+|\S*@\S+|\(?(?:#|gh-)\d+\)?")
TAGS = re.compile(r"^(?:\[[^]]*\]:? *|[A-Z/, ]{3,}: *)+")
PARAGRAPH = re.compile(r"\n\s*(?:\n|[-*] )")
FIX = re.compile(r"(?i)\b(?:fix|bug|error|fail|crash|avoid)")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def gist(message: str) -> str:
    """Return a commit's first sentences, without the numbers, links and addresses that would give an answer away."""
    paragraphs = PARAGRAPH.split(NOT_PROSE.sub("", CLOSES.sub("", message)))
    sentences = (each for text in paragraphs for each in SENTENCE_END.split(" ".join(text.split())))
    kept = [TAGS.sub("", each).strip(" .,") + "." for each in sentences if len(words(each)) > 1]
    return " ".join(" ".join(list(dict.fromkeys(kept))[:SENTENCES]).split()[:MOST_WORDS])


def is_fair(title: str, fixes: set[str]) -> bool:
    """Whether a title is whole, has few fixes, and is copied by none of them."""
    own = set(words(title))
    said = [set(words(sentence)) for text in fixes for sentence in SENTENCE_END.split(text)]
    is_copied = any(own <= other or len(own & other) >= COPIED_SHARE * len(own | other) for other in said)
    return len(own) >= FEWEST_TITLE_WORDS and 0 < len(fixes) <= MOST_FIXES and not (is_copied or title.endswith("..."))


def coding(clones: Path) -> Iterator[tuple[str, Row]]:
    """Draw issues that a commit closes, and hide those commits among other fixes."""
    for name, (commit, changelog) in PROJECTS.items():
        group, random = name.partition("+")[2], Random(0)
        texts: dict[str, None] = {}
        fixes = defaultdict(set)
        for message in read(clones / name, "log", "-z", "--reverse", "--format=%B", commit).split("\0"):
            if len(words(text := gist(message))) >= FEWEST_WORDS and (CLOSES.search(message) or FIX.search(message)):
                texts[text] = None
                for issue in CLOSES.findall(message):
                    fixes[issue].add(text)
        listed = dict(LISTED_ISSUE.findall(read(clones / name, "grep", "-h", "", commit, "--", changelog)))
        issues = [(TAGS.sub("", title).strip(), fixes[issue]) for issue, title in listed.items()]
        issues = [issue for issue in issues if is_fair(*issue)]
        issues = random.sample(issues, min(QUERIES, len(issues)))
        kept = {text for _, answers in issues for text in answers}
        kept.update(random.sample([text for text in texts if text not in kept], TEXTS - len(kept)))
        for text in filter(kept.__contains__, texts):
            yield "corpus", {"id": digest(text), "group": group, "text": text}
        for title, answers in issues:
            yield "queries", {"group": group, "query": title, "relevant": sorted(map(digest, answers))}


def locomo(clones: Path) -> Iterator[tuple[str, Row]]:
    """Take every turn, and every question that has evidence. Category 5 has no answers."""
    for sample in json.loads(read(clones / LOCOMO[0], "show", LOCOMO[1]))[:CONVERSATIONS]:
        group, conversation, ids = sample["sample_id"], sample["conversation"], set()
        for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
            for turn in conversation[session]:
                image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text = f"[{conversation[f'{session}_date_time']}] {turn['speaker']}: {turn['text']}{image}"
                ids.add(turn["dia_id"])
                yield "corpus", {"id": turn["dia_id"], "group": group, "text": text}
        for asked in sample["qa"]:
            evidence = ids.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"])))
            if evidence and asked["category"] < 5:
                yield "queries", {"group": group, "query": asked["question"], "relevant": sorted(evidence)}


def read(clone: Path, *arguments: str) -> str:
    if output := git(clone, *arguments):
        return output
    raise SystemExit(f"A commit is missing. Clone all of {clone.name.replace('+', '/')} into {clone}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, help="a folder of git clones named OWNER+NAME")
    parser.add_argument("data", type=Path, help="where to write the folders coding and locomo")
    arguments = parser.parse_args()
    for draw in (coding, locomo):
        files = defaultdict(list)
        for name, row in draw(arguments.repositories):
            files[arguments.data / draw.__name__ / f"{name}.jsonl"].append(json.dumps(row) + "\n")
        for path, lines in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(lines), "utf-8")
            print(f"Wrote {len(lines)} rows to {path}")


if __name__ == "__main__":
    main()
