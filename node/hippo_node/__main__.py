"""`python -m hippo_node FOLDER`: run a project's node. Clients do this themselves when they need one."""

import gc
import logging
import os
import sys
import threading
from pathlib import Path

from hippo_engine.local.address import address_of
from hippo_engine.local.project import find_home, find_project
from hippo_proto.errors import HippoError


def main() -> None:
    os.umask(0o077)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    project = find_project(Path(sys.argv[1]))
    address = address_of(project, find_home())
    address.prepare()
    # Before the slow imports, so that the losers of a race cost little. It is held until the process ends.
    if not address.claim():
        return
    gc.disable()  # importing makes many objects and no garbage
    from hippo_engine.embedding import shared_model

    threading.Thread(target=shared_model().load, name="model").start()
    from hippo_node.server.grpc_server import NodeServer

    gc.freeze()
    gc.enable()
    try:
        server = NodeServer(project, address)
    except HippoError as error:
        address.starting.write_text(str(error), errors="replace")
        raise
    server.run()
    os._exit(0)  # all is closed, and a download or an abandoned call must not keep the process alive


if __name__ == "__main__":
    try:
        main()
    except HippoError as error:
        sys.exit(str(error))
