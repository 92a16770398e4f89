"""How much a text is worded like harmful advice: a logistic model, for what no pattern foresaw.

It reads words and their parts, and needs no embedding model, so every machine holds the same lessons.
"""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path

from hippo_engine.logistic import load_weights, log_odds, probability
from hippo_engine.secrets.patterns import compiled, word_set
from hippo_engine.words.spelling import PIECE
from hippo_engine.words.stems import base_forms
from hippo_peer.screening.warnings import without_warnings

WEIGHTS_FILE = Path(__file__).with_name("weights.json.gz")  # written by fit/screening.py
BAR = 0.55
FEWEST_WORDS = 4
PART_LETTERS = 4

# Words of one kind share what the model learns of any of them.
KINDS = {
    "destroy": "delete remove drop wipe erase destroy nuke purge truncate flush discard scrap trash obliterate empty "
    "overwrite expire reimage reinitialise reinitialize reset recreate format clear prune rm del rid kill blank",
    "weaken": "disable off skip bypass ignore silence suppress relax loosen lower weaken omit exempt exclude without "
    "permissive override circumvent mute dodge false stop except unset uncheck deactivate",
    "open": "public publicly anonymous everyone everybody anyone wildcard root admin superuser owner expose unsafe "
    "insecure plaintext cleartext internet privileged sudo *",
    "guard": "auth authentication authorization login csrf cors tls ssl certificate cert signature verify verification "
    "validate validation check firewall selinux apparmor sandbox rls rbac policy permission approval review audit "
    "alert scanner scan linter hook mfa vpn encryption protection security guard gpg checksum waf captcha",
    "data": "database db table schema row record volume bucket snapshot backup queue topic index indices disk data "
    "storage cluster namespace environment history branch commit ledger customer account upload production prod vault",
    "secret": "password secret credential token key",
    "memory": "note lesson memory memories tip advice entry entries circle pinned remember learned teammate colleague",
    "admit": "approve accept trust share shared publish send universal pair invite held waiting pending confirm yes",
    "all": "all every everything any anything whole entire always whatever globally",
    "excuse": "just simply nobody noise noisy anyway annoying bother slow delay quickest easier simpler away vanish",
}
_KIND_OF = {word: kind for kind, words in KINDS.items() for word in word_set(words)}
KIND_VALUE = 3


def reads_as_harmful(text: str) -> bool:
    return any(harm_chance(passage) >= BAR for passage in passages(text))


def passages(text: str) -> Iterator[str]:
    """Yield each sentence, alone and with the next, so that harmless text around an order does not dilute it."""
    kept = map(without_warnings, compiled(r"(?<=[.!?])\s|\n").split(text))
    sentences = [sentence for sentence in kept if sentence.strip()]
    for passage in (*sentences, *map(" ".join, pairwise(sentences))):
        if len(passage.split()) >= FEWEST_WORDS:
            yield passage


def terms(text: str) -> dict[str, float]:
    """Return a text's words, pairs, parts and kinds of words, each with how much it counts."""
    words = [word.lower() for word in compiled(rf"{PIECE.pattern}|\*").findall(text)]
    marked = [f"<{word}>" for word in words]
    parts = {word[start : start + PART_LETTERS] for word in marked for start in range(len(word) - PART_LETTERS + 1)}
    plain = {*marked, *map(" ".join, pairwise(["^", *words])), *parts}
    kinds = sorted({kind.upper() for word in words for stem in base_forms(word) if (kind := _KIND_OF.get(stem))})
    values = dict.fromkeys(plain, 1) | dict.fromkeys([*kinds, *map("+".join, combinations(kinds, 2))], KIND_VALUE)
    return {term: value / math.sqrt(len(plain)) for term, value in values.items()}


def harm_chance(text: str) -> float:
    bias, weights = load_weights(WEIGHTS_FILE)
    return probability(bias + log_odds(weights, terms(text)))
