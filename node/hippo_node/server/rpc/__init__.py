"""The handler of each RPC, by subject. Protobuf stops here. Importing this fills `routes.ROUTES`."""

from hippo_node.server.rpc import catch_up, imports, memories, recall, sessions, sharing, sleep, status

__all__ = ["catch_up", "imports", "memories", "recall", "sessions", "sharing", "sleep", "status"]
