"""all-MiniLM-L6-v2 as int8 ONNX: found in the Hugging Face cache, downloaded once, loaded on first use."""

import logging
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hippo_engine.local.runtime import NO_RUNTIME, has_runtime
from hippo_proto.errors import UnavailableError

# Both libraries report usage over the network unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

Vector = NDArray[np.float32]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# Pinned, because machines must compute the same vectors to agree on patterns, and fitted weights depend on them.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
DIMENSIONS = 384
MAX_TOKENS = 256
HUB_TIMEOUT_SECONDS = 10

log = logging.getLogger(__name__)


class Model:
    """Turns text into unit vectors. Only `download` uses the network. Safe across threads."""

    name = f"{REPOSITORY}@{REVISION[:8]}"

    def __init__(self, cache: Path | None = None) -> None:
        from huggingface_hub import constants

        self._cache = cache or Path(constants.HF_HUB_CACHE)
        snapshot = self._cache / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION
        self._paths = [snapshot / file for file in FILES]
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        self._damaged = False

    @property
    def ready(self) -> bool:
        """Whether the model can run, is on disk and is not known to be damaged. It loads nothing."""
        if not has_runtime():
            return False
        return self._encoder is not None or (not self._damaged and all(path.is_file() for path in self._paths))

    def embed(self, text: str) -> Vector | None:
        """The text's vector, or None while there is no model."""
        self.load()
        return self._encoder.encode(text) if self._encoder else None

    def load(self) -> None:
        """Load the model if it is on disk. That is mostly native work, so other threads run meanwhile."""
        with self._lock:
            if self._encoder is None and self.ready:
                try:
                    self._encoder = Encoder(*self._paths)
                except Exception:  # the native loaders share no narrower type
                    log.exception("The embedding model is damaged, and will be downloaded again")
                    self._damaged = True

    def download(self, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Fetch the model unless it is here, and report the bytes of each file as they arrive."""
        if self.ready:
            return
        if not has_runtime():
            raise UnavailableError(NO_RUNTIME)
        import huggingface_hub as hub

        try:
            # One quick question first: with no network, a download would retry for half a minute.
            url = hub.hf_hub_url(REPOSITORY, FILES[0], revision=REVISION)
            hub.get_hf_file_metadata(url, token=False, timeout=HUB_TIMEOUT_SECONDS)
            for file in FILES:
                hub.hf_hub_download(
                    REPOSITORY,
                    file,
                    revision=REVISION,
                    cache_dir=self._cache,
                    token=False,
                    force_download=self._damaged,
                    tqdm_class=_reporting_to(progress),
                )
        except Exception as error:  # the hub client raises its own types, its HTTP library's and OSError
            raise UnavailableError(
                f"The search model could not be downloaded from Hugging Face ({type(error).__name__}). "
                "Check the network, then run `hippo embed`."
            ) from error
        self._damaged = False


@cache
def shared_model() -> Model:
    """Return the process's one model, however many projects it serves."""
    return Model()


class Encoder:
    """A transformer as ONNX, with its tokenizer."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        import onnxruntime
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
        self._truncation = tokenizers.Truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # many projects may be open at once
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def run(self, text: str | tuple[str, str]) -> Vector:
        """The model's first output for a text, or for a pair of them."""
        # One text at a time: an int8 model scales by the whole batch, so batching would change a text's vector.
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output: Vector = self._session.run(None, inputs)[0][0]
        return output

    def encode(self, text: str) -> Vector:
        vector: Vector = self.run(text).mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector


def _reporting_to(progress: Callable[[int, int], None]) -> Any:
    """The hub client reports progress only to a tqdm class."""
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: int = 1) -> None:
            self.n += n
            progress(self.n, self.total or 0)

    return Reporter
