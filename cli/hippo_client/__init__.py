"""The Python client of Hippo Mesh, and its one public package.

with Client(project_dir) as memory:
    memory.remember("pip needs --no-build-isolation for flash-attn", error=True)
    hits = memory.recall("flash-attn fails to build")
"""

from hippo_client.client import Client
from hippo_client.values import Find, Hit, Memory, SleepReport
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
