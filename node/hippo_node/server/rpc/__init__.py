"""The handler of each RPC, by subject. Protobuf stops here. Importing this fills `routes.ROUTES`."""

from hippo_node.server.rpc import imports, memories, recall, sessions, sharing, sleep, status

__all__ = ["imports", "memories", "recall", "sessions", "sharing", "sleep", "status"]
