"""One project: its memories, their life cycle, what may leave it, and its gRPC server. Internal."""
