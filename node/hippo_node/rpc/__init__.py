"""The node's edge: gRPC in, use cases out."""
