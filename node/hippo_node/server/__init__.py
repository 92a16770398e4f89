"""Serving a node: gRPC, the hook's socket and background jobs; and looking after a store from outside it."""
