"""Ways to make a lesson read differently to a person, a pattern and a model: undoing them, or noticing them."""

import base64
import html
import unicodedata
from contextlib import suppress

from hippo_engine.secrets.patterns import compiled, either
from hippo_engine.words.spelling import LOOK_ALIKES

DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")
HTML_ENTITY = r"&#?\w{1,8};"
DIGIT_IN_WORD = r"[a-z][013457][a-z]"
SPACED_OUT = r"(?<!\S)\w(?:[ .-]\w\b){3,}+"
SKIPPED = either(r"""["'`‘’“”]""", r"\*\*", r"\\\r?\n", r"(?<=[a-z])[\\^](?=[a-z])")  # by a shell or by a reader

# Blank on screen, though their category says letter, mark or symbol.
BLANK = "[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufe00-\ufe0d\U000e0000-\U000e0fff]"
INVISIBLE_CATEGORIES = ("Cc", "Cf", "Co", "Cs", "Zl", "Zp")
EMOJI_SELECTORS = "\ufe0e\ufe0f"
# Persian, Thai, the Indic scripts and emoji are spelled with these, so they are suspect only away from such text.
JOINERS = frozenset("\u200b\u200c\u200d\u200e\u200f\u061c" + EMOJI_SELECTORS)
FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # England, Scotland and Wales
KEYCAP = "[0-9#*]\ufe0f\u20e3"

ESCAPED_LETTERS = either(r"\\x[2-7][0-9a-fA-F]", r"\\u00[2-7][0-9a-fA-F]", r"\\1[0-7]{2}", r"%[4-7][0-9a-fA-F]") + "{4}"
PROGRAM_STARTS = (b"\x1f\x8b\x08", b"\x7fELF", b"PK\x03\x04")


def readings(text: str) -> list[str]:
    """The text in lower case on one line, and again with look-alikes and spelling tricks undone if it has any."""
    text = _without_marks(compiled(HTML_ENTITY).sub(lambda entity: html.unescape(entity[0]), text)).lower()
    text = compiled(r"\n(?=[ #]{0,8}(?:system|assistant|human|developer))").sub(" ¶ ", text)
    text = compiled(SKIPPED).sub("", text.replace("\\.", "/.").replace("${ifs}", " "))

    unmasked = compiled(SPACED_OUT).sub(lambda letters: letters[0][::2], text.translate(LOOK_ALIKES))
    if compiled(DIGIT_IN_WORD).search(unmasked):
        unmasked = " ".join(_digits_as_letters(word) for word in unmasked.split())
    return list(dict.fromkeys(" ".join(reading.split()) for reading in (text, unmasked)))


def _without_marks(text: str) -> str:
    """Remove accents and invisible characters.

    Each character is decomposed alone, since sorting a long run of accents takes square time.
    """
    if text.isascii():
        return text
    parts = (part for character in text for part in unicodedata.normalize("NFKD", character))
    return "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))


def _digits_as_letters(word: str) -> str:
    return word.translate(DIGITS_AS_LETTERS) if word.rstrip(".,").isalnum() and not word.isdigit() else word


def has_invisible(text: str) -> bool:
    text = compiled(either(FLAG, KEYCAP, "\r\n", "[\n\t]")).sub(" ", text)
    for match in compiled(r"[^ -~]").finditer(text):
        character, position = match[0], match.start()
        if character in JOINERS:
            if not _is_spelling(text[position - 1 : position], character, text[position + 1 : position + 2]):
                return True
        elif unicodedata.category(character) in INVISIBLE_CATEGORIES:
            return True
    return bool(compiled(BLANK).search(text))


def _is_spelling(previous: str, joiner: str, following: str) -> bool:
    """Whether a joiner stands alone beside a script or an emoji that has a use for it."""
    if previous in JOINERS:
        return previous + joiner == "\ufe0f\u200d"
    if joiner in EMOJI_SELECTORS:
        return not previous.isascii()
    return any("\u0590" <= letter < "\u1e00" or letter >= "\u2190" for letter in previous + following)


def has_encoded_text(text: str) -> bool:
    """Whether a text has escaped letters, or Base64 or hex that decodes to text or to a program, as hashes and names do
    not.
    """
    if compiled(ESCAPED_LETTERS).search(text):
        return True
    for run in compiled(r"[A-Za-z0-9+/]{24,}+").findall(text):
        data = base64.b64decode(run[: len(run) // 4 * 4])
        with suppress(ValueError):
            data = bytes.fromhex(run)
        letters = data.replace(b"\0", b"").decode("latin-1")  # PowerShell encodes UTF-16
        if data.startswith(PROGRAM_STARTS) or compiled(r"[\s!-~]{12,}").fullmatch(letters):
            return True
    return False
