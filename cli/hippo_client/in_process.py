"""The node's service inside the caller's own process, for where sockets are forbidden. Imported only then."""

import logging

from hippo_node.rpc.service import Service

logging.getLogger("hippo_node").addHandler(logging.NullHandler())  # no tracebacks on the caller's terminal
logging.getLogger("hippo_engine").addHandler(logging.NullHandler())

__all__ = ["Service"]
