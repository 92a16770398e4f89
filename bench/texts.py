"""Real text to fill stores with."""

import ast
import json
import random
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MIN_CHARACTERS, MAX_CHARACTERS = 25, 300  # the length of a note


def load_texts(source: Path | None) -> list[str]:
    """Distinct texts in a fixed order: the `content` of each row of a JSON Lines file, or else Python's docstrings."""
    found = (json.loads(row)["content"] for row in source.read_bytes().splitlines()) if source else _docstrings()
    texts = sorted({text.strip()[:MAX_CHARACTERS] for text in found if len(text.strip()) >= MIN_CHARACTERS})
    random.Random(0).shuffle(texts)
    return texts


def _docstrings() -> Iterator[str]:
    """Paragraphs from the standard library and the installed packages."""
    documented = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    for path in (path for folder in ("stdlib", "purelib") for path in Path(sysconfig.get_path(folder)).rglob("*.py")):
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, documented):
                    yield from (ast.get_docstring(node) or "").encode(errors="ignore").decode().split("\n\n")
