"""Models that run in this process: ONNX files from a folder, or from the Hugging Face hub. No code of theirs is run."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hippo_engine.embedding import HUB_TIMEOUT_SECONDS, Encoder, Vector
from hippo_engine.local.runtime import NO_RUNTIME, has_runtime
from hippo_node.providers.choice import Choice, ServiceError

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_NEEDS = f"It needs {TOKENIZER} and model.onnx, or onnx/model.onnx."


class Files(NamedTuple):
    folder: Path
    weights: Path
    changed: int  # so that new weights under an old name count as another model


def find(choice: Choice) -> Files | None:
    """Find a model's files on this machine, without using the network."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, RuntimeError, OSError):  # a name or a path that cannot be a model's
        if choice.provider == "folder":
            folder = Path(choice.model).expanduser()
        elif isinstance(cached := try_to_load_from_cache(choice.model, TOKENIZER), str):
            folder = Path(cached).parent
        else:
            return None
        for weights in (folder / name for name in WEIGHTS):
            if weights.is_file() and (folder / TOKENIZER).is_file():
                return Files(folder, weights, weights.stat().st_mtime_ns)
    return None


def require(choice: Choice) -> Files:
    if not has_runtime():
        raise ServiceError(NO_RUNTIME)
    if files := find(choice):
        return files
    raise ServiceError(_NEEDS if choice.provider == "folder" else "It is not downloaded yet. Run `hippo embed`.")


def download(choice: Choice) -> None:
    if choice.provider != "hub" or not has_runtime() or find(choice):
        return
    import huggingface_hub as hub

    with _failing_as("It could not be downloaded from Hugging Face"):
        # One quick question first: with no network, a download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(choice.model, TOKENIZER), timeout=HUB_TIMEOUT_SECONDS)
        offered = hub.list_repo_files(choice.model)
        weights = [name for name in WEIGHTS if name in offered][:1]
        # Large weights lie in a second file. The tokenizer comes last, because it marks the model as complete.
        for name in (*weights, f"{weights[0]}_data", POOLING, TOKENIZER) if weights else ():
            if name in offered:
                hub.hf_hub_download(choice.model, name)
    if not weights:
        raise ServiceError(f"Its repository has no ONNX weights. {_NEEDS}")


def embed(choice: Choice, texts: Sequence[str]) -> list[Vector]:
    files = require(choice)
    with _failing_as("It does not run as an embedding model"):
        pooling = files.folder / POOLING
        by_first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        outputs = map(_loaded(files).run, texts)
        return [each if each.ndim == 1 else each[0] if by_first_token else each.mean(axis=0) for each in outputs]


def rerank(choice: Choice, query: str, texts: Sequence[str]) -> list[float]:
    files = require(choice)
    with _failing_as("It does not run as a cross-encoder with one score"):
        return [_loaded(files).run((query, text)).item() for text in texts]


@lru_cache(maxsize=2)
def _loaded(files: Files) -> Encoder:
    return Encoder(files.folder / TOKENIZER, files.weights)


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client and the native loaders share no narrower type
        raise ServiceError(f"{what} ({type(error).__name__}). Check the setting, then run `hippo embed`.") from None
