"""The Python client of Hippo Mesh, and its one public package.

with Client(project_dir) as memory:
    memory.remember("pip needs --no-build-isolation for flash-attn", error=True)
    hits = memory.recall("flash-attn fails to build")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hippo_proto.errors import (
    HippoError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    RefusedError,
    StoreError,
    UnavailableError,
    VersionError,
)

if TYPE_CHECKING:
    from hippo_client.client import Client
    from hippo_client.values import Find, Hit, Memory, SleepReport
else:

    def __getattr__(name):
        """The commands import this package for its connection alone, and should not pay for the rest."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("hippo_client.client" if name == "Client" else "hippo_client.values"), name)


__all__ = [
    "Client",
    "Find",
    "HippoError",
    "Hit",
    "InvalidInputError",
    "LimitError",
    "Memory",
    "NotFoundError",
    "RefusedError",
    "SleepReport",
    "StoreError",
    "UnavailableError",
    "VersionError",
]
