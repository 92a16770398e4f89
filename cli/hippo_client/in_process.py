"""The node's service inside the caller's own process, for where sockets are forbidden. Imported only then."""

import logging

from hippo_node.server.service import Service

for name in ("hippo_node", "hippo_engine", "bs4"):  # no tracebacks or warnings on the caller's terminal
    logging.getLogger(name).addHandler(logging.NullHandler())

__all__ = ["Service"]
