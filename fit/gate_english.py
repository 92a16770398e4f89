"""Sort the words of English for the gate: plain words, words for people or money, and names.

    python fit/gate_english.py WORDNET WORDS

WORDNET is the folder of WordNet 3.0's database, and WORDS a SCOWL word list: /usr/share/wordnet and
/usr/share/dict/american-english from Debian's `wordnet-base` and `wamerican`.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

from hippo_engine.words.vocabulary import is_ordinary, is_public

OUTPUT = Path(__file__).parent.parent / "engine/hippo_engine/words/vocabulary_english.json.gz"

# Numbers of WordNet's lexicographer files
WORLDLY = {14, 18, 21}  # groups, persons, possessions
NAMESAKES = {5, 13, 15, 17, 20, 27}  # animals, food, places, natural objects, plants, substances: hosts' names

PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
ENDINGS = {
    "noun": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "verb": [("s", ""), ("es", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    "adj": [("er", ""), ("er", "e"), ("est", ""), ("est", "e")],
    "adv": [],
}


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("latin-1").splitlines() if not line.startswith(" ")]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.first_sense = {
            part: {row[0]: row[-int(row[2])] for row in rows(folder / f"index.{part}")} for part in ENDINGS
        }
        self.irregular = {part: {row[0]: row[1] for row in rows(folder / f"{part}.exc")} for part in ENDINGS}
        self.topics = {row[0]: int(row[1]) for row in rows(folder / "data.noun")}
        self.uses: Counter[tuple[str, str]] = Counter()
        for sense, _, count in rows(folder / "cntlist.rev"):
            lemma, _, about = sense.partition("%")
            self.uses[PARTS[about[0]], lemma] += int(count)

    def topic(self, word: str) -> int | None:
        """The topic of the word's first sense, if it is mostly used as a noun."""
        readings = []
        for part, endings in ENDINGS.items():
            lemmas = [word, self.irregular[part].get(word, word)]
            lemmas += [word.removesuffix(ending) + base for ending, base in endings if word.endswith(ending)]
            readings += [(part, lemma) for lemma in lemmas if lemma in self.first_sense[part]]
        part, lemma = max(readings, key=self.uses.__getitem__, default=("", ""))
        return self.topics[self.first_sense[part][lemma]] if part == "noun" else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("words", type=Path)
    args = parser.parse_args()

    wordnet = WordNet(args.wordnet)
    words = {word for word in args.words.read_text("utf-8").split() if word.isascii() and word.isalpha()}
    topics = {word: wordnet.topic(word) for word in words if word.islower()}
    names = {word.lower() for word in words if word.istitle()}
    rare = {word for word in topics if not is_ordinary(word)}
    lists = {
        "plain": {word for word in rare if topics[word] not in WORLDLY | NAMESAKES},
        "worldly": {word for word in rare if topics[word] in WORLDLY},
        "namesakes": {word for word in rare if topics[word] in NAMESAKES},
        "names": {name for name in names if is_public(name) or name in topics},
    }
    OUTPUT.write_bytes(gzip.compress(json.dumps({k: sorted(v) for k, v in lists.items()}).encode(), mtime=0))
    print({name: len(found) for name, found in lists.items()})


if __name__ == "__main__":
    main()
