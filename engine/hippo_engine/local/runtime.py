"""Whether the libraries that search by meaning are installed. The package leaves them out where they have no wheel."""

from functools import cache
from importlib.util import find_spec

NO_RUNTIME = (
    "Search is keyword only, because onnxruntime or faiss-cpu is not installed. "
    "Install Hippo Mesh with Python 3.13, which has both."
)


@cache
def has_runtime() -> bool:
    return all(map(find_spec, ("onnxruntime", "faiss")))
